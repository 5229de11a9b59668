//! `flink-lab expect`.

use std::io::{self, BufWriter, Write};

use clap::Args;
use common::secrets::Secrets;
use common::tableau::{Layout, Op, PREDICTED};
use lab::fixture::Fixtures;
use oracle::{Answer, Evaluation, Query, Value};
use rayon::prelude::*;
use verifier::render::terminal;

use crate::console;
use crate::exit::Exit;
use crate::failure::Outcome;
use crate::options::{ScriptOptions, VersionOption};

#[derive(Args)]
pub struct Expect {
    #[command(flatten)]
    script: ScriptOptions,
    #[command(flatten)]
    version: VersionOption,
}

impl Expect {
    pub fn run(&self) -> Outcome {
        let mut case = self.script.open(&mut Fixtures::default())?;
        verifier::predict(
            [(&mut case, self.version.conditions())],
            &Evaluation::default(),
        );
        let secrets = case.secrets();
        for (index, prediction) in case.predictions.iter().enumerate() {
            let (query, answer) = prediction
                .known()
                .map_err(|finding| finding.clone().redacted(&secrets))?;
            if index == 0 {
                console::print(&format!("{PREDICTED}\n"));
            }

            match write_table(query, answer, &secrets) {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                    return Err(
                        common::finding::Finding::unwritable("the table".as_ref(), &error).into(),
                    );
                }
                _ => answer.findings.iter().for_each(|finding| {
                    console::note(&terminal::finding(&finding.clone().redacted(&secrets)))
                }),
            }
        }
        Ok(Exit::Success)
    }
}

/// One right result. For a query that updates its rows, these are the final ones.
fn write_table(query: &Query, answer: &Answer, secrets: &Secrets) -> io::Result<()> {
    const CHUNK: usize = 1 << 16;
    let outcome = &answer.outcomes[0];
    let tied: Vec<&[Value]> = outcome
        .ties
        .iter()
        .flat_map(oracle::Tie::any_resolution)
        .collect();
    let row = |index: usize| {
        index
            .checked_sub(outcome.rows.len())
            .map_or_else(|| outcome.rows.row(index), |index| tied[index].to_vec())
    };
    let mut order: Vec<usize> = (0..outcome.rows.len() + tied.len()).collect();
    if query.is_ordered() {
        order.par_sort_by(|a, b| query.compare(&row(*a), &row(*b)));
    }
    let hide = |text: String| {
        if secrets.is_empty() {
            text
        } else {
            secrets.hide(&text).into_owned()
        }
    };
    let cells = |index: &usize| {
        row(*index)
            .into_iter()
            .zip(query.fields())
            .map(|(value, field)| hide(value.print(&field.data_type)))
    };
    let empty = Layout::new(
        query.mode(),
        query
            .fields()
            .iter()
            .map(|field| hide(field.name.clone()))
            .collect(),
    );
    let fit = |mut layout: Layout, index| {
        layout.fit(cells(index));
        layout
    };
    let layout = order
        .par_iter()
        .fold(|| empty.clone(), fit)
        .reduce(|| empty.clone(), Layout::widest);
    let mut out = BufWriter::new(io::stdout().lock());
    layout.write_header(&mut out, order.len() as u64)?;
    for chunk in order.chunks(CHUNK) {
        let write = |mut text: Vec<u8>, index| {
            layout
                .write_row(&mut text, Op::Insert, cells(index))
                .map(|()| text)
        };
        let texts: io::Result<Vec<_>> = chunk.par_iter().try_fold(Vec::new, write).collect();
        texts?.iter().try_for_each(|text| out.write_all(text))?;
    }
    layout.write_trailer(&mut out, order.len() as u64)?;
    out.flush()
}
