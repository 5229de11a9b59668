//! The user's JDK, and how to start it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Error, Result};

/// What Flink's own `config.yaml` passes on Java 17.
pub(crate) fn module_flags() -> impl Iterator<Item = String> {
    const EXPORTS: &str = "java.rmi/sun.rmi.registry java.security.jgss/sun.security.krb5";
    const OPENS: &str = "java.lang java.net java.io java.nio sun.nio.ch \
        java.lang.reflect java.text java.time java.util java.util.concurrent \
        java.util.concurrent.atomic java.util.concurrent.locks";

    let exports = EXPORTS
        .split(' ')
        .map(|package| format!("--add-exports={package}=ALL-UNNAMED"));
    exports.chain(
        OPENS
            .split(' ')
            .map(|package| format!("--add-opens=java.base/{package}=ALL-UNNAMED")),
    )
}

/// A small lab is over before optimised code or a parallel collector would pay.
pub(crate) fn speed_flags(is_large: bool) -> &'static [&'static str] {
    if is_large {
        &[
            "-XX:+UseParallelGC",
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:-BytecodeVerificationRemote",
            "-XX:-UsePerfData",
        ]
    } else {
        &[
            "-XX:+UseSerialGC",
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:-BytecodeVerificationRemote",
            "-XX:-UsePerfData",
            "-XX:TieredStopAtLevel=1",
            // The flag above shrinks the code cache, which a warm JVM would then fill.
            "-XX:ReservedCodeCacheSize=256m",
        ]
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Java {
    pub home: PathBuf,
}

impl Java {
    pub fn find() -> Result<Self> {
        let named = std::env::var_os("JAVA_HOME").map(|home| PathBuf::from(home).join("bin/javac"));
        let mut candidates = named.into_iter().chain(which::which("javac"));

        let home = candidates.find_map(|javac| home_of(&javac));
        let home = home.ok_or_else(|| {
            Error::new(
                "there is no JDK: install Java 17, \
                 as with `apt install default-jdk-headless` or `brew install openjdk@17`",
            )
        })?;
        Ok(Self { home })
    }

    pub fn tool(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(name)
    }

    /// Changes when the JDK is replaced, which outdates the driver and the class-data archive.
    pub fn identity(&self) -> String {
        let release = std::fs::read_to_string(self.home.join("release")).unwrap_or_default();
        let changed = self
            .tool("java")
            .metadata()
            .and_then(|file| file.modified())
            .ok();
        format!("{} {changed:?} {release}", self.home.display())
    }
}

/// The JDK behind a `javac`, which may be a shim that picks one, or a stub that has none.
fn home_of(javac: &Path) -> Option<PathBuf> {
    let real = javac.canonicalize().ok()?;
    let home = real.parent()?.parent()?;
    if home.join("lib/modules").is_file() {
        return Some(home.to_owned());
    }

    // A shim may go by the name that it is called by, so it is not called by its real path.
    let mut ask = Command::new(javac);
    let answer = ask
        .args(["-J-XshowSettings:properties", "-version"])
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let settings = String::from_utf8_lossy(&answer.stderr);
    let home = settings
        .lines()
        .find_map(|line| line.trim().strip_prefix("java.home = "))?;
    Path::new(home).canonicalize().ok()
}
