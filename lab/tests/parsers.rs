//! Seeded property tests of the readers.

use common::source::SourceFile;
use common::tableau::{Entry, Layout, Mode, Op, read_transcript};
use flink_lab_lab::sheet::{self, Record, Sheet};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sql::{DataType, Field, Variables, parse_script, render, split_statements, tokenize};

const CELL: &str = "[a-c0-9|+' \n\t,;\"=é中😀-]{0,6}";
const SQL: &str = r"(SELECT|CREATE TABLE t|WITH|INSERT INTO|SET|ROW<|INT|a|é\$\{|`b;`|'c;''d'|-- e;\n|/\* f; \*/|[;(),=<>. \n\t]|\$\{X\}|1\.5){0,25}";

fn table() -> impl Strategy<Value = Vec<Vec<String>>> {
    (1..4usize)
        .prop_flat_map(|width| prop::collection::vec(prop::collection::vec(CELL, width), 1..5))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_written_table_reads_back_and_a_cut_one_does_not(rows in table(), is_batch: bool, cut: prop::sample::Index) {
        let names = (0..rows[0].len()).map(|column| format!("c{column}")).collect();
        let (mut layout, mut out) = (Layout::new(if is_batch { Mode::Batch } else { Mode::Streaming }, names), Vec::new());
        rows.iter().for_each(|row| layout.fit(row));
        layout.write_header(&mut out, rows.len() as u64)?;
        rows.iter().try_for_each(|row| layout.write_row(&mut out, Op::Insert, row))?;
        layout.write_trailer(&mut out, rows.len() as u64)?;
        let text = String::from_utf8(out)?;
        let [Entry::Table(table)] = &read_transcript(&text)[..] else { panic!("{text}") };
        prop_assert_eq!(table.rows.len(), rows.len());
        for (read, written) in table.rows.iter().zip(&rows) {
            let mut cells = Vec::new();
            table.split(read, &mut cells);
            prop_assert_eq!(cells, written.iter().map(|cell| cell.trim_start_matches(' ')).collect::<Vec<_>>());
        }
        let part = &text[..text.floor_char_boundary(cut.index(text.len() - 2))];
        prop_assert!(!read_transcript(part).iter().any(|entry| matches!(entry, Entry::Table(_))));
    }

    #[test]
    fn a_written_sheet_reads_back(rows in table()) {
        let names = &["c0", "c1", "c2"][..rows[0].len()];
        let line = |row: &Vec<String>| row.iter().map(|cell| sheet::write_cell(cell)).collect::<Vec<_>>().join(",") + "\n";
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, names.join(",") + "\n" + &rows.iter().map(line).collect::<String>())?;
        let fields: Vec<_> = names.iter().map(|name| Field::new(*name, DataType::STRING)).collect();
        let (mut sheet, mut record, mut read) = (Sheet::open(file.path(), &fields, None).unwrap(), Record::default(), Vec::new());
        while sheet.next(&mut record).unwrap() {
            read.push(record.texts().map(|text| sheet::unguard(text).to_owned()).collect::<Vec<_>>());
        }
        prop_assert_eq!(read, rows);
    }

    #[test]
    fn a_script_keeps_its_tokens_through_splitting_and_rendering(sql in SQL) {
        let file = SourceFile::new("q.sql", sql);
        let _ = parse_script(&file, &mut Variables::default());
        let Ok(tokens) = tokenize(&file) else { return Ok(()) };
        for statement in split_statements(&tokens).unwrap_or_default() {
            let again = tokenize(&SourceFile::new("", render(statement))).unwrap();
            prop_assert!(again.iter().map(|token| &token.text).eq(statement.iter().map(|token| &token.text)));
        }
    }
}
