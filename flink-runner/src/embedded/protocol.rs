//! What passes between us and `Driver.java`.
//!
//! Both ways, a message is a count of words and then each word's length and UTF-8 bytes, with
//! numbers as 32 bits, big-endian. A request is a spool file's path and then orders, or that path
//! alone to cancel. A spool holds `table` with names and then types, `+I` and the like with cells,
//! `end`, and `error` with a chain of causes. A NULL cell has the length −1.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use common::tableau::{
    Cause, ExactCell, Layout, Mode, NULL, Op, TableFacts, is_hidden, write_error,
};
use lab::job::{Effect, Job};

use crate::engine::{Ran, file_url};

const MODE: &str = "execution.runtime-mode";

pub(super) fn encode(spool: &Path, orders: &[String]) -> Vec<u8> {
    let mut message = (orders.len() as u32 + 1).to_be_bytes().to_vec();
    for word in std::iter::once(&*spool.to_string_lossy()).chain(orders.iter().map(String::as_str))
    {
        message.extend((word.len() as u32).to_be_bytes());
        message.extend(word.as_bytes());
    }
    message
}

/// The driver's orders for `job`, and the mode of each of its queries.
///
/// A session cannot change its mode or forget a setting, so then a new one declares it all again.
pub(super) fn orders(job: &Job) -> (Vec<String>, Vec<Mode>) {
    let mut orders: Vec<String> = job
        .jars
        .iter()
        .flat_map(|jar| ["jar".into(), jar.display().to_string()])
        .collect();
    let (mut history, mut modes): (Vec<Vec<String>>, _) = (Vec::new(), Vec::new());
    let (mut mode, mut sent) = ("streaming", None);
    for statement in &job.statements {
        let sql = || statement.render(file_url);
        match &statement.effect {
            Effect::Configures(key, value) if key == MODE => {
                let chosen = value.as_deref().unwrap_or("streaming");
                sent = sent.filter(|_| chosen == mode);
                mode = chosen;
            }
            Effect::Configures(key, Some(value)) => {
                history.push(vec!["set".into(), key.clone(), value.clone()])
            }
            Effect::Configures(key, None) => {
                history.retain(|order| order[0] != "set" || order[1] != *key);
                sent = None;
            }
            Effect::Declares => history.push(vec!["sql".into(), sql()]),
            Effect::Inserts | Effect::Queries => {
                catch_up(&mut orders, &history, sent.replace(history.len()), mode);
                let is_query = statement.effect == Effect::Queries;
                orders.extend([if is_query { "query" } else { "sql" }.into(), sql()]);
                modes.extend(
                    is_query.then_some(if mode.trim().eq_ignore_ascii_case("batch") {
                        Mode::Batch
                    } else {
                        Mode::Streaming
                    }),
                );
            }
        }
    }
    catch_up(&mut orders, &history, sent, mode);
    (orders, modes)
}

fn catch_up(orders: &mut Vec<String>, history: &[Vec<String>], sent: Option<usize>, mode: &str) {
    if sent.is_none() {
        orders.extend(["session".into(), mode.into()]);
    }
    orders.extend(history[sent.unwrap_or(0)..].concat());
}

#[derive(Default)]
struct Message {
    words: Vec<String>,
    /// For each word. A NULL is also there as it is printed.
    is_null: Vec<bool>,
}

impl Message {
    fn kind(&self) -> &str {
        &self.words[0]
    }

    fn cells(&self) -> &[String] {
        &self.words[1..]
    }

    /// Takes the place of the last one, whose memory it uses again.
    fn read(&mut self, input: &mut impl Read) -> io::Result<()> {
        self.words
            .resize(read_number(input)? as usize, String::new());
        self.is_null.clear();

        for word in &mut self.words {
            let length = usize::try_from(read_number(input)?);
            self.is_null.push(length.is_err());
            let Ok(length) = length else {
                NULL.clone_into(word);
                continue;
            };

            let mut bytes = std::mem::take(word).into_bytes();
            bytes.resize(length, 0);
            input.read_exact(&mut bytes)?;
            *word = String::from_utf8(bytes).map_err(io::Error::other)?;
        }
        Ok(())
    }
}

fn read_number(input: &mut impl Read) -> io::Result<i32> {
    let mut bytes = [0; 4];
    input
        .read_exact(&mut bytes)
        .map(|()| i32::from_be_bytes(bytes))
}

/// Calls `each` with every message of a spool.
fn read_spool(spool: &Path, mut each: impl FnMut(&Message) -> io::Result<()>) -> io::Result<()> {
    let mut input = BufReader::with_capacity(1 << 16, File::open(spool)?);
    let mut message = Message::default();
    while !input.fill_buf()?.is_empty() {
        message.read(&mut input)?;
        each(&message)?;
    }
    Ok(())
}

/// What the first reading of a spool finds out about one table.
struct Survey {
    layout: Layout,
    rows: usize,
    facts: TableFacts,
}

impl Survey {
    fn new(mode: Mode, header: &Message) -> Self {
        let (names, types) = header.cells().split_at(header.cells().len() / 2);
        let columns = names.iter().cloned().zip(types.iter().cloned()).collect();
        let facts = TableFacts {
            columns,
            exact_cells: Vec::new(),
        };
        Self {
            layout: Layout::new(mode, names.to_vec()),
            rows: 0,
            facts,
        }
    }

    fn add(&mut self, row: &Message) {
        self.layout.fit(row.cells());
        for (column, (text, is_null)) in row.cells().iter().zip(&row.is_null[1..]).enumerate() {
            if !is_null && is_hidden(text) {
                self.facts.exact_cells.push(ExactCell {
                    row: self.rows,
                    column,
                    text: text.clone(),
                });
            }
        }
        self.rows += 1;
    }
}

/// The root cause first, as sql-client has it, and then what the others add, such as a line of the SQL.
fn reason(causes: &[String]) -> String {
    let mut lines: Vec<&str> = causes
        .last()
        .into_iter()
        .flat_map(|root| root.lines())
        .filter(|line| !line.trim().is_empty())
        .collect();
    for line in causes
        .iter()
        .filter_map(|cause| cause.lines().next())
        .filter(|line| line.contains("table.api.") && !line.contains("fetch"))
    {
        lines.extend(Some(line).filter(|line| !lines.contains(line)));
    }
    lines.join("\n")
}

/// Reads the spool twice, first to fit the columns, so that no row stays in memory.
pub(super) fn write_transcript(spool: &Path, modes: &[Mode], transcript: &Path) -> io::Result<Ran> {
    let mut tables: Vec<Survey> = Vec::new();
    let mut cause = None;
    read_spool(spool, |message| {
        match (message.kind(), tables.last_mut()) {
            ("table", _) => tables.push(Survey::new(modes[tables.len()], message)),
            ("error", _) => cause = Some(Cause::of(&reason(message.cells()))),
            ("end", _) | (_, None) => {}
            (_, Some(table)) => table.add(message),
        }
        Ok(())
    })?;

    let mut out = BufWriter::with_capacity(1 << 16, File::create(transcript)?);
    let mut whole = 0;
    read_spool(spool, |message| {
        match (
            message.kind(),
            Op::from_symbol(message.kind()),
            tables.get(whole),
        ) {
            ("table", _, Some(table)) => table.layout.write_header(&mut out, table.rows as u64),
            (_, Some(op), Some(table)) => table.layout.write_row(&mut out, op, message.cells()),
            ("end", _, Some(table)) => {
                whole += 1;
                table.layout.write_trailer(&mut out, table.rows as u64)
            }
            _ => write_error(&mut out, &reason(message.cells())),
        }
    })?;
    out.flush()?;

    let facts = tables
        .into_iter()
        .take(whole)
        .map(|table| Some(table.facts))
        .collect();
    Ok(Ran { facts, cause })
}
