//! Reads a source in pieces, parsing on every core and delivering in order.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use common::finding::{Code, Finding};
use rayon::prelude::*;

use super::clock::Progress;
use super::{BadRow, Parsed, Source};
use crate::batch::Batch;
use crate::column::Column;
use crate::expr::Scalars;
use crate::origin::{Files, Origin};
use crate::problem::{Fault, Result, unsupported};

const MAX_RECORD_BYTES: usize = 16 << 20;
const FIXTURE_HELP: &str =
    "or name the file under [tables] in lab.toml, where it may be as a spreadsheet saves it";

/// A batch, and the watermarks after it.
pub(crate) struct Delivery {
    pub batch: Batch,
    pub sure: i64,
    pub possible: i64,
}

pub(crate) struct Scan<'a> {
    source: &'a Source,
    needed: Vec<bool>,
    files: &'a Files,
    piece_bytes: usize,
    waiting: VecDeque<(usize, PathBuf)>,
    open: Option<OpenFile>,
    progress: Progress,
}

struct OpenFile {
    file: File,
    path: PathBuf,
    number: usize,
    /// What has been read past the last line break.
    tail: Vec<u8>,
    /// The start of a record whose quotes hold a line break.
    unfinished: Vec<u8>,
    next_line: u64,
    is_at_start: bool,
}

struct Piece {
    bytes: Vec<u8>,
    is_last: bool,
}

impl OpenFile {
    fn next_piece(&mut self, size: usize) -> io::Result<Piece> {
        let mut bytes = std::mem::take(&mut self.tail);
        loop {
            let known = bytes.len();
            bytes.reserve(size);
            let is_last = (&mut self.file).take(size as u64).read_to_end(&mut bytes)? < size;
            if let Some(at) = memchr::memrchr(b'\n', &bytes[known..]).filter(|_| !is_last) {
                self.tail = bytes.split_off(known + at + 1);
            } else if bytes.len() > MAX_RECORD_BYTES {
                return Err(too_long());
            } else if !is_last {
                continue;
            }
            if std::mem::take(&mut self.is_at_start) && bytes.starts_with("\u{feff}".as_bytes()) {
                bytes.drain(..3);
            }
            return Ok(Piece { bytes, is_last });
        }
    }
}

fn too_long() -> io::Error {
    io::Error::other(format!(
        "a record is over {} MiB long, or a quote is never closed",
        MAX_RECORD_BYTES >> 20
    ))
}

impl<'a> Scan<'a> {
    /// `order` has the files to read, with their numbers in `files`.
    pub fn new(
        source: &'a Source,
        mut needed: Vec<bool>,
        order: Vec<(usize, PathBuf)>,
        files: &'a Files,
        piece_bytes: usize,
    ) -> Self {
        if let Some(clock) = &source.clock {
            let columns = clock
                .time
                .columns()
                .into_iter()
                .chain(clock.watermark.columns());
            columns.for_each(|index| needed[index] = true);
        }
        Self {
            source,
            needed,
            files,
            piece_bytes,
            waiting: order.into(),
            open: None,
            progress: Progress::default(),
        }
    }

    /// The next few batches. None after the last.
    pub fn next(&mut self) -> Result<Option<Vec<Delivery>>> {
        let Some(mut open) = self
            .open
            .take()
            .map(Ok)
            .or_else(|| self.open_next())
            .transpose()?
        else {
            return Ok(None);
        };
        let mut pieces: Vec<Piece> = Vec::new();
        while pieces.len() < 4 * rayon::current_num_threads().min(8)
            && pieces.last().is_none_or(|piece| !piece.is_last)
        {
            pieces.push(
                open.next_piece(self.piece_bytes)
                    .map_err(|error| Finding::unreadable(&open.path, &error))?,
            );
        }
        // Each piece is parsed as if it began a record, and again if that turns out to be wrong.
        let guesses: Vec<_> = pieces.par_iter().map(|piece| self.parse(piece)).collect();
        let mut deliveries = Vec::new();
        for (mut piece, mut parsed) in pieces.into_iter().zip(guesses) {
            if !open.unfinished.is_empty() {
                piece.bytes.splice(0..0, open.unfinished.drain(..));
                parsed = self.parse(&piece);
            }
            let (mut parsed, caused) = parsed.map_err(|bad| self.report(bad, &piece, &open))?;
            open.unfinished
                .extend_from_slice(&piece.bytes[parsed.consumed..]);
            if open.unfinished.len() > MAX_RECORD_BYTES {
                return Err(Finding::unreadable(&open.path, &too_long())
                    .at_line(&open.path, open.next_line));
            }
            let first = Origin::new(open.number, open.next_line);
            parsed.lines.iter_mut().for_each(|line| *line += first.0);
            open.next_line += parsed.line_breaks as u64;
            let mut batch = Batch::new(
                parsed.columns,
                parsed.lines.len(),
                Column::Ints(Arc::new(parsed.lines)),
            );
            if let Some((clock, caused)) = self.source.clock.as_ref().zip(caused) {
                self.progress.stamp(&mut batch, &caused, clock.interval);
            }
            deliveries.push(Delivery {
                batch,
                sure: self.progress.sure(),
                possible: self.progress.possible(),
            });
            if piece.is_last {
                return Ok(Some(deliveries));
            }
        }
        self.open = Some(open);
        Ok(Some(deliveries))
    }

    fn open_next(&mut self) -> Option<Result<OpenFile>> {
        let (number, path) = self.waiting.pop_front()?;
        let compressed = ["gz", "gzip", "deflate", "bz2", "xz", "zst"];
        if path
            .extension()
            .is_some_and(|end| compressed.iter().any(|known| end == *known))
        {
            return Some(Err(unsupported("a compressed file", &self.source.span)));
        }
        if let Err(finding) = common::files::refuse_binary(&path) {
            return Some(Err(finding));
        }

        let opened = File::open(&path).map_err(|error| Finding::unreadable(&path, &error));
        let (tail, unfinished) = (Vec::new(), Vec::new());
        Some(opened.map(|file| OpenFile {
            file,
            path,
            number,
            tail,
            unfinished,
            next_line: 1,
            is_at_start: true,
        }))
    }

    /// The rows, and the watermark that each causes.
    fn parse(&self, piece: &Piece) -> Result<(Parsed, Option<Column>), BadRow> {
        let text = std::str::from_utf8(&piece.bytes).map_err(|error| BadRow {
            at: error.valid_up_to()..error.valid_up_to(),
            fault: Fault::Fails("this line is not UTF-8 text".into()),
            help: Some("save the file as UTF-8".into()),
        })?;
        let parsed = self.source.parse(text, &self.needed, piece.is_last)?;
        let bad = |row: usize, fault: Fault, help: Option<&str>| {
            let start = text
                .split_inclusive('\n')
                .take(parsed.lines[row] as usize)
                .map(str::len)
                .sum();
            BadRow {
                at: start..start,
                fault,
                help: help.map(str::to_owned),
            }
        };
        let len = parsed.lines.len();
        let first_null = |column: &Column| match column {
            Column::Ints(_) => None,
            _ => (0..len).find(|row| column.get(*row).is_null()),
        };
        let mut required = (0..self.needed.len())
            .filter(|index| self.needed[*index] && !self.source.is_nullable[*index]);
        if let Some(row) = required.find_map(|index| first_null(&parsed.columns[index])) {
            return Err(bad(
                row,
                Fault::Unsure("a NULL in a column that is NOT NULL"),
                None,
            ));
        }
        let Some(clock) = &self.source.clock else {
            return Ok((parsed, None));
        };
        let evaluate = |batch: &Batch, scalars: &mut Scalars| {
            Ok::<_, Finding>((
                scalars.evaluate(&clock.time, batch)?,
                scalars.evaluate(&clock.watermark, batch)?,
            ))
        };
        let mut scalars = Scalars::new(clock.zone);
        let (time, caused) = evaluate(
            &Batch::new(parsed.columns.clone(), len, Column::NULL),
            &mut scalars,
        )
        .map_err(|finding| {
            // Only now is it worth knowing which row it was.
            let numbered = Batch::new(parsed.columns.clone(), len, Column::ints(0..len as i64));
            let row = evaluate(&numbered, &mut scalars)
                .err()
                .and(scalars.failed_at)
                .map_or(0, |row| row.0 as usize);
            match crate::cannot_judge(&finding) {
                true => bad(row, Fault::Unsure("the time of this row"), None),
                false => bad(
                    row,
                    Fault::Fails(finding.message.replace("the job fails: ", "")),
                    None,
                ),
            }
        })?;
        if let Some(row) = first_null(&time) {
            let fault = Fault::Fails("this row's event time is NULL".into());
            return Err(bad(
                row,
                fault,
                Some("give the row a time, or compute the time column with COALESCE"),
            ));
        }
        Ok((parsed, Some(caused)))
    }

    fn report(&self, bad: BadRow, piece: &Piece, open: &OpenFile) -> Finding {
        let bytes = &piece.bytes;
        let start = memchr::memrchr(b'\n', &bytes[..bad.at.start]).map_or(0, |at| at + 1);
        let end =
            memchr::memchr(b'\n', &bytes[bad.at.end..]).map_or(bytes.len(), |at| bad.at.end + at);
        let line = open.next_line + memchr::memchr_iter(b'\n', &bytes[..start]).count() as u64;
        let place = self.files.locate(Origin::new(open.number, line));
        let mut finding = match bad.fault {
            Fault::Fails(problem) => {
                Finding::bad_input(Code::BadData, format!("the job would fail: {problem}"))
            }
            unsure => unsure.at(&self.source.span),
        };
        finding.help = bad.help.map(|help| match self.source.fixture {
            Some(_) => help,
            None => format!("{help}, {FIXTURE_HELP}"),
        });
        match std::str::from_utf8(&bytes[start..end]) {
            Ok(text) if place.file == open.path && text.len() < 2000 => finding.at_excerpt(
                &place.file,
                line,
                text,
                bad.at.start - start..bad.at.end - start,
            ),
            _ => finding.at_line(&place.file, place.line),
        }
    }
}
