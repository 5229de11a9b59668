//! A step's `.out` file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use common::files;
use common::finding::Finding;
use common::provenance::Provenance;
use common::sql::Variables;
use oracle::Conditions;

const MAX_BYTES: u64 = 8 << 30;

pub struct Saved {
    pub path: PathBuf,
    pub text: String,
    pub provenance: Option<Provenance>,
}

pub fn output_path(folder: &Path, step: &str) -> PathBuf {
    folder.join(format!("{step}.out"))
}

impl Saved {
    pub fn read(path: PathBuf) -> Result<Self, Finding> {
        if !path.exists() {
            return Err(Finding::error(
                "missing-output",
                format!("there is no {}", path.display()),
            )
            .help("`flink-lab run-all` writes it"));
        }
        let text = files::read_text(&path, MAX_BYTES)
            .map_err(|finding| Finding { is_bad_input: false, ..finding })?;
        Ok(Self { provenance: Provenance::parse(&text), path, text })
    }
}

/// What a transcript was made under. Without provenance, that is Flink's own defaults.
pub(crate) fn conditions(provenance: Option<Provenance>) -> Conditions {
    provenance.map_or_else(Conditions::default, |made| Conditions {
        defaults: made.settings,
        flink_version: Some(made.flink),
    })
}

/// Takes an earlier output away. One that a person saved is kept as a backup, and the note says so.
pub fn retire(path: &Path) -> Result<Option<Finding>, Finding> {
    match Provenance::of_file(path) {
        Some(_) => files::remove(path).map(|()| None),
        None => files::back_up(path),
    }
}

fn keep_if_handmade(path: &Path) -> Result<Option<Finding>, Finding> {
    if Provenance::of_file(path).is_some() { Ok(None) } else { files::back_up(path) }
}

/// Writes a transcript under its provenance. The note is as for [`retire`].
pub fn save(
    path: &Path,
    provenance: &Provenance,
    transcript: &mut impl io::Read,
    variables: &Variables,
) -> Result<Option<Finding>, Finding> {
    let backup = keep_if_handmade(path)?;
    files::write_atomically(path, |out| {
        provenance.write(out)?;
        match variables.has_secrets() {
            true => {
                common::tableau::write_redacted(out, &io::read_to_string(transcript)?, variables)
            }
            false => io::copy(transcript, out).and_then(|_| out.flush()),
        }
    })?;
    Ok(backup)
}
