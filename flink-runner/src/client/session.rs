//! Talks to a real `sql-client.sh` through its standard input and output.

use std::path::Path;
use std::pin::Pin;

use common::source::SourceFile;
use common::tableau::{Cause, Entry, TableFacts, display_width, read_transcript};
use lab::job::{Effect, Job, JobStatement};
use sql::quote_literal;
use sql::{TokenKind, render, tokenize};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt};

use super::inspect;
use crate::engine::{Ran, unique_name};
use crate::error::{Context, Error, Fault, Result};

const PROMPT: &str = "Flink SQL> ";
/// The client's JVM is ending. It may still answer a few statements, with tables that are cut short.
const FAREWELL: &str = "Shutting down the session...";
/// A streaming table pads all text to this width, so it starts small and grows when a value is cut.
const WIDTHS: [usize; 4] = [48, 512, 16 << 10, 1 << 20];

pub(crate) struct Session {
    pub input: Pin<Box<dyn AsyncWrite + Send>>,
    pub output: Pin<Box<dyn AsyncBufRead + Send>>,
}

/// Where the client finds a file of ours.
pub(crate) type Locate<'a> = &'a (dyn Fn(&Path) -> String + Sync);

/// The line editor swallows tabs and acts on other control characters, even inside quotes.
fn without_controls(sql: &str) -> String {
    let Ok(mut tokens) = tokenize(&SourceFile::new("", sql)) else {
        return sql.to_owned();
    };
    for token in tokens
        .iter_mut()
        .filter(|token| token.text.contains(char::is_control))
    {
        let escape = |c: char| {
            if c.is_control() || c == '\\' {
                format!("\\{:04X}", u32::from(c))
            } else {
                c.to_string()
            }
        };
        token.text = match token.kind {
            TokenKind::Text => format!("U&{}", token.text.chars().map(escape).collect::<String>()),
            _ => token.text.replace(char::is_control, " "),
        };
    }
    render(&tokens)
}

/// The statements that come before the job's own.
fn preamble(job: &Job, name: &str, width: usize, locate: Locate) -> Vec<String> {
    let width = width.to_string();
    let own = [
        ("sql-client.execution.result-mode", "tableau"),
        ("table.display.max-column-width", &width),
        ("sql-client.display.max-column-width", &width),
        ("pipeline.name", name),
    ];
    let own = own.map(|(key, value)| JobStatement::set(key, value));
    let jars = job
        .jars
        .iter()
        .map(|jar| format!("ADD JAR {}", quote_literal(&locate(jar))));
    jars.chain(own.iter().map(|statement| statement.render(locate)))
        .collect()
}

/// What one try of a job has given.
#[derive(Default)]
struct Attempt {
    printed: String,
    facts: Vec<Option<TableFacts>>,
    /// A value was wider than its column.
    is_cut: bool,
    /// The session is as good as new.
    is_clean: bool,
}

impl Session {
    /// What the client prints for `statements`. It goes on after an error.
    async fn exchange(&mut self, statements: &[String]) -> Result<String> {
        // Only an error repeats a word of ours, so one marks the end.
        let marker = unique_name();
        let script = format!("{};\nUSE CATALOG `{marker}`;\n", statements.join(";\n"));
        let send = async {
            let _ = self.input.write_all(script.as_bytes()).await;
            let _ = self.input.flush().await;
        };
        let receive = async {
            let mut printed = Vec::new();
            loop {
                let start = printed.len();
                let has_ended = self
                    .output
                    .read_until(b'\n', &mut printed)
                    .await
                    .unwrap_or(0)
                    == 0;
                let line = String::from_utf8_lossy(&printed[start..]);
                if has_ended || line.trim_end() == FAREWELL {
                    return Err(ended_early(&String::from_utf8_lossy(&printed)));
                } else if line.contains("Exception") && line.contains(&marker) {
                    return String::from_utf8(printed).cannot("read what sql-client printed");
                }
            }
        };
        let mut printed = tokio::join!(send, receive).1?;
        printed.truncate(printed.rfind(PROMPT).unwrap_or(0));
        Ok(printed.split_off(printed.find(PROMPT).unwrap_or(0)))
    }

    /// Runs `job` as the Flink job `name`.
    async fn attempt(
        &mut self,
        job: &Job,
        name: &str,
        width: usize,
        locate: Locate<'_>,
    ) -> Result<Attempt> {
        let mut attempt = Attempt::default();
        let mut unsent = preamble(job, name, width, locate);
        for statement in &job.statements {
            let sql = without_controls(&statement.render(locate));
            unsent.push(sql.clone());

            // It is asked about at once, while its tables and settings are still in force.
            if job.needs_exact_cells && statement.effect == Effect::Queries {
                let printed = self.exchange(&std::mem::take(&mut unsent)).await?;
                let facts = self
                    .inspect(&sql, &printed, width, &mut attempt.is_cut)
                    .await?;
                attempt.facts.push(facts);
                attempt.printed += &printed;
            }
        }
        if !unsent.is_empty() {
            attempt.printed += &self.exchange(&unsent).await?;
        }
        attempt.is_cut |= is_cut(&attempt.printed, width);

        let has_error = |printed: &str| printed.contains("[ERROR]");
        if let Some(undo) = job.undo.as_ref().filter(|_| !has_error(&attempt.printed)) {
            let undone = self
                .exchange(&[&undo[..], &["RESET".into()]].concat())
                .await?;
            attempt.is_clean = !has_error(&undone);
        }
        Ok(attempt)
    }

    /// None if the query has failed, or if Flink does not tell.
    async fn inspect(
        &mut self,
        query: &str,
        printed: &str,
        width: usize,
        has_cut: &mut bool,
    ) -> Result<Option<TableFacts>> {
        let Some(table) = inspect::last_table(printed) else {
            return Ok(None);
        };

        let described = self.exchange(&inspect::describe(query, &table)).await?;
        let Some(facts) =
            inspect::last_table(&described).and_then(|table| inspect::columns(&table))
        else {
            return Ok(None);
        };
        let Some(marked) = inspect::marked(query, &facts).filter(|_| !table.rows.is_empty()) else {
            return Ok(Some(facts));
        };

        let printed = self.exchange(&[marked]).await?;
        *has_cut |= is_cut(&printed, width);
        let exact = inspect::last_table(&printed)
            .and_then(|marked| inspect::exact_cells(&table, &marked, &facts));
        Ok(exact.map(|exact_cells| TableFacts {
            exact_cells,
            ..facts
        }))
    }
}

/// Starts clients and ends them.
#[async_trait::async_trait]
pub(crate) trait Launcher: Sync {
    type Handle: Send;

    async fn launch(&self) -> Result<(Session, Self::Handle)>;
    async fn end(&self, handle: Self::Handle);
}

/// Idle clients. Starting one takes seconds, so a step reuses one that the last has left clean.
pub(crate) struct Pool<H>(tokio::sync::Mutex<Vec<(Session, H)>>);

impl<H: Send> Pool<H> {
    pub fn new(idle: Vec<(Session, H)>) -> Self {
        Self(idle.into())
    }

    /// Ends early, with no transcript, once `stop` does.
    pub async fn run(
        &self,
        launcher: &impl Launcher<Handle = H>,
        job: &Job,
        name: &str,
        locate: Locate<'_>,
        transcript: &Path,
        stop: impl Future<Output = Result>,
    ) -> Result<Ran> {
        tokio::pin!(stop);
        for width in WIDTHS {
            let idle = self.0.lock().await.pop();
            let (mut session, handle) = match idle {
                Some(client) => client,
                None => launcher.launch().await?,
            };
            let attempt = tokio::select! {
                attempt = session.attempt(job, name, width, locate) => attempt.map(Some),
                stopped = &mut stop => stopped.map(|()| None),
            };
            match attempt {
                Ok(Some(Attempt { is_clean: true, .. })) => {
                    self.0.lock().await.push((session, handle))
                }
                _ => launcher.end(handle).await,
            }

            let Some(Attempt {
                printed,
                facts,
                is_cut,
                ..
            }) = attempt?
            else {
                return Ok(Ran::default());
            };
            if !is_cut {
                std::fs::write(transcript, &printed).cannot("write a transcript")?;
                return Ok(Ran {
                    facts,
                    cause: first_cause(&printed),
                });
            }
        }

        let reason =
            Cause::Unreadable.explain(": a value is over 1 MiB long, and sql-client cuts it short");
        std::fs::File::create(transcript)
            .and_then(|mut file| common::tableau::write_error(&mut file, &reason))
            .cannot("write a transcript")?;
        Ok(Ran {
            cause: Some(Cause::Unreadable),
            ..Ran::default()
        })
    }

    pub async fn drain(&self, launcher: &impl Launcher<Handle = H>) {
        for (_, handle) in std::mem::take(&mut *self.0.lock().await) {
            launcher.end(handle).await;
        }
    }
}

fn ended_early(printed: &str) -> Error {
    // What stands before the last prompt is the banner, and the echo of statements that went well.
    let last = printed.rsplit(PROMPT).next().unwrap_or_default();
    Error::new("sql-client ended before it had run the step")
        .fault(Fault::Crash)
        .log(last)
}

fn first_cause(printed: &str) -> Option<Cause> {
    if !printed.contains("[ERROR]") {
        return None;
    }

    read_transcript(printed)
        .into_iter()
        .find_map(|entry| match entry {
            Entry::Error { reason, .. } => Some(Cause::of(&reason)),
            _ => None,
        })
}

/// A column is as wide as its type allows or as `limit`, so only a wider limit can help.
fn is_cut(printed: &str, limit: usize) -> bool {
    let has_cut_cell = |entry: &Entry| {
        let (Entry::Table(table), mut cells) = (entry, Vec::new()) else {
            return false;
        };
        table.rows.iter().any(|row| {
            table.split(row, &mut cells);
            cells
                .iter()
                .any(|cell| cell.ends_with("...") && display_width(cell) + 2 >= limit)
        })
    };
    printed.contains("... |") && read_transcript(printed).iter().any(has_cut_cell)
}
