//! One page that needs nothing else: verdicts, SQL, differences, and a timeline for each result.

mod page;
mod timeline;

pub(crate) use page::page;
pub(crate) use timeline::evaluation;
