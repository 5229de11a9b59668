//! How often Flink and the oracle have agreed.

use std::collections::BTreeMap;
use std::fmt;

use common::finding::counted;
use itertools::Itertools;
use verifier::Verdict;

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// The rows are right.
    Same,
    /// The oracle said that the job would fail, and it did.
    BothFail,
    /// The oracle cannot judge.
    Unverified,
    /// Flink's planner refuses the query, so it never ran.
    Refused,
    /// They differ, and the query has the trigger of a bug in Flink.
    KnownBug,
    Differs,
}

#[derive(Debug, Default)]
pub struct Tally(BTreeMap<Agreement, usize>);

impl Tally {
    pub(crate) fn add(&mut self, agreement: Agreement) {
        *self.0.entry(agreement).or_default() += 1;
    }

    pub fn total(&self) -> usize {
        self.0.values().sum()
    }

    pub(crate) fn verdict(&self) -> Verdict {
        if self.0.contains_key(&Agreement::Differs) {
            Verdict::Fail
        } else if self.0.contains_key(&Agreement::Same) {
            Verdict::Pass
        } else {
            Verdict::Unverified
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = |agreement: &Agreement| match agreement {
            Agreement::Same => "agree",
            Agreement::BothFail => "fail as the oracle expects",
            Agreement::Unverified => "unverified",
            Agreement::Refused => "refused by Flink's planner",
            Agreement::KnownBug => "hit a known bug of Flink",
            Agreement::Differs => "disagree",
        };

        let mut counts = self
            .0
            .iter()
            .map(|(agreement, count)| format!("{count} {}", label(agreement)));
        write!(
            formatter,
            "{}: {}",
            counted(self.total(), "data set"),
            counts.join(", ")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hunt_passes_only_if_some_rows_agree_and_none_disagree() {
        let mut tally = Tally::default();
        let verdicts = [Agreement::Refused, Agreement::Same, Agreement::Differs].map(|agreement| {
            tally.add(agreement);
            tally.verdict()
        });

        assert_eq!(
            verdicts,
            [Verdict::Unverified, Verdict::Pass, Verdict::Fail]
        );
        assert_eq!(
            tally.to_string(),
            "3 data sets: 1 agree, 1 refused by Flink's planner, 1 disagree"
        );
    }
}
