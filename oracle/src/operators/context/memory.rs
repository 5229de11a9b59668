//! Keeps the rows and states that an evaluation holds within a budget.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use bytesize::ByteSize;
use common::source::Span;

use crate::values::{Result, unsupported};

/// For all the queries that are evaluated together.
#[derive(Debug)]
pub(crate) struct Budget {
    limit: usize,
    held: AtomicUsize,
    was_exceeded: AtomicBool,
}

/// What one run holds. Dropping it gives that back.
#[derive(Debug)]
pub(crate) struct Share<'a> {
    budget: &'a Budget,
    held: usize,
}

impl Budget {
    /// The environment variable that sets it.
    pub const VARIABLE: &str = "FLINK_LAB_ORACLE_MEMORY";

    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            held: AtomicUsize::new(0),
            was_exceeded: AtomicBool::new(false),
        }
    }

    /// So many bytes of it are held by something else.
    pub fn with_taken(self, bytes: usize) -> Self {
        self.held.fetch_add(bytes, Relaxed);
        self
    }

    pub fn was_exceeded(&self) -> bool {
        self.was_exceeded.load(Relaxed)
    }

    pub fn share(&self) -> Share<'_> {
        Share {
            budget: self,
            held: 0,
        }
    }
}

impl Share<'_> {
    /// Growth by less than this need not be reported.
    pub fn grain(&self) -> usize {
        (self.budget.limit / 16).min(16 << 20)
    }

    /// Something that took `before` bytes takes `after`. `span` says where it was written.
    pub fn change(&mut self, before: usize, after: usize, span: &Span) -> Result<()> {
        let Budget { limit, held, .. } = self.budget;
        self.held = self.held + after - before;
        held.fetch_add(after, Relaxed);

        let total = held.fetch_sub(before, Relaxed) - before;
        if total <= *limit {
            return Ok(());
        }

        self.budget.was_exceeded.store(true, Relaxed);
        let what = format!(
            "this within its memory budget of {}",
            ByteSize(*limit as u64)
        );
        let help = format!(
            "use fewer rows, or raise the budget with {}",
            Budget::VARIABLE
        );
        Err(unsupported(what, span).help(help))
    }

    pub fn grow(&mut self, bytes: usize, span: &Span) -> Result<()> {
        self.change(0, bytes, span)
    }

    /// Whether so much more could be held.
    pub fn check_room(&mut self, bytes: usize, span: &Span) -> Result<()> {
        self.change(0, bytes, span)?;
        self.change(bytes, 0, span)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.budget.held.fetch_sub(self.held, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use common::source::SourceFile;

    use super::*;

    #[test]
    fn a_holder_that_is_stopped_gives_its_memory_back() {
        let span = SourceFile::new("q.sql", "").span(0..0);
        let budget = Budget::new(100);
        let mut small = budget.share();
        let mut large = budget.share();

        assert!(small.grow(10, &span).is_ok());
        assert!(large.grow(90, &span).is_ok());
        assert!(!budget.was_exceeded());
        assert!(large.grow(1, &span).is_err());

        drop(large);
        assert!(small.check_room(90, &span).is_ok());
        assert!(budget.was_exceeded());
    }
}
