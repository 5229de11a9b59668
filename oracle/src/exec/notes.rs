//! The silent surprises of one run, as warnings.

use std::collections::BTreeSet;

use common::finding::{Code, Finding, counted};
use common::source::Span;
use itertools::Itertools;
use sql::DataType;

use super::Run;
use super::choices::Question;
use super::flow::Flow;
use crate::origin::Origin;
use crate::time;
use crate::window::Window;

#[derive(Debug, Default)]
pub(super) struct Notes {
    late: Vec<Late>,
    /// The least of the fixtures' last watermarks.
    pub last_watermark: Option<i64>,
    /// The windows that this watermark does not fire, by end and start.
    open: Option<(Span, BTreeSet<(i64, i64)>)>,
    pub tie: Option<Span>,
    /// Rows that operators have multiplied.
    pub made: u64,
    pub flow: Flow,
}

#[derive(Debug)]
struct Late {
    span: Span,
    count: usize,
    first: Vec<Origin>,
    last: Option<Origin>,
}

impl Notes {
    pub fn late(&mut self, window: &Window, origin: Option<Origin>) {
        let known = self
            .late
            .iter()
            .position(|late| late.span.range == window.span.range);
        let index = known.unwrap_or_else(|| {
            self.late.push(Late {
                span: window.span.clone(),
                count: 0,
                first: Vec::new(),
                last: None,
            });
            self.late.len() - 1
        });
        let late = &mut self.late[index];
        if origin.is_none() || std::mem::replace(&mut late.last, origin) != origin {
            late.count += 1;
            late.first
                .extend(origin.filter(|_| late.count <= Origin::SHOWN));
        }
    }

    #[inline]
    pub fn fired_at_end(&mut self, window: &Window, start: i64, end: i64) {
        if self
            .last_watermark
            .is_some_and(|watermark| watermark < window.fires_at(end))
        {
            self.open
                .get_or_insert_with(|| (window.span.clone(), BTreeSet::new()))
                .1
                .insert((end, start));
        }
    }
}

impl Run<'_> {
    /// What this run met, whichever outcome Flink gives.
    pub(super) fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for late in &self.notes.late {
            let lines = self.files.describe(&late.first, late.count);
            let message = format!(
                "{} missed a window that had already fired: {lines}",
                counted(late.count, "late row")
            );
            let help = "a longer delay in WATERMARK keeps such rows; `flink-lab explain --line N` shows why one was late";
            findings.push(
                Finding::warning(Code::LateRows, message)
                    .at(&late.span)
                    .help(help),
            );
        }
        for overflow in &self.scalars.overflows {
            let (effect, help) = match overflow.data_type {
                DataType::Decimal(..) => {
                    ("becomes NULL", "cast to a DECIMAL with more digits first")
                }
                DataType::BigInt => ("wraps around", "cast to DECIMAL(38, 0) first"),
                _ => ("wraps around", "cast to BIGINT first"),
            };
            let mut message = format!(
                "this overflows {} and silently {effect}, {}",
                overflow.data_type,
                counted(overflow.count, "time")
            );
            if !overflow.origins.is_empty() {
                message += &format!(
                    ", from {}",
                    self.files.describe(&overflow.origins, overflow.count)
                );
            }
            findings.push(
                Finding::warning(Code::Overflow, message)
                    .at(&overflow.span)
                    .help(help),
            );
        }
        if let Some((span, windows)) = &self.notes.open {
            let bounds = |(end, start): &(i64, i64)| {
                format!("{} to {}", time::describe(*start), time::describe(*end))
            };
            let message = format!(
                "{} closed only because the fixture ended, and would still be open in production",
                counted(windows.len(), "window")
            );
            let shown = windows
                .iter()
                .take(5)
                .map(bounds)
                .chain((windows.len() > 5).then(|| "…".into()));
            findings.push(
                Finding::note(Code::OpenAtEnd, message)
                    .at(span)
                    .details(shown.collect()),
            );
        }
        findings
    }

    /// Why there is more than one right outcome.
    pub(super) fn reasons(&self) -> Vec<Finding> {
        let reason = |(question, span): &(Question, Span)| {
            let (named, count) = &self.choices.racing;
            let finding = match question {
                Question::Timing { .. } => {
                    let lines = self.files.describe(named, *count);
                    Finding::warning(Code::TimingDependent, format!("whether a row is late depends on when the watermark arrives: {lines}"))
                        .help("one file, read with parallelism 1, a watermark interval of 0 and no mini-batch, has one answer")
                }
                Question::FileOrder => Finding::warning(Code::TimingDependent, "which rows are late depends on the order in which Flink reads this table's files")
                    .help("put the rows in one file"),
                Question::Reading => Finding::warning(Code::PlanDependent, "the result depends on whether Flink applies this WHERE before or after it forms the sessions")
                    .help("to filter before, put the WHERE in a view and give that view to SESSION"),
                Question::Tie => tie(),
            };
            finding.at(span)
        };
        self.choices
            .asked
            .iter()
            .map(reason)
            .unique_by(|finding| finding.message.clone())
            .collect()
    }
}

pub(super) fn tie() -> Finding {
    Finding::warning(
        Code::Tie,
        "rows rank equal here, so Flink may give either of them, in either order",
    )
    .help("add a key to ORDER BY that tells them apart")
}
