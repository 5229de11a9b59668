//! Gets Flink's jars from the Python package that holds them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use common::files::{regular_file_size, source_files};
use tracing::info_span;
use zip::ZipArchive;

use crate::context::Context;
use crate::error::{Cannot, Error, Result};
use crate::host::process::{command, finish};
use crate::spec::Release;

/// A jar that Flink would unpack from another at each start, and load in a way that no class-data
/// archive can speed up.
struct NestedJar {
    /// How the other jar's name starts.
    outer: &'static str,
    name: &'static str,
    keeps_outer: bool,
}

const NESTED: [NestedJar; 2] = [
    NestedJar {
        outer: "flink-table-planner-loader",
        name: "flink-table-planner.jar",
        keeps_outer: false,
    },
    NestedJar {
        outer: "flink-dist",
        name: "flink-rpc-akka.jar",
        keeps_outer: true,
    },
];

pub(super) fn was_nested(jar: &Path) -> bool {
    NESTED.iter().any(|nested| jar.ends_with(nested.name))
}

pub(super) async fn python_with_pip() -> Result<PathBuf> {
    if let Ok(python) = which::which("python3") {
        let mut import = command(&python);
        if finish(import.args(["-c", "import pip"]), "").await.is_ok() {
            return Ok(python);
        }
    }

    Err(Error::new(
        "there is no pip, which downloads Flink: \
         install it, as with `apt install python3-pip` or `brew install python`",
    ))
}

/// Returns the package, which is in `scratch`.
pub(super) async fn download(
    release: &Release,
    scratch: &Path,
    context: &Context,
) -> Result<PathBuf> {
    let Release { version, sha256 } = release;
    let _phase = info_span!("downloading Flink", version);
    let mut pip = command(python_with_pip().await?);

    let wanted = scratch.join("requirements.txt");
    let packages = scratch.join("packages");
    let temporary = scratch.join("pip");
    let requirement = format!("apache-flink-libraries=={version} --hash=sha256:{sha256}\n");
    fs::write(&wanted, requirement).cannot("write to the cache")?;
    fs::create_dir(&temporary).cannot("write to the cache")?;

    pip.args(["-m", "pip", "download", "--no-deps", "--no-cache-dir"]);
    pip.args(["--no-input", "--disable-pip-version-check"]);
    pip.args(["--require-hashes", "-r"]).arg(&wanted);
    pip.arg("-d").arg(&packages).env("TMPDIR", &temporary);
    // That setting guards a Python against installs, and this installs nothing.
    pip.env("PIP_REQUIRE_VIRTUALENV", "false")
        .env_remove("PIP_REQUIRE_VENV");
    // `-m` would import a `pip.py` from the user's working folder.
    pip.current_dir(scratch);

    let what = format!("download Flink {version} with pip");
    tokio::select! {
        downloaded = finish(&mut pip, &what) => downloaded?,
        () = show_growth(&temporary, context) => {}
    }

    let package = source_files(&packages).cannot(&what)?.pop();
    package.ok_or_else(|| Error::new(format!("cannot {what}")))
}

async fn show_growth(folder: &Path, context: &Context) {
    loop {
        let files = source_files(folder).unwrap_or_default();
        let bytes: u64 = files.iter().flat_map(|file| regular_file_size(file)).sum();

        let message = format!("downloading Flink: {} MB", bytes / 1_000_000);
        context.progress.update(&message);
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

/// Puts the jars of a wheel or a source archive into the new `folder`.
pub(super) fn unpack(package: &Path, folder: &Path) -> io::Result<()> {
    let _phase = info_span!("unpacking Flink");
    fs::create_dir(folder)?;

    if package.extension().is_some_and(|end| end == "gz") {
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(File::open(package)?));
        for entry in archive.entries()? {
            let mut entry = entry?;
            let path = entry.path()?.into_owned();
            keep_jar(&path, &mut entry, folder)?;
        }
    } else {
        let mut archive = ZipArchive::new(File::open(package)?)?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            let path = entry.enclosed_name().unwrap_or_default();
            keep_jar(&path, &mut entry, folder)?;
        }
    }
    Ok(())
}

fn keep_jar(path: &Path, content: &mut dyn Read, folder: &Path) -> io::Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_in_lib = path.parent().is_some_and(|parent| parent.ends_with("lib"));
    // The driver brings a binding of its own, with which Flink starts sooner.
    let is_log_binding = name.starts_with("log4j-slf4j");
    if !is_in_lib || !name.ends_with(".jar") || is_log_binding {
        return Ok(());
    }

    let jar = folder.join(&*name);
    io::copy(content, &mut File::create(&jar)?)?;

    if let Some(nested) = NESTED.iter().find(|nested| name.starts_with(nested.outer)) {
        let mut outer = ZipArchive::new(File::open(&jar)?)?;
        let mut inner = File::create(folder.join(nested.name))?;
        io::copy(&mut outer.by_name(nested.name)?, &mut inner)?;
        if !nested.keeps_outer {
            fs::remove_file(jar)?;
        }
    }
    Ok(())
}
