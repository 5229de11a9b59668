#![no_main]

use std::path::Path;

use common::source::SourceFile;
use lab::fixture::Fixtures;
use lab::program::{Feed, Program};
use lab::project::Step;
use oracle::{Conditions, Evaluation};
use verifier::{Case, Prediction};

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
            print_all(prediction);
        }
        for finding in &verifier::check(&case).findings {
            verifier::render::terminal::finding(finding);
        }
    });
});

fn print_all(prediction: &Prediction) {
    if let Some(query) = &prediction.query {
        query.outline();
        query.logical_plan();
        query.physical_plan();
    }

    let Ok((query, answer)) = prediction.known() else {
        return;
    };
    for row in answer.outcomes[0].any_resolution().take(20) {
        for (value, field) in row.iter().zip(query.fields()) {
            value.print(&field.data_type);
        }
    }
}
