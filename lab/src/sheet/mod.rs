//! Tables as people and spreadsheets save them: read in any spelling, and written in one.

mod dates;
mod habit;
mod header;
mod names;
mod numbers;
mod record;
mod records;
mod table;
mod text;
mod write;

pub use dates::{DateOrder, Moment, read_moment, read_time};
pub use habit::{Habit, Reading};
pub use names::{find_name, is_same_name};
pub use numbers::{DecimalMark, read_number};
pub(crate) use numbers::{plain_digits, with_mark};
pub use record::Record;
pub use table::Sheet;
pub use text::open_text;
pub(crate) use text::read_head;
pub use write::{Cell, CsvWriter, csv_text, unguard, write_cell, write_quoted_cell};
