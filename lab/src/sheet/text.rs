//! Opens a file of data as text.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use common::files;
use common::finding::Finding;

/// Opens text, which a byte-order mark may declare to be UTF-16.
pub fn open_text(path: &Path) -> Result<Box<dyn BufRead>, Finding> {
    files::refuse_binary(path)?;

    let file = files::regular_file_size(path).and_then(|_| File::open(path));
    let file = file.map_err(|error| Finding::unreadable(path, &error))?;

    let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file);
    Ok(Box::new(BufReader::with_capacity(1 << 16, text)))
}

/// Enough of a text's start to tell its layout.
pub(crate) fn read_head(path: &Path) -> Result<String, Finding> {
    let mut head = Vec::new();
    let read = open_text(path)?.take(1 << 16).read_to_end(&mut head);
    read.map_err(|error| Finding::unreadable(path, &error))?;
    Ok(String::from_utf8_lossy(&head).into_owned())
}
