#![no_main]

use common::source::SourceFile;
use sql::{Variables, parse_script};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut variables = Variables::new([("X".into(), "1 + 'a'".into())].into());
    if let Err(finding) = parse_script(&SourceFile::new("q.sql", text), &mut variables) {
        verifier::render::terminal::finding(&finding);
    }
});
