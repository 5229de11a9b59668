//! Which Flink to run on.

use std::path::PathBuf;

use common::finding::{Code, Finding};
use serde::{Deserialize, Serialize};

pub const DEFAULT_VERSION: &str = "2.3.0";

/// A version that the embedded engine installs.
pub(crate) struct Release {
    pub version: &'static str,
    /// Of its `apache-flink-libraries`.
    pub sha256: &'static str,
}

pub(crate) const RELEASES: [Release; 3] = [
    Release {
        version: "1.20.5",
        sha256: "e6aee62ea1a1fe7b32e28894ad079f3f1a50a372a4caac3df52405267f4228c8",
    },
    Release {
        version: "2.2.1",
        sha256: "74dc5546fbd9add8fbcdf1222a237e09491f9b80296241aef8676ec56f8e686e",
    },
    Release {
        version: "2.3.0",
        sha256: "38ece876553286b3a285cf344c2d2038f8a7ca10da5df54d5107250386d64151",
    },
];

pub fn versions() -> [&'static str; 3] {
    RELEASES.map(|release| release.version)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Embedded,
    Docker,
    SqlClient,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Embedded => "embedded",
            Self::Docker => "docker",
            Self::SqlClient => "sql-client",
        }
    }
}

/// What the user asked for. What is None is ours to choose.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spec {
    pub kind: Option<Kind>,
    pub version: Option<String>,
    pub home: Option<PathBuf>,
    pub image: Option<String>,
    pub web_port: Option<u16>,
    /// `HOST:PORT`.
    pub cluster: Option<String>,
}

impl Spec {
    pub fn version(&self) -> &str {
        self.version.as_deref().unwrap_or(DEFAULT_VERSION)
    }

    /// The engine that the options name or imply.
    pub fn named_kind(&self) -> Option<Kind> {
        if self.kind.is_some() {
            self.kind
        } else if self.has_docker_options() {
            Some(Kind::Docker)
        } else if self.home.is_some() {
            Some(Kind::SqlClient)
        } else if self.cluster.is_some() {
            Some(Kind::Embedded)
        } else {
            None
        }
    }

    fn has_docker_options(&self) -> bool {
        self.image.is_some() || self.web_port.is_some()
    }

    /// The distribution that the sql-client engine runs.
    pub(crate) fn distribution(&self) -> Option<PathBuf> {
        let from_environment = std::env::var_os("FLINK_HOME").map(PathBuf::from);
        self.home.clone().or(from_environment)
    }

    /// Refuses options that do not go together.
    pub fn check(&self) -> Result<(), Finding> {
        let refuse = |problem: &str| Err(Finding::bad_input(Code::Usage, problem));

        match self.named_kind() {
            Some(Kind::Embedded | Kind::SqlClient) if self.has_docker_options() => {
                refuse("--image and --web-port go with --engine docker")
            }
            Some(Kind::Embedded | Kind::Docker) if self.home.is_some() => {
                refuse("--flink-home goes with --engine sql-client")
            }
            Some(Kind::Docker) if self.cluster.is_some() => {
                refuse("--engine docker starts a cluster of its own, so it takes no --cluster")
            }
            Some(Kind::SqlClient) if self.distribution().is_none() => {
                refuse("--engine sql-client needs --flink-home")
            }
            None | Some(Kind::Embedded) if !versions().contains(&self.version()) => {
                refuse(&format!(
                    "the embedded engine has Flink {}; for another, use --flink-home or --engine docker",
                    versions().join(", ")
                ))
            }
            _ => Ok(()),
        }
    }

    /// As [`Spec::check`], for an engine that is to stay up.
    pub fn check_warm(&self) -> Result<(), Finding> {
        self.check()?;

        if self.cluster.is_some() || self.named_kind() == Some(Kind::SqlClient) {
            let problem = "only the embedded engine and Docker can be kept warm";
            return Err(Finding::bad_input(Code::Usage, problem));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_implies_its_engine_and_refuses_another() {
        let image = Spec {
            image: Some("flink".into()),
            ..Spec::default()
        };
        let embedded = Spec {
            kind: Some(Kind::Embedded),
            ..image.clone()
        };

        assert_eq!(image.named_kind(), Some(Kind::Docker));
        assert_eq!(image.check_warm(), Ok(()));
        assert_eq!(
            embedded.check().unwrap_err().message,
            "--image and --web-port go with --engine docker"
        );
    }

    #[test]
    fn only_the_embedded_engine_needs_a_pinned_version() {
        let unpinned = Spec {
            version: Some("2.0.0".into()),
            ..Spec::default()
        };
        let docker = Spec {
            kind: Some(Kind::Docker),
            ..unpinned.clone()
        };

        assert!(unpinned.check().is_err());
        assert_eq!(docker.check(), Ok(()));
    }
}
