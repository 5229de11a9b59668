//! How a warm engine's log reaches the commands that use it, since it has no terminal of its own.

use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, watch};
use tracing::Level;

/// How far a follower may fall behind before it misses entries.
const BACKLOG: usize = 1 << 14;

/// Its text is already masked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Entry {
    Info(String),
    Debug(String),
    /// A line of Flink's own log.
    Flink(String),
}

#[derive(Clone)]
pub struct Relay {
    entries: broadcast::Sender<Entry>,
    followers: watch::Sender<usize>,
}

impl Default for Relay {
    fn default() -> Self {
        Self {
            entries: broadcast::Sender::new(BACKLOG),
            followers: watch::Sender::new(0),
        }
    }
}

impl Relay {
    pub fn is_followed(&self) -> bool {
        *self.followers.borrow() > 0
    }

    /// Passes on a line of our own log, which the caller has masked.
    pub fn tell(&self, level: Level, text: String) {
        self.send(if level <= Level::INFO {
            Entry::Info(text)
        } else {
            Entry::Debug(text)
        });
    }

    pub(crate) fn send(&self, entry: Entry) {
        // It only fails if no one follows.
        let _ = self.entries.send(entry);
    }

    /// Ends once [`Relay::is_followed`] gives this answer.
    pub(crate) async fn until_followed(&self, is_followed: bool) {
        let mut followers = self.followers.subscribe();
        let _ = followers
            .wait_for(|count| (*count > 0) == is_followed)
            .await;
    }

    pub(crate) fn follow(&self) -> Follower {
        let entries = self.entries.subscribe();
        self.followers.send_modify(|count| *count += 1);
        Follower {
            entries,
            relay: self.clone(),
        }
    }
}

pub(crate) struct Follower {
    entries: broadcast::Receiver<Entry>,
    relay: Relay,
}

impl Follower {
    /// None once `end` has come and nothing is left over.
    pub async fn next(&mut self, end: impl Future) -> Option<Entry> {
        tokio::select! {
            biased;
            entry = self.entries.recv() => match entry {
                Ok(entry) => Some(entry),
                Err(RecvError::Lagged(count)) => Some(Entry::Flink(format!("{count} lines are left out"))),
                Err(RecvError::Closed) => None,
            },
            _ = end => None,
        }
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.relay.followers.send_modify(|count| *count -= 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_follower_gets_all_that_was_told_while_it_followed() {
        let relay = Relay::default();
        relay.tell(Level::INFO, "too early".into());

        let mut follower = relay.follow();
        relay.tell(Level::TRACE, "detail".into());

        assert!(relay.is_followed());
        assert_eq!(
            follower.next(async {}).await,
            Some(Entry::Debug("detail".into()))
        );
        assert_eq!(follower.next(async {}).await, None);

        drop(follower);
        assert!(!relay.is_followed());
    }
}
