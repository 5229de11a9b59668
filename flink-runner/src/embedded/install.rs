//! Installs Flink's jars and our driver into the user's cache, once.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use zip::ZipArchive;

use super::java::Java;
use crate::engine::Context;
use crate::error::{Context as _, Error, Result};
use crate::process::{command, finish};
use crate::spec::{RELEASES, cache, versions};

const DRIVER: &str = include_str!("../../driver/Driver.java");
const PARTIAL: &str = ".partial-";

/// Jars that Flink would unpack from other jars at each start, and load in a way that no
/// class-data archive can speed up.
const NESTED: [(&str, &str); 2] = [
    ("flink-table-planner-loader", "flink-table-planner.jar"),
    ("flink-dist", "flink-rpc-akka.jar"),
];

#[derive(Debug, Clone)]
pub(super) struct Installation {
    pub java: Java,
    /// Holds the driver and the class-data archive, which are for one JDK.
    pub build: PathBuf,
    jars: PathBuf,
}

/// Held while a folder of the cache is being made. The system frees it if we are killed.
pub(super) struct Lock(#[expect(dead_code, reason = "closing the file unlocks it")] File);

/// Locks `folder`, and gives a scratch folder in it.
pub(super) async fn stage(folder: &Path, context: &Context) -> Result<(TempDir, Lock)> {
    let what = format!("write to the cache {}", folder.display());
    let lock = fs::create_dir_all(folder)
        .and_then(|()| File::create(folder.join(".lock")))
        .cannot(&what)
        .map_err(|error| error.help("FLINK_LAB_CACHE names another folder"))?;
    while let Err(refusal) = lock.try_lock() {
        if let fs::TryLockError::Error(error) = refusal {
            return Err(error).cannot(&what);
        }
        context
            .progress
            .update("waiting for another flink-lab to finish installing");
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    for left_over in fs::read_dir(folder)
        .cannot(&what)?
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(PARTIAL))
    {
        let _ = fs::remove_dir_all(left_over.path());
    }
    Ok((
        TempDir::with_prefix_in(PARTIAL, folder).cannot(&what)?,
        Lock(lock),
    ))
}

impl Installation {
    pub async fn ensure(version: &str, context: &Context) -> Result<Self> {
        let unknown = || {
            Error::new(format!("the embedded engine has no Flink {version}")).help(format!(
                "it has {}; for another, use --flink-home or --engine docker",
                versions().join(", ")
            ))
        };
        let (_, hash) = RELEASES
            .iter()
            .find(|release| release.0 == version)
            .ok_or_else(unknown)?;
        let folder = cache()?.join(format!("flink-{version}"));
        let jars = folder.join("lib");
        let java = match Java::find() {
            Ok(java) => java,
            Err(no_java) if jars.exists() => return Err(no_java),
            Err(no_java) => {
                let no_pip = python_with_pip()
                    .await
                    .err()
                    .map(|error| format!("; and {}", error.message));
                return Err(Error::new(no_java.message + &no_pip.unwrap_or_default()));
            }
        };

        let identity = xxhash_rust::xxh3::xxh3_64((java.identity() + DRIVER).as_bytes());
        let installation = Self {
            java,
            build: folder.join(format!("driver-{identity:016x}")),
            jars,
        };
        if installation.jars.exists() && installation.build.exists() {
            return Ok(installation);
        }
        let (scratch, _lock) = stage(&folder, context).await?;
        if !installation.jars.exists() {
            context.progress.announce(&format!(
                "Downloading Flink {version}, about 300 MB, into {}. This happens once.",
                folder.display()
            ));
            let package = download(version, hash, scratch.path(), context).await?;
            context.progress.update("unpacking Flink");
            let unpacked = scratch.path().join("lib");
            unpack(&package, &unpacked)
                .and_then(|()| fs::rename(&unpacked, &installation.jars))
                .cannot("unpack Flink")?;
        }
        if !installation.build.exists() {
            context.progress.update("compiling the driver");
            installation.compile(scratch.path()).await?;
        }
        Ok(installation)
    }

    fn flink_jars(&self) -> Result<Vec<PathBuf>> {
        let mut jars: Vec<PathBuf> = fs::read_dir(&self.jars)
            .cannot("read the cache")?
            .flatten()
            .map(|entry| entry.path())
            .collect();
        // As in Flink's own scripts, the others come before flink-dist.
        jars.sort_by_key(|jar| {
            (
                NESTED.iter().any(|nested| jar.ends_with(nested.1)),
                jar.to_string_lossy().contains("flink-dist"),
                jar.clone(),
            )
        });
        Ok(jars)
    }

    pub fn class_path(&self) -> Result<std::ffi::OsString> {
        std::env::join_paths(
            std::iter::once(self.build.join("driver.jar")).chain(self.flink_jars()?),
        )
        .cannot("use the cache's path")
    }

    async fn compile(&self, scratch: &Path) -> Result {
        let (source, classes, build) = (
            scratch.join("Driver.java"),
            scratch.join("classes"),
            scratch.join("build"),
        );
        fs::write(&source, DRIVER).cannot("write the driver")?;
        let mut javac = command(self.java.tool("javac"));
        javac
            .args(["-nowarn", "-proc:none", "-cp"])
            .arg(self.class_path()?)
            .arg("-d")
            .args([&classes, &source]);
        finish(&mut javac, "compile the driver")
            .await
            .map_err(|error| {
                error.help(format!(
                    "{} must be a JDK 11, 17 or 21",
                    self.java.home.display()
                ))
            })?;
        let pack = || {
            fs::create_dir(&build)?;
            let mut jar = zip::ZipWriter::new(File::create(build.join("driver.jar"))?);
            let options = zip::write::SimpleFileOptions::default();
            for class in fs::read_dir(&classes)?.flatten() {
                jar.start_file(class.file_name().to_string_lossy(), options)?;
                jar.write_all(&fs::read(class.path())?)?;
            }
            jar.start_file("META-INF/services/org.apache.flink.runtime.io.network.netty.InboundChannelHandlerFactory", options)?;
            jar.write_all(b"Driver$NoRest")?;
            jar.finish()?;
            fs::rename(&build, &self.build)
        };
        pack().cannot("pack the driver")
    }
}

async fn python_with_pip() -> Result<PathBuf> {
    match which::which("python3") {
        Ok(python)
            if finish(command(&python).args(["-c", "import pip"]), "")
                .await
                .is_ok() =>
        {
            Ok(python)
        }
        _ => Err(Error::new(
            "there is no pip, which downloads Flink: install it, as with `apt install python3-pip` or `brew install python`",
        )),
    }
}

async fn download(version: &str, hash: &str, scratch: &Path, context: &Context) -> Result<PathBuf> {
    let mut pip = command(python_with_pip().await?);
    // That setting guards a Python against installs, and this installs nothing.
    pip.env("PIP_REQUIRE_VIRTUALENV", "false")
        .env_remove("PIP_REQUIRE_VENV");

    let (wanted, packages, temporary) = (
        scratch.join("requirements.txt"),
        scratch.join("packages"),
        scratch.join("pip"),
    );
    fs::write(
        &wanted,
        format!("apache-flink-libraries=={version} --hash=sha256:{hash}\n"),
    )
    .and_then(|()| fs::create_dir(&temporary))
    .cannot("write to the cache")?;
    pip.args([
        "-m",
        "pip",
        "download",
        "--no-deps",
        "--no-cache-dir",
        "--no-input",
        "--disable-pip-version-check",
        "--require-hashes",
        "-r",
    ]);
    // `-m` would import a `pip.py` from the user's working folder.
    pip.arg(&wanted)
        .arg("-d")
        .arg(&packages)
        .env("TMPDIR", &temporary)
        .current_dir(scratch);
    let what = format!("download Flink {version} with pip");
    let watch = async {
        loop {
            let files = common::files::source_files(&temporary).unwrap_or_default();
            let bytes: u64 = files
                .iter()
                .flat_map(|file| common::files::regular_file_size(file))
                .sum();
            context
                .progress
                .update(&format!("downloading Flink: {} MB", bytes / 1_000_000));
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    };
    tokio::select! {
        downloaded = finish(&mut pip, &what) => downloaded?,
        () = watch => {}
    }
    common::files::source_files(&packages)
        .cannot(&what)?
        .pop()
        .ok_or_else(|| Error::new(format!("cannot {what}")))
}

fn unpack(package: &Path, folder: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    let keep = |path: &Path, content: &mut dyn Read| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // Without its binding, Flink logs nothing and starts sooner.
        if !path.parent().is_some_and(|parent| parent.ends_with("lib"))
            || !name.ends_with(".jar")
            || name.starts_with("log4j-slf4j")
        {
            return Ok(());
        }
        let jar = folder.join(&*name);
        io::copy(content, &mut File::create(&jar)?)?;
        if let Some((_, inner)) = NESTED.iter().find(|nested| name.starts_with(nested.0)) {
            io::copy(
                &mut ZipArchive::new(File::open(&jar)?)?.by_name(inner)?,
                &mut File::create(folder.join(inner))?,
            )?;
        }
        if name.starts_with(NESTED[0].0) {
            fs::remove_file(jar)
        } else {
            Ok(())
        }
    };
    if package.extension().is_some_and(|end| end == "gz") {
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(File::open(package)?));
        return archive.entries()?.try_for_each(|entry| {
            let mut entry = entry?;
            let path = entry.path()?.into_owned();
            keep(&path, &mut entry)
        });
    }
    let mut archive = ZipArchive::new(File::open(package)?)?;
    (0..archive.len()).try_for_each(|index| {
        let mut entry = archive.by_index(index)?;
        keep(&entry.enclosed_name().unwrap_or_default(), &mut entry)
    })
}
