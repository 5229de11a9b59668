//! Ctrl-C and the other signals that end a program.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

type Handler = dyn Fn() + Send + Sync;

static HANDLERS: Mutex<Vec<Weak<Handler>>> = Mutex::new(Vec::new());

fn handlers() -> MutexGuard<'static, Vec<Weak<Handler>>> {
    HANDLERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From now on, a signal removes every temporary file and ends the program with the code that
/// `last_words` returns, unless a [`Deferral`] is held.
pub fn end_cleanly(last_words: impl FnOnce() -> i32 + Send + 'static) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;

    std::thread::Builder::new().spawn(move || {
        for _ in signals.forever() {
            let handlers = handlers();
            let deferring: Vec<_> = handlers.iter().filter_map(Weak::upgrade).collect();
            if deferring.is_empty() {
                crate::scratch::remove_all_for_good();
                std::process::exit(last_words());
            }

            for handler in deferring {
                handler();
            }
        }
    })?;
    Ok(())
}

/// Held by work that has more to clean up than files, and so must stop by itself.
#[derive(Clone)]
pub struct Deferral {
    _handler: Arc<Handler>,
}

impl Deferral {
    pub fn new(on_signal: impl Fn() + Send + Sync + 'static) -> Self {
        let handler: Arc<Handler> = Arc::new(on_signal);
        handlers().push(Arc::downgrade(&handler));
        Self { _handler: handler }
    }
}
