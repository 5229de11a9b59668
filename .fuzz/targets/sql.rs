#![no_main]

use std::path::Path;

use lab::fixture::Fixtures;
use lab::project::Step;
use lab::program::{Feed, Program};
use common::source::SourceFile;
use oracle::{Conditions, Evaluation};
use verifier::Case;

// Every table reads one small file of ours, whatever path the fuzzer writes.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("orders.csv");
    let step = Step {
        stand_ins: [(String::new(), Feed::Direct(data))].into(),
        ..Step::default()
    };
    let program = Program::compile(
        &step,
        SourceFile::new("q.sql", text),
        &mut Fixtures::default(),
    );
    let mut case = Case::new(step, program);
    oracle::on_workers(|| {
        verifier::predict([(&mut case, Conditions::lab(None))], &Evaluation::default());
        for prediction in &case.predictions {
            prediction
                .query
                .iter()
                .for_each(|query| drop(query.outline()));
            let Ok((query, answer)) = prediction.known() else {
                continue;
            };
            for row in answer.outcomes[0].any_resolution().take(20) {
                row.iter()
                    .zip(query.fields())
                    .for_each(|(value, field)| drop(value.print(&field.data_type)));
            }
        }
        verifier::check(&case)
            .findings
            .iter()
            .for_each(|finding| drop(verifier::render::terminal::finding(finding)));
    });
});
