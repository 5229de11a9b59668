//! The three reasons why the oracle gives no answer.

use common::finding::{Code, Finding};
use common::source::Span;

pub(crate) type Result<T, E = Finding> = std::result::Result<T, E>;

/// Flink may well run this, but the oracle has no model of it.
pub(crate) fn unsupported(what: impl AsRef<str>, span: &Span) -> Finding {
    Finding::warning(
        Code::Unsupported,
        format!("the oracle cannot judge {}", what.as_ref()),
    )
    .at(span)
}

/// No model could say what Flink prints.
pub(crate) fn not_determined(why: impl Into<String>, span: &Span) -> Finding {
    Finding::warning(Code::NotDetermined, why).at(span)
}

/// Flink refuses this SQL.
pub(crate) fn invalid(message: impl Into<String>, span: &Span) -> Finding {
    Finding::error(Code::InvalidSql, message).at(span)
}

/// Whether `finding` shows a limit of the oracle, and not a fault in the SQL or the data.
pub fn cannot_judge(finding: &Finding) -> bool {
    matches!(finding.code, Code::Unsupported | Code::NotDetermined)
}

/// What can go wrong with one value.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Fault {
    /// Flink's job fails here.
    Fails(String),
    /// Flink goes on, with a value that the oracle cannot predict.
    Unsure(&'static str),
}

impl Fault {
    pub fn at(self, span: &Span) -> Finding {
        match self {
            Self::Fails(why) => {
                Finding::error(Code::JobFails, format!("the job fails: {why}")).at(span)
            }
            Self::Unsure(what) => unsupported(what, span),
        }
    }
}
