//! Reading text, and writing files so that nothing is ever half-written or lost.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::finding::{Code, Finding};
use crate::scratch::Scratch;
use crate::source::SourceFile;

/// Reads a script or a manifest.
pub fn read_source(path: &Path) -> Result<Arc<SourceFile>, Finding> {
    const MAX_BYTES: u64 = 16 << 20;

    Ok(SourceFile::new(path, read_text(path, MAX_BYTES)?))
}

/// Reads UTF-8 text without its byte-order mark.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String, Finding> {
    let unreadable = |error| Finding::unreadable(path, &error);
    if regular_file_size(path).map_err(unreadable)? > max_bytes {
        let message = format!(
            "{} is over the limit of {} MiB",
            path.display(),
            max_bytes >> 20
        );
        return Err(Finding::bad_input(Code::TooLarge, message));
    }

    let mut text = utf8(fs::read(path).map_err(unreadable)?, path)?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// The error names the line of `path` at which its `bytes` stop being text.
pub fn utf8(bytes: Vec<u8>, path: &Path) -> Result<String, Finding> {
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        Finding::not_utf8(path, memchr::memchr_iter(b'\n', valid).count() as u64 + 1)
    })
}

/// Refuses a file that is no text at all, such as a workbook, with advice that fits it.
pub fn refuse_binary(path: &Path) -> Result<(), Finding> {
    const SAVE_AS: &str = "save the sheet as CSV UTF-8, and name that file";
    const EXPORT: &str = "export its rows as CSV or JSON lines, and name that file";
    const KINDS: [(&[u8], &str, &str); 5] = [
        (
            b"PK\x03\x04",
            "a workbook, such as an .xlsx file, or a zip archive",
            SAVE_AS,
        ),
        (b"\xd0\xcf\x11\xe0", "an .xls workbook", SAVE_AS),
        (
            b"\x1f\x8b",
            "compressed with gzip",
            "unpack it, and name that file",
        ),
        (b"PAR1\x15", "a Parquet file", EXPORT),
        (b"Obj\x01", "an Avro file", EXPORT),
    ];

    let head = head(path, 8).unwrap_or_default();
    let Some((_, kind, help)) = KINDS.iter().find(|(start, ..)| head.starts_with(start)) else {
        return Ok(());
    };
    let message = format!("{} is not text: it is {kind}", path.display());
    Err(Finding::bad_input(Code::BadData, message)
        .at_line(path, 1)
        .help(*help))
}

/// Refuses pipes and devices, which could block for ever and cannot be read twice.
pub fn regular_file_size(path: &Path) -> io::Result<u64> {
    let metadata = fs::metadata(path)?;
    if metadata.is_file() {
        Ok(metadata.len())
    } else {
        Err(io::Error::other("not a regular file"))
    }
}

/// What a path that we write leads to.
#[derive(Debug, PartialEq, Eq)]
pub enum Destination {
    /// A plain file, or the place for a new one, at the end of any links.
    File(PathBuf),
    /// A pipe, a device or an open descriptor, which is written to and never replaced.
    Stream,
}

impl Destination {
    pub fn of(path: &Path) -> Self {
        const MAX_LINKS: usize = 40;

        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return Self::Stream;
        }

        let mut path = Path::new(".").join(path);
        for _ in 0..MAX_LINKS {
            let folder = resolve_folder(path.parent().unwrap_or(Path::new("/")));
            if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
                return Self::Stream;
            }

            match fs::read_link(&path) {
                Ok(target) => path = folder.join(target),
                Err(_) => return Self::File(folder.join(path.file_name().unwrap_or_default())),
            }
        }

        // The links form a loop, which opening the path will report.
        Self::Stream
    }
}

/// The real path of a folder, whose last parts need not exist yet.
fn resolve_folder(folder: &Path) -> PathBuf {
    if let Ok(real) = folder.canonicalize() {
        return real;
    }

    let Some(parent) = folder.parent() else {
        return folder.to_owned();
    };
    let mut real = resolve_folder(parent);
    match folder.file_name() {
        Some(name) => real.push(name),
        None => {
            real.pop();
        }
    }
    real.canonicalize().unwrap_or(real)
}

/// Writes beside the file that `path` leads to, then renames. A stream is written directly.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<(), Finding> {
    let fill = |file: &File| {
        let mut writer = BufWriter::new(file);
        write(&mut writer)?;
        writer.flush()
    };

    let written = match Destination::of(path) {
        Destination::File(target) => replace(&target, fill),
        Destination::Stream => File::options()
            .append(true)
            .open(path)
            .and_then(|file| fill(&file)),
    };
    written.map_err(|error| Finding::unwritable(path, &error))
}

fn replace(target: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let folder = target.parent().unwrap_or(Path::new("/"));
    fs::create_dir_all(folder)?;

    let (draft, file) = Scratch::file_in(folder)?;
    if let Ok(earlier) = fs::metadata(target) {
        file.set_permissions(earlier.permissions())?;
    }

    fill(&file)?;
    fs::rename(draft.path(), target)
}

pub fn write_text(path: &Path, text: &str) -> Result<(), Finding> {
    write_atomically(path, |out| out.write_all(text.as_bytes()))
}

/// Removes the plain file that `path` leads to, if there is one. A link stays, for the next write.
pub fn remove(path: &Path) -> Result<(), Finding> {
    match Destination::of(path) {
        Destination::File(target) if target.exists() => {
            fs::remove_file(target).map_err(|error| Finding::unwritable(path, &error))
        }
        _ => Ok(()),
    }
}

/// Moves the plain file that `path` leads to aside, as `NAME.bak`, `NAME.bak.2` and so on.
/// Returns a note that says so, if there was such a file.
pub fn back_up(path: &Path) -> Result<Option<Finding>, Finding> {
    let target = match Destination::of(path) {
        Destination::File(target) if target.exists() => target,
        _ => return Ok(None),
    };
    let beside = if path.is_symlink() { &target } else { path };

    let mut backup = beside.with_added_extension("bak");
    let mut number = 1;
    while backup.symlink_metadata().is_ok() {
        number += 1;
        backup = beside.with_added_extension(format!("bak.{number}"));
    }
    fs::rename(&target, &backup).map_err(|error| Finding::unwritable(&backup, &error))?;

    let message = format!(
        "the earlier {} is kept as {}",
        path.display(),
        backup.display()
    );
    Ok(Some(Finding::note(Code::Backup, message)))
}

/// Refuses a path that holds anything, so that nothing there is written over.
pub fn require_empty_folder(path: &Path) -> Result<(), Finding> {
    let is_empty = path
        .read_dir()
        .is_ok_and(|mut entries| entries.next().is_none());
    if is_empty || !path.exists() {
        return Ok(());
    }

    let message = format!("{} is not an empty folder", path.display());
    Err(Finding::bad_input(Code::Usage, message))
}

/// The first bytes of a plain file. None of a pipe or device, which must not be read from.
pub fn head(path: &Path, bytes: u64) -> io::Result<Vec<u8>> {
    regular_file_size(path)?;

    let mut head = Vec::new();
    File::open(path)?.take(bytes).read_to_end(&mut head)?;
    Ok(head)
}

/// The files that Flink's filesystem connector reads at `path`, sorted by name.
pub fn source_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !fs::metadata(path)?.is_dir() {
        return regular_file_size(path).map(|_| vec![path.to_owned()]);
    }

    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let is_hidden = entry.file_name().to_string_lossy().starts_with(['.', '_']);
        if !is_hidden {
            files.extend(source_files(&entry.path())?);
        }
    }

    files.sort();
    Ok(files)
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_write_goes_through_links_and_keeps_the_permissions() {
        let folder = Scratch::private_folder().unwrap();
        let [target, near, far] = ["target", "near", "far"].map(|name| folder.path().join(name));
        symlink("target", &near).unwrap();
        symlink(&near, &far).unwrap();

        write_text(&far, "first").unwrap();
        fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
        write_text(&far, "second").unwrap();

        assert!(near.is_symlink() && far.is_symlink());
        assert_eq!(fs::read_to_string(&target).unwrap(), "second");
        assert_eq!(
            target.metadata().unwrap().permissions().mode() & 0o777,
            0o600
        );
    }

    #[test]
    fn a_backup_and_a_removal_leave_the_link() {
        let folder = Scratch::private_folder().unwrap();
        let link = folder.path().join("link");
        symlink("target.json", &link).unwrap();

        write_text(&link, "first").unwrap();
        back_up(&link).unwrap();
        write_text(&link, "second").unwrap();
        remove(&link).unwrap();

        assert!(link.is_symlink() && !link.exists());
        assert_eq!(
            fs::read_to_string(folder.path().join("target.json.bak")).unwrap(),
            "first"
        );
    }

    #[test]
    fn a_file_behind_an_open_descriptor_is_added_to() {
        let folder = Scratch::private_folder().unwrap();
        let log = folder.path().join("log");
        fs::write(&log, "before, ").unwrap();
        let open = File::options().append(true).open(&log).unwrap();

        write_text(format!("/dev/fd/{}", open.as_raw_fd()).as_ref(), "after").unwrap();

        assert_eq!(fs::read_to_string(&log).unwrap(), "before, after");
    }

    #[test]
    fn a_failed_write_leaves_the_earlier_file_and_no_other() {
        let folder = Scratch::private_folder().unwrap();
        let path = folder.path().join("kept");
        write_text(&path, "whole").unwrap();

        let broken = write_atomically(&path, |_| Err(io::Error::other("the disk is full")));

        assert_eq!(broken.unwrap_err().code, Code::Unwritable);
        assert_eq!(fs::read_to_string(&path).unwrap(), "whole");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn text_loses_its_byte_order_mark_and_bad_bytes_are_named_at_their_line() {
        let folder = Scratch::private_folder().unwrap();
        let path = folder.path().join("text");

        fs::write(&path, "\u{feff}a").unwrap();
        assert_eq!(read_text(&path, 4).unwrap(), "a");
        assert_eq!(read_text(&path, 3).unwrap_err().code, Code::TooLarge);

        fs::write(&path, b"a\n\xff").unwrap();
        assert_eq!(read_text(&path, 4).unwrap_err().location.unwrap().line, 2);
    }

    #[test]
    fn a_folder_is_read_in_order_without_its_hidden_files() {
        let folder = Scratch::private_folder().unwrap();
        for name in ["b", "a/1", "_SUCCESS", ".staging/2"] {
            write_text(&folder.path().join(name), "").unwrap();
        }

        let files = source_files(folder.path()).unwrap();

        assert_eq!(files, ["a/1", "b"].map(|name| folder.path().join(name)));
    }

    #[test]
    fn a_detour_through_a_missing_folder_leads_to_the_same_file() {
        let folder = Scratch::private_folder().unwrap();
        let detour = folder.path().join("missing/../data.csv");

        assert_eq!(
            Destination::of(&detour),
            Destination::of(&folder.path().join("data.csv"))
        );
    }
}
