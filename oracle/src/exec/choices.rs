//! Where Flink may go either way, the evaluator asks. Asking again with other answers lists the
//! outcomes.

use common::source::Span;

use crate::origin::Origin;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Question {
    /// Has the watermark fired this window? The first answer is yes.
    Timing {
        lane: u32,
    },
    FileOrder,
    /// Does a WHERE act before or after sessions form?
    Reading,
    Tie,
}

#[derive(Debug, Default)]
pub(super) struct Choices {
    /// The answers to the first questions.
    script: Vec<usize>,
    /// After the script, the lanes whose windows stay open for as long as they can.
    slow_lanes: u64,
    /// Each answer so far, and how many there were to choose from.
    given: Vec<(usize, usize)>,
    /// Each kind of question, where it came up first.
    pub asked: Vec<(Question, Span)>,
    /// The first rows whose lateness was in question, and how many there were.
    pub racing: (Vec<Origin>, usize),
}

impl Choices {
    pub fn choose(&mut self, question: Question, options: usize, span: &Span) -> usize {
        if options < 2 {
            return 0;
        }
        if !self.asked.iter().any(|(known, _)| *known == question) {
            self.asked.push((question, span.clone()));
        }
        let answer = match (self.script.get(self.given.len()), question) {
            (Some(answer), _) => *answer,
            (None, Question::Timing { lane }) => (self.slow_lanes >> (lane % 64) & 1) as usize,
            (None, _) => 0,
        };
        self.given.push((answer, options));
        answer
    }

    /// The next way through, depth first. None after the last.
    pub fn next(&self) -> Option<Self> {
        let last = self
            .given
            .iter()
            .rposition(|(answer, options)| answer + 1 < *options)?;
        let mut script: Vec<usize> = self.given[..=last].iter().map(|given| given.0).collect();
        script[last] += 1;
        Some(Self {
            script,
            ..Self::default()
        })
    }

    /// The likeliest other ways: each input is either far ahead or far behind.
    pub fn extremes(&self) -> Vec<Self> {
        let lane = |(question, _): &(Question, Span)| match question {
            Question::Timing { lane } => Some(1u64 << (lane % 64)),
            _ => None,
        };
        let lanes: Vec<u64> = self.asked.iter().filter_map(lane).collect();
        let single = lanes
            .iter()
            .filter(|_| lanes.len() > 1)
            .take(4)
            .flat_map(|lane| [*lane, !lane]);
        let masks = (!lanes.is_empty())
            .then_some(u64::MAX)
            .into_iter()
            .chain(single);
        masks
            .map(|slow_lanes| Self {
                slow_lanes,
                ..Self::default()
            })
            .collect()
    }
}
