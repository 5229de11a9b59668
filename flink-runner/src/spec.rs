//! Which Flink to run on.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

pub const DEFAULT_VERSION: &str = "2.3.0";

/// Each release that the embedded engine installs, with the SHA-256 of its `apache-flink-libraries`.
pub(crate) const RELEASES: [(&str, &str); 3] = [
    (
        "1.20.5",
        "e6aee62ea1a1fe7b32e28894ad079f3f1a50a372a4caac3df52405267f4228c8",
    ),
    (
        "2.2.1",
        "74dc5546fbd9add8fbcdf1222a237e09491f9b80296241aef8676ec56f8e686e",
    ),
    (
        "2.3.0",
        "38ece876553286b3a285cf344c2d2038f8a7ca10da5df54d5107250386d64151",
    ),
];

pub fn versions() -> [&'static str; 3] {
    RELEASES.map(|release| release.0)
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
        let docker = (self.image.is_some() || self.web_port.is_some()).then_some(Kind::Docker);
        self.kind
            .or(docker)
            .or(self.home.as_ref().map(|_| Kind::SqlClient))
            .or(self.cluster.as_ref().map(|_| Kind::Embedded))
    }
}

pub(crate) fn cache() -> Result<PathBuf> {
    let named = std::env::var_os("FLINK_LAB_CACHE")
        .filter(|path| !path.is_empty())
        .and_then(|path| std::path::absolute(path).ok());
    let folder = named.or_else(|| Some(dirs::cache_dir()?.join("flink-lab")));
    folder.ok_or_else(|| {
        Error::new("this user has no cache folder").help("name one in FLINK_LAB_CACHE")
    })
}
