//! `flink-lab explain`.

use clap::Args;
use common::finding::{Finding, counted};
use itertools::Itertools;
use lab::fixture::Fixtures;
use oracle::{Answer, Evaluation, Query, Value, Watch};
use verifier::render::{printable, terminal};

use crate::console;
use crate::exit::Exit;
use crate::failure::{Outcome, usage};
use crate::options::{ScriptOptions, VersionOption};

const SHOWN_ROWS: usize = 5;
/// The most source lines that are followed to draw a result row's timeline.
const DRAWN_LINES: u64 = 20_000;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  flink-lab explain hop.sql --line 57\n  flink-lab explain tumble.sql --value revenue=1234\n  flink-lab explain tumble.sql --value shop=north --value 'window_start=2026-03-01 09:10:00'"
)]
pub struct Explain {
    #[command(flatten)]
    script: ScriptOptions,
    /// Where did this line of the data go?
    #[arg(long, value_name = "N", conflicts_with_all = ["row", "value"], value_parser = clap::value_parser!(u64).range(1..1 << 40))]
    line: Option<u64>,
    /// Which lines make this row of the table that `expect` prints?
    #[arg(long, value_name = "N")]
    row: Option<usize>,
    /// Which lines make the result rows that hold this value?
    #[arg(long, value_name = "[COLUMN=]VALUE", allow_hyphen_values = true)]
    value: Vec<String>,
    #[command(flatten)]
    version: VersionOption,
}

fn evaluate(query: &Query, watch: Watch) -> Result<Answer, Finding> {
    oracle::evaluate(
        &[query],
        &Evaluation {
            watch,
            ..Evaluation::default()
        },
    )
    .swap_remove(0)
}

impl Explain {
    pub fn run(&self) -> Outcome {
        let case = self.script.open(&mut Fixtures::default())?;
        let (secrets, mut is_answered) = (case.secrets(), false);
        for output in case.outputs() {
            let told =
                Query::bind(output, &self.version.conditions()).and_then(|query| self.tell(&query));
            if let Some(text) = told.map_err(|finding| finding.redacted(&secrets))? {
                let heading = if case.outputs().len() > 1 {
                    format!("== {} ==\n", printable(&output.name))
                } else {
                    String::new()
                };
                console::print(&secrets.redact(&format!("{heading}{}\n", text.trim_end())));
                is_answered = true;
            }
        }
        match self.line {
            _ if is_answered => Ok(Exit::Success),
            Some(line) => Err(usage(format!("no row of the data starts on line {line}")).into()),
            None => Err(usage("no result row is like that").help("`flink-lab expect` prints the rows; one that has only won a tie cannot be explained").into()),
        }
    }

    /// None if this query has no such line or row.
    fn tell(&self, query: &Query) -> Result<Option<String>, Finding> {
        if let Some(line) = self.line {
            return Ok(verifier::explain_line(
                query,
                &evaluate(
                    query,
                    Watch {
                        lines: line..line + 1,
                        lineage: false,
                    },
                )?,
            ));
        } else if self.row.is_none() && self.value.is_empty() {
            return Ok(Some(overview(query, &evaluate(query, Watch::default())?)));
        }
        let mut answer = evaluate(
            query,
            Watch {
                lines: 0..0,
                lineage: true,
            },
        )?;
        let rows = &answer.outcomes[0].rows;
        let wanted = self
            .value
            .iter()
            .map(|text| wanted_cells(query, text))
            .collect_vec();
        let holds = |row: usize, cells: &[(usize, Value)]| {
            cells
                .iter()
                .any(|(column, value)| rows.cell(row, *column).admits(value))
        };
        let found = (0..rows.len())
            .filter(|row| {
                self.row.is_none_or(|number| number == row + 1)
                    && wanted.iter().all(|cells| holds(*row, cells))
            })
            .collect_vec();
        let shown = &found[..found.len().min(SHOWN_ROWS)];
        let lines = shown
            .iter()
            .flat_map(|row| &answer.trace.sources[*row].first)
            .map(|place| place.line)
            .minmax()
            .into_option();
        if let Some((first, last)) = lines.filter(|(first, last)| last - first < DRAWN_LINES) {
            answer.trace.journeys = evaluate(
                query,
                Watch {
                    lines: first..last + 1,
                    lineage: false,
                },
            )?
            .trace
            .journeys;
        }
        let more = (found.len() > SHOWN_ROWS).then(|| {
            format!(
                "{} match in all; add another --value to narrow them.",
                counted(found.len(), "row")
            )
        });
        Ok((!found.is_empty())
            .then(|| verifier::explain_rows(query, &answer, shown) + &more.unwrap_or_default()))
    }
}

/// The cells that `[COLUMN=]VALUE` may mean.
fn wanted_cells(query: &Query, text: &str) -> Vec<(usize, Value)> {
    let named = text.split_once('=').and_then(|(name, value)| {
        Some((
            query
                .fields()
                .iter()
                .position(|field| field.name.eq_ignore_ascii_case(name))?,
            value,
        ))
    });
    let read = |(column, text): (usize, &str)| {
        let data_type = &query.fields()[column].data_type;
        Some((
            column,
            Value::parse(
                &if data_type.is_number() {
                    text.replace(',', "")
                } else {
                    text.to_owned()
                },
                data_type,
            )?,
        ))
    };
    named
        .map_or_else(
            || {
                (0..query.fields().len())
                    .map(|column| (column, text))
                    .collect()
            },
            |one| vec![one],
        )
        .into_iter()
        .filter_map(read)
        .collect()
}

fn overview(query: &Query, answer: &Answer) -> String {
    let outline = query.outline();
    let delay = |source: &oracle::outline::SourceOutline| {
        source
            .delay
            .map(|delay| {
                format!(
                    ", with a watermark {} behind",
                    oracle::time::describe_length(delay)
                )
            })
            .unwrap_or_default()
    };
    let sources = outline.sources.iter().map(|source| {
        format!(
            "reads    {} from {}{}",
            source.name,
            source.path.display(),
            delay(source)
        )
    });
    let windows = outline
        .windows
        .iter()
        .map(|window| format!("window   {}", window.window));
    let filters = outline
        .filters
        .iter()
        .map(|filter| format!("keeps    {}", filter.meaning));
    let rows = format!(
        "gives    {}",
        counted(answer.outcomes[0].any_resolution().count(), "row")
    );
    let plan = sources
        .chain(windows)
        .chain(filters)
        .chain([rows])
        .map(|line| printable(&line))
        .join("\n");
    let findings = answer
        .findings
        .iter()
        .map(|finding| terminal::finding(finding) + "\n\n")
        .join("");
    format!(
        "{plan}\n\n{findings}Ask about one line of the data with --line N, or about a result with --value V or --row N."
    )
}
