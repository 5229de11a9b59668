//! Results go to standard output, and progress to standard error. A closed pipe is no error.

use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle, WeakProgressBar};
use verifier::Results;
use verifier::render::printable;

/// The spinner that was started last.
static LIVE_LINE: Mutex<Option<WeakProgressBar>> = Mutex::new(None);

/// Takes the live line off the terminal while `write` runs.
fn above_live_line(write: impl FnOnce() -> std::io::Result<()>) {
    let bar = LIVE_LINE
        .lock()
        .ok()
        .and_then(|bar| bar.as_ref()?.upgrade());

    let _ = match bar {
        Some(bar) if !bar.is_finished() => bar.suspend(write),
        _ => write(),
    };
}

pub fn print(text: &str) {
    above_live_line(|| anstream::stdout().write_all(text.as_bytes()));
}

pub fn print_json(results: &Results) {
    let _ = writeln!(std::io::stdout(), "{}", serde_json::json!(results));
}

pub fn note(text: &str) {
    above_live_line(|| writeln!(anstream::stderr().lock(), "{text}"));
}

/// A live line on a terminal. Elsewhere, only announcements show.
pub struct Spinner(ProgressBar);

impl Spinner {
    pub fn start(message: &'static str) -> Arc<Self> {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new_spinner()
            .with_style(style)
            .with_message(message)
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(100));

        if let Ok(mut live) = LIVE_LINE.lock() {
            *live = Some(bar.downgrade());
        }
        Arc::new(Self(bar))
    }

    pub fn clear(&self) {
        self.0.finish_and_clear();
    }
}

impl flink_runner::Progress for Spinner {
    fn announce(&self, message: &str) {
        note(&printable(message));
    }

    fn update(&self, message: &str) {
        self.0.set_message(printable(message));
    }
}
