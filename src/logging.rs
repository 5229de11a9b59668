//! `-v` and `RUST_LOG`. A span of the libraries is a phase, which is logged when it begins and
//! ends.

use std::fmt::{self, Write};
use std::time::Instant;

use anstyle::{AnsiColor, Style};
use flink_runner::Relay;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::{LookupSpan, Registry};
use verifier::render::printable;

use crate::console;

/// How the name of each of our crates starts.
const OUR_CRATES: &str = "flink_lab";

/// `verbose` counts the `-v`. With neither that nor `RUST_LOG`, nothing is set up.
pub fn to_stderr(verbose: u8) {
    let level = match verbose {
        0 => LevelFilter::OFF,
        1 => LevelFilter::INFO,
        2 => LevelFilter::DEBUG,
        _ => LevelFilter::TRACE,
    };
    let targets = targets_from_environment();

    if verbose > 0 || targets.is_some() {
        install(Logger {
            level,
            targets: targets.unwrap_or_default(),
            sink: Sink::Stderr {
                start: Instant::now(),
            },
        });
    }
}

/// For a warm engine. Each command that follows it picks the levels that it shows.
pub fn to_relay(relay: Relay) {
    install(Logger {
        level: LevelFilter::DEBUG,
        targets: Targets::new(),
        sink: Sink::Relay(relay),
    });
}

fn install(logger: Logger) {
    // It only fails if there is one already.
    let _ = tracing::subscriber::set_global_default(Registry::default().with(logger));
}

fn targets_from_environment() -> Option<Targets> {
    let text = std::env::var_os("RUST_LOG").filter(|text| !text.is_empty())?;

    let warn = |error: &_| {
        console::note(&format!(
            "RUST_LOG is ignored: {error}. Write a level such as debug, \
             or a list such as flink_lab_runner=debug,info."
        ));
    };
    text.to_string_lossy().parse().inspect_err(warn).ok()
}

struct Logger {
    /// What either this or `targets` lets through is logged.
    level: LevelFilter,
    targets: Targets,
    sink: Sink,
}

enum Sink {
    Stderr { start: Instant },
    Relay(Relay),
}

struct Phase {
    title: String,
    start: Instant,
}

impl Logger {
    /// Every line passes through here, and so no secret gets out.
    fn write(&self, level: Level, text: &str) {
        match &self.sink {
            Sink::Stderr { start } => {
                let seconds = start.elapsed().as_secs_f64();
                console::note(&line(seconds, level, &common::log::masked(text)));
            }
            Sink::Relay(relay) if relay.is_followed() => {
                relay.tell(level, common::log::masked(text))
            }
            Sink::Relay(_) => {}
        }
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Logger {
    /// Other crates may log whole requests, in forms in which no secret would be found.
    fn enabled(&self, metadata: &Metadata, _: Context<S>) -> bool {
        let target = metadata.target();
        let level = metadata.level();
        target.starts_with(OUR_CRATES)
            && (*level <= self.level || self.targets.would_enable(target, level))
    }

    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut text = Text::default();
        event.record(&mut text);
        self.write(*event.metadata().level(), &text.0);
    }

    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        let mut title = Text(attributes.metadata().name().to_owned());
        attributes.record(&mut title);
        self.write(
            *attributes.metadata().level(),
            &format!("begin {}", title.0),
        );

        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(Phase {
                title: title.0,
                start: Instant::now(),
            });
        }
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        if let Some(span) = context.span(&id)
            && let Some(Phase { title, start }) = span.extensions().get()
        {
            let text = format!("end   {title} ({:.1?})", start.elapsed());
            self.write(*span.metadata().level(), &text);
        }
    }
}

/// A message, and `name=value` for each other field.
#[derive(Default)]
struct Text(String);

impl Visit for Text {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let _ = match field.name() {
            "message" => write!(self.0, "{value:?}"),
            name => write!(self.0, " {name}={value:?}"),
        };
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }
}

/// The further lines of `text` stand under its first.
fn line(seconds: f64, level: Level, text: &str) -> String {
    const INDENT: &str = "\n                ";

    let dim = Style::new().dimmed();
    let colour = match level {
        Level::ERROR | Level::WARN => AnsiColor::Yellow.on_default(),
        Level::INFO => AnsiColor::Green.on_default(),
        _ => AnsiColor::Blue.on_default(),
    };

    let lines: Vec<String> = text.lines().map(printable).collect();
    let text = lines.join(INDENT);
    format!("{dim}{seconds:>8.3}s{dim:#} {colour}{level:<5}{colour:#} {text}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_text_can_neither_steer_the_terminal_nor_pass_for_a_line_of_ours() {
        let line = line(1.5, Level::INFO, "SELECT\n'\u{1b}[2J'");

        assert_eq!(
            anstream::adapter::strip_str(&line).to_string(),
            "   1.500s INFO  SELECT\n                '\\u{1b}[2J'"
        );
    }

    #[test]
    fn no_other_crate_is_heard() {
        let logger = Logger {
            level: LevelFilter::TRACE,
            targets: "trace".parse().unwrap(),
            sink: Sink::Relay(Relay::default()),
        };

        tracing::subscriber::with_default(Registry::default().with(logger), || {
            assert!(tracing::enabled!(target: "flink_lab_oracle", Level::TRACE));
            assert!(!tracing::enabled!(target: "bollard", Level::ERROR));
        });
    }
}
