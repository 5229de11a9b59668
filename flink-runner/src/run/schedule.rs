//! Which job may start next, so that none starves another.

use std::collections::VecDeque;

/// Jobs are known by their indexes.
pub(crate) struct Schedule {
    waiting: VecDeque<Turn>,
    running: Vec<Turn>,
    concurrency: usize,
    room: usize,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Turn {
    pub job: usize,
    /// The part of the room that it takes.
    share: usize,
    /// It has failed once in a way that another job may have caused.
    pub is_second: bool,
    pub had_company: bool,
}

impl Schedule {
    /// At most `concurrency` jobs run at once, and their parallelisms add up to at most `room`.
    pub fn new(
        parallelisms: impl IntoIterator<Item = usize>,
        concurrency: usize,
        room: usize,
    ) -> Self {
        let turn = |(job, share)| Turn {
            job,
            share,
            is_second: false,
            had_company: false,
        };
        let mut waiting: Vec<Turn> = parallelisms.into_iter().enumerate().map(turn).collect();

        // One that is too large may wait long for slots, so no other waits for it.
        waiting.sort_by_key(|turn| turn.share > room);
        Self {
            waiting: waiting.into(),
            running: Vec::new(),
            concurrency,
            room,
        }
    }

    pub fn is_done(&self) -> bool {
        self.waiting.is_empty() && self.running.is_empty()
    }

    /// None if the next job must wait for others to end.
    pub fn start_next(&mut self) -> Option<usize> {
        let taken: usize = self.running.iter().map(|turn| turn.share).sum();
        let fits = self.running.len() < self.concurrency
            && taken + self.waiting.front()?.share <= self.room;
        if !fits && !self.running.is_empty() {
            return None;
        }

        let turn = self.waiting.pop_front()?;
        self.running.push(turn);
        if self.running.len() > 1 {
            for turn in &mut self.running {
                turn.had_company = true;
            }
        }
        Some(turn.job)
    }

    pub fn end(&mut self, job: usize) -> Turn {
        let place = self.running.iter().position(|turn| turn.job == job);
        self.running
            .remove(place.expect("only a job that was started ends"))
    }

    /// Gives the job a second turn, with the engine to itself.
    pub fn retry_alone(&mut self, job: usize) {
        self.waiting.push_back(Turn {
            job,
            share: self.room,
            is_second: true,
            had_company: false,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The jobs that run together, if each group ends before the next starts.
    fn groups(schedule: &mut Schedule) -> Vec<Vec<usize>> {
        let mut groups = Vec::new();
        while !schedule.is_done() {
            let group: Vec<usize> = std::iter::from_fn(|| schedule.start_next()).collect();
            for job in &group {
                assert_eq!(schedule.end(*job).had_company, group.len() > 1);
            }
            groups.push(group);
        }
        groups
    }

    #[test]
    fn jobs_share_the_room_and_one_that_is_too_large_goes_last_and_alone() {
        let mut schedule = Schedule::new([200, 1, 1, 1, 1, 32, 16, 16], 3, 32);

        assert_eq!(
            groups(&mut schedule),
            [vec![1, 2, 3], vec![4], vec![5], vec![6, 7], vec![0]]
        );
    }

    #[test]
    fn a_second_turn_is_alone() {
        let mut schedule = Schedule::new([1, 1], 8, 8);
        schedule.retry_alone(7);
        schedule.retry_alone(8);

        assert_eq!(groups(&mut schedule), [vec![0, 1], vec![7], vec![8]]);
    }
}
