//! Finds the tables and errors in a transcript, whether sql-client's or our own.

use super::format::{Mode, Op, PREDICTED};
use super::width::char_width;

/// What one statement printed.
#[derive(Debug, Clone, PartialEq)]
pub enum Entry<'a> {
    Table(Table<'a>),
    /// Flink reported an error.
    Error {
        line: u64,
        reason: String,
    },
    /// The mark of `expect`: the tables after it are not Flink's.
    Predicted {
        line: u64,
    },
    /// A table that was cut short or altered.
    Damaged {
        line: u64,
        problem: String,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Table<'a> {
    pub line: u64,
    pub mode: Mode,
    /// Empty for `Empty set`, which names no columns.
    pub names: Vec<&'a str>,
    /// The room for each column's text.
    pub widths: Vec<usize>,
    pub rows: Vec<Row<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Row<'a> {
    pub line: u64,
    pub op: Op,
    /// From the `|` before the first value to the one after the last.
    text: &'a str,
}

impl<'a> Table<'a> {
    /// Replaces `cells` with the row's values, without their padding.
    pub fn split(&self, row: &Row<'a>, cells: &mut Vec<&'a str>) {
        cut_row(row.text, &self.widths, cells);
    }
}

pub fn read_transcript(text: &str) -> Vec<Entry<'_>> {
    let mut reader = Reader {
        rest: text,
        line: 0,
    };
    let mut entries = Vec::new();
    while let Some(line) = reader.next_line() {
        let line = without_colours(line);
        if let Some(widths) = border_at_end(&line)
            && !line.contains("-- +")
            && (reader.rest.starts_with('|') || reader.rest.trim().is_empty())
        {
            entries.extend(reader.table(widths));
        } else if let Some(message) = error_in(&line) {
            entries.push(reader.error(message));
        } else if line.trim_end() == PREDICTED {
            entries.push(Entry::Predicted { line: reader.line });
        } else if is_empty_set(&line) {
            entries.push(Entry::Table(Table {
                line: reader.line,
                mode: Mode::Batch,
                names: Vec::new(),
                widths: Vec::new(),
                rows: Vec::new(),
            }));
        } else if line.starts_with("| ") || trailer(&line).is_some() {
            let problem = "this line stands outside any table".to_owned();
            entries.push(Entry::Damaged {
                line: reader.line,
                problem,
            });
        }
    }
    entries
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    rest: &'a str,
    /// The number of the line that was read last.
    line: u64,
}

impl<'a> Reader<'a> {
    fn next_line(&mut self) -> Option<&'a str> {
        if self.rest.is_empty() {
            return None;
        }
        let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
        self.rest = rest;
        self.line += 1;
        Some(line.trim_end_matches('\r'))
    }

    fn skip_border(&mut self) -> bool {
        let mut ahead = *self;
        let is_border = self.rest.starts_with('+')
            && ahead
                .next_line()
                .is_some_and(|line| border_at_end(line).is_some());
        if is_border {
            *self = ahead;
        }
        is_border
    }

    /// Reads one row, which spans several lines if a value holds a line break.
    fn row(&mut self, widths: &[usize], cells: &mut Vec<&'a str>) -> Option<&'a str> {
        let text = &self.rest[..cut_row(self.rest, widths, cells)?];
        self.line += memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64;
        self.rest = &self.rest[text.len()..];
        self.next_line();
        Some(text)
    }

    /// None if the table ends in an error, which is then read as an entry of its own.
    fn table(&mut self, widths: Vec<usize>) -> Option<Entry<'a>> {
        let read = self.table_body(widths);
        let Err(problem) = read else {
            return read.ok().map(Entry::Table);
        };

        let line = self.line + 1;
        while self.rest.starts_with(['|', '+']) {
            self.next_line();
        }

        let mut ahead = *self;
        let next = ahead.next_line().map(without_colours).unwrap_or_default();
        if trailer(&next).is_some() {
            *self = ahead;
        }
        error_in(&next)
            .is_none()
            .then_some(Entry::Damaged { line, problem })
    }

    fn table_body(&mut self, mut widths: Vec<usize>) -> Result<Table<'a>, String> {
        const TRUNCATED: &str = "the table is cut short: it has no line that counts its rows";

        let line = self.line;
        let mut names = Vec::new();
        if self.row(&widths, &mut names).is_none() || !self.skip_border() {
            return Err("the table's header is cut short or altered".to_owned());
        }

        let mut rows = Vec::new();
        let mut cells = Vec::new();
        while self.rest.starts_with('|') {
            let line = self.line + 1;
            let Some(text) = self.row(&widths, &mut cells) else {
                return Err("this row is cut short, or does not fit the table's columns".to_owned());
            };
            rows.push(Row {
                line,
                op: Op::Insert,
                text,
            });
        }

        let is_closed = self.skip_border() || rows.is_empty();
        let mut ahead = *self;
        let counted = ahead
            .next_line()
            .and_then(|line| trailer(&without_colours(line)));
        let (Some((mode, count)), true) = (counted, is_closed) else {
            return Err(TRUNCATED.to_owned());
        };
        if count != rows.len() {
            return Err(format!(
                "the table holds {} rows, but says {count}",
                rows.len()
            ));
        }

        if mode == Mode::Streaming {
            if names.len() < 2 || names.remove(0) != "op" || widths.remove(0) != 2 {
                return Err("a streaming table must start with an `op` column".to_owned());
            }
            for row in &mut rows {
                let (op, text) = row
                    .text
                    .get(2..4)
                    .zip(row.text.get(5..))
                    .unwrap_or_default();
                let (Some(op), true) = (Op::from_symbol(op), text.starts_with('|')) else {
                    return Err(format!("line {} has no op such as +I", row.line));
                };
                row.op = op;
                row.text = text;
            }
        }

        *self = ahead;
        Ok(Table {
            line,
            mode,
            names,
            widths,
            rows,
        })
    }

    fn error(&mut self, message: &str) -> Entry<'a> {
        let line = self.line;
        let first = message.trim_start_matches("Could not execute SQL statement. Reason:");
        let mut reason = first.to_owned();
        let mut ahead = *self;
        while let Some(more) = ahead.next_line().map(without_colours)
            && !more.trim().is_empty()
            && !more.starts_with("Flink SQL>")
        {
            reason = reason + "\n" + &more;
            *self = ahead;
        }
        Entry::Error {
            line,
            reason: reason.trim().to_owned(),
        }
    }
}

/// Cuts the row that `text` starts with, and returns its length.
///
/// Values are not escaped and may hold `|`, so only their position is sure. A row whose columns
/// have lost their alignment, as in an editor, is split at each `|`.
fn cut_row<'a>(text: &'a str, widths: &[usize], cells: &mut Vec<&'a str>) -> Option<usize> {
    cut_by_position(text, widths, cells).or_else(|| {
        let line = text.lines().next()?.trim_end();
        cells.clear();
        let inside = line.strip_prefix('|')?.strip_suffix('|')?;
        cells.extend(inside.split('|').map(|cell| cell.trim_matches(' ')));
        (cells.len() == widths.len()).then_some(line.len())
    })
}

fn cut_by_position<'a>(text: &'a str, widths: &[usize], cells: &mut Vec<&'a str>) -> Option<usize> {
    cells.clear();
    let bytes = text.as_bytes();
    let is_ascii = bytes
        .get(..widths.iter().sum::<usize>() + 3 * widths.len())
        .is_some_and(<[u8]>::is_ascii);
    let mut at = 0;
    for &width in widths {
        let start = (bytes.get(at..at + 2)? == b"| ").then_some(at + 2)?;
        let end = start
            + if is_ascii {
                width
            } else {
                bytes_in_width(&text[start..], width)?
            };
        at = (*bytes.get(end)? == b' ').then_some(end + 1)?;
        cells.push(
            text.get(
                start
                    + bytes[start..end]
                        .iter()
                        .take_while(|byte| **byte == b' ')
                        .count()..end,
            )?,
        );
    }
    matches!(bytes[at..], [b'|'] | [b'|', b'\n' | b'\r', ..]).then_some(at + 1)
}

fn bytes_in_width(text: &str, width: usize) -> Option<usize> {
    let mut used = 0;
    text.char_indices().find_map(|(at, character)| {
        let is_full = used >= width;
        used += if character.is_ascii() {
            1
        } else {
            char_width(character)
        };
        is_full.then_some(at)
    })
}

/// The column widths of a border, which may follow the echo of a statement on its line.
fn border_at_end(line: &str) -> Option<Vec<usize>> {
    let border = &line[line.trim_end_matches(['+', '-']).len()..];
    let inside = border.strip_prefix('+')?.strip_suffix('+')?;
    inside
        .split('+')
        .map(|dashes| dashes.len().checked_sub(2))
        .collect()
}

fn trailer(line: &str) -> Option<(Mode, usize)> {
    let line = without_duration(line);
    let (mode, counted) = match line.strip_prefix("Received a total of ") {
        Some(counted) => (Mode::Streaming, counted),
        None => (Mode::Batch, line.strip_suffix(" in set")?),
    };
    let count = counted
        .strip_suffix(" rows")
        .or(counted.strip_suffix(" row"))?;
    Some((mode, count.parse().ok()?))
}

fn without_duration(line: &str) -> &str {
    let line = line.trim_end();
    line.strip_suffix(" seconds)")
        .and_then(|line| line.rsplit_once(" ("))
        .map_or(line, |l| l.0)
}

fn is_empty_set(line: &str) -> bool {
    without_duration(line)
        .strip_suffix("Empty set")
        .is_some_and(|echo| !is_inside_sql(echo))
}

fn error_in(line: &str) -> Option<&str> {
    line.match_indices("[ERROR]").find_map(|(at, marker)| {
        let message = line[at + marker.len()..].trim_start();
        (message.starts_with("Could not execute") || !is_inside_sql(&line[..at])).then_some(message)
    })
}

/// Whether what follows `echo` is still part of a string or a comment.
fn is_inside_sql(echo: &str) -> bool {
    let mut pieces = echo.split('\'');
    echo.matches('\'').count() % 2 == 1 || pieces.by_ref().step_by(2).any(|sql| sql.contains("--"))
}

/// sql-client colours its messages even in a file.
fn without_colours(line: &str) -> String {
    let mut pieces = line.split("\u{1b}[");
    let first = pieces.next().unwrap_or_default();
    let after_code = |piece: &str| {
        piece
            .find(char::is_alphabetic)
            .map_or(piece.len(), |at| at + 1)
    };
    let rest = pieces.map(|piece| piece.get(after_code(piece)..).unwrap_or_default());
    std::iter::once(first).chain(rest).collect()
}
