//! A Flink distribution on this machine.

use std::path::{Path, PathBuf};

use crate::error::{Cannot, Error, Result};
use crate::spec::Spec;

/// The jars without which sql-client cannot run a lab, and where a distribution has them.
const NEEDED: [(&str, &str); 8] = [
    ("lib", "flink-table-api-java-uber"),
    ("lib", "flink-table-planner"),
    ("lib", "flink-table-runtime"),
    ("lib", "flink-connector-files"),
    ("lib", "flink-csv"),
    ("lib", "flink-json"),
    ("opt", "flink-sql-client"),
    ("opt", "flink-sql-gateway"),
];

pub(super) struct Distribution {
    pub home: PathBuf,
    pub version: String,
}

impl Distribution {
    /// The one that `spec` names, if it is complete and of the right version.
    pub fn open(spec: &Spec) -> Result<Self> {
        let home = spec.distribution().ok_or_else(|| {
            Error::new("the sql-client engine needs a Flink distribution")
                .help("name it with --flink-home")
        })?;
        let home = home
            .canonicalize()
            .cannot(format!("open {}", home.display()))?;

        let version = version_if_complete(&home).map_err(|lacking| {
            Error::new(format!(
                "{} is not a complete Flink: it lacks {lacking}",
                home.display()
            ))
            .help("Apache's own archive is complete; the embedded engine needs no --flink-home")
        })?;
        if let Some(wanted) = &spec.version
            && *wanted != version
        {
            let message = format!("{} holds Flink {version}, and not {wanted}", home.display());
            return Err(Error::new(message));
        }
        Ok(Self { home, version })
    }
}

/// The error is a file that is missing.
fn version_if_complete(home: &Path) -> Result<String, String> {
    let mut jars = Vec::new();
    for folder in ["lib", "opt"] {
        let entries = std::fs::read_dir(home.join(folder))
            .into_iter()
            .flatten()
            .flatten();
        jars.extend(entries.map(|entry| entry.file_name().to_string_lossy().into_owned()));
    }

    let version = jars
        .iter()
        .find_map(|jar| jar.strip_prefix("flink-dist-")?.strip_suffix(".jar"))
        .ok_or("lib/flink-dist-VERSION.jar")?;

    for (folder, name) in NEEDED {
        if !jars.iter().any(|jar| jar.starts_with(name)) {
            return Err(format!("{folder}/{name}-{version}.jar"));
        }
    }
    if !home.join("bin/sql-client.sh").is_file() {
        return Err("bin/sql-client.sh".into());
    }
    Ok(version.to_owned())
}
