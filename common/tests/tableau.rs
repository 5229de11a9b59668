//! Seeded property tests of the tableau format, which join its writer and its reader.

use flink_lab_common::tableau::{Entry, Layout, Mode, Op, read_transcript};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn table() -> impl Strategy<Value = Vec<Vec<String>>> {
    const CELL: &str = "[a-c0-9|+' \n\t,;\"=é中😀-]{0,6}";

    let row = |width| prop::collection::vec(CELL, width);
    (1..4usize).prop_flat_map(move |width| prop::collection::vec(row(width), 1..5))
}

fn written(rows: &[Vec<String>], is_batch: bool) -> String {
    let mode = if is_batch {
        Mode::Batch
    } else {
        Mode::Streaming
    };
    let names = (0..rows[0].len()).map(|column| format!("c{column}"));
    let mut layout = Layout::new(mode, names.collect());
    for row in rows {
        layout.fit(row);
    }

    let mut out = Vec::new();
    layout.write_header(&mut out, rows.len() as u64).unwrap();
    for row in rows {
        layout.write_row(&mut out, Op::Insert, row).unwrap();
    }
    layout.write_trailer(&mut out, rows.len() as u64).unwrap();
    String::from_utf8(out).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_written_table_reads_back(rows in table(), is_batch: bool) {
        let text = written(&rows, is_batch);

        let [Entry::Table(table)] = &read_transcript(&text)[..] else { panic!("{text}") };

        prop_assert_eq!(table.rows.len(), rows.len());
        for (read, written) in table.rows.iter().zip(&rows) {
            let mut cells = Vec::new();
            table.split(read, &mut cells);
            let shown: Vec<_> = written.iter().map(|cell| cell.trim_start_matches(' ')).collect();
            prop_assert_eq!(cells, shown);
        }
    }

    #[test]
    fn a_cut_table_does_not(rows in table(), is_batch: bool, cut: prop::sample::Index) {
        let text = written(&rows, is_batch);

        let part = &text[..text.floor_char_boundary(cut.index(text.len() - 2))];

        prop_assert!(!read_transcript(part).iter().any(|entry| matches!(entry, Entry::Table(_))));
    }
}
