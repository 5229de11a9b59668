//! Which Flink to use.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use flink_runner::{Kind, Spec};

pub fn parse_kind() -> impl TypedValueParser<Value = Kind> {
    const KINDS: [Kind; 3] = [Kind::Embedded, Kind::Docker, Kind::SqlClient];
    PossibleValuesParser::new(KINDS.map(Kind::name)).try_map(|name| {
        KINDS
            .into_iter()
            .find(|kind| kind.name() == name)
            .ok_or("no such engine")
    })
}

/// A bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    const YEAR: Duration = Duration::from_secs(365 * 86_400);

    let unit = if text.parse::<f64>().is_ok() { "s" } else { "" };
    match humantime::parse_duration(&format!("{text}{unit}")) {
        Ok(duration) if !duration.is_zero() && duration < YEAR => Ok(duration),
        _ => Err("write a time such as 90s or 5m"),
    }
}

fn parse_address(text: &str) -> Result<String, &'static str> {
    let address = text.trim_start_matches("http://").trim_end_matches('/');
    let is_whole = address.rsplit_once(':').is_some_and(|(host, port)| {
        !host.is_empty()
            && !host.contains(|c: char| c == '/' || c <= ' ')
            && port.parse::<u16>().is_ok()
    });
    is_whole
        .then(|| address.to_owned())
        .ok_or("write HOST:PORT, such as localhost:8081")
}

#[derive(Args)]
pub struct VersionOption {
    /// Flink's version; 1.20.5, 2.2.1 and 2.3.0 can be installed [default: 2.3.0]
    #[arg(long, value_name = "V")]
    flink_version: Option<String>,
}

impl VersionOption {
    pub fn conditions(&self) -> oracle::Conditions {
        oracle::Conditions::lab(Some(
            self.flink_version
                .as_deref()
                .unwrap_or(flink_runner::DEFAULT_VERSION),
        ))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Engine")]
pub struct EngineOptions {
    /// How to run Flink [default: a warm engine, else embedded, else Docker if there is no JDK]
    #[arg(long, value_parser = parse_kind())]
    engine: Option<Kind>,
    #[command(flatten)]
    pub version: VersionOption,
    /// A Flink distribution, whose sql-client.sh runs the steps
    #[arg(long, value_name = "DIR", conflicts_with_all = ["image", "web_port"])]
    flink_home: Option<PathBuf>,
    /// The Docker image [default: flink:V-java17]
    #[arg(long, value_name = "REF")]
    image: Option<String>,
    /// The loopback port of the Docker cluster's web UI [default: a free one]
    #[arg(long, value_name = "PORT")]
    web_port: Option<u16>,
    /// Submit to this running session cluster
    #[arg(long, value_name = "HOST:PORT", value_parser = parse_address)]
    #[arg(conflicts_with_all = ["image", "web_port"])]
    cluster: Option<String>,
}

impl EngineOptions {
    pub fn spec(&self) -> Spec {
        Spec {
            kind: self.engine,
            version: self.version.flink_version.clone(),
            home: self.flink_home.clone(),
            image: self.image.clone(),
            web_port: self.web_port,
            cluster: self.cluster.clone(),
        }
    }
}
