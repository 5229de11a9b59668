//! The fixed words of a table.

/// How a NULL cell is printed.
pub const NULL: &str = "<NULL>";

/// The first line of what `expect` prints, so that no one takes its tables for a run's.
pub const PREDICTED: &str =
    "-- flink-lab expect: these rows are the oracle's, and Flink has not run";

/// Streaming tables have an `op` column, and the two modes end in different trailers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    Streaming,
    Batch,
}

/// The `op` of a changelog row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Op {
    Insert,
    UpdateBefore,
    UpdateAfter,
    Delete,
}

impl Op {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Insert => "+I",
            Self::UpdateBefore => "-U",
            Self::UpdateAfter => "+U",
            Self::Delete => "-D",
        }
    }

    pub fn from_symbol(symbol: &str) -> Option<Self> {
        let all = [
            Self::Insert,
            Self::UpdateBefore,
            Self::UpdateAfter,
            Self::Delete,
        ];
        all.into_iter().find(|op| op.symbol() == symbol)
    }

    pub fn adds(self) -> bool {
        matches!(self, Self::Insert | Self::UpdateAfter)
    }
}
