//! Evaluates queries together, so that they share their scans, and lists each one's outcomes.

use std::path::{Path, PathBuf};

use common::finding::Finding;
use itertools::Itertools;
use rayon::prelude::*;

use super::choices::{Choices, Question};
use super::compile::{Compiler, Demand};
use super::rows::{MAX_MADE_ROWS, too_many_rows};
use super::{Event, Operator, Output, Run, notes, ties};
use crate::answer::{Answer, Outcome};
use crate::conditions::Config;
use crate::expr::Scalars;
use crate::origin::Files;
use crate::plan::{Node, Plan};
use crate::problem::{Fault, Result, not_determined};
use crate::query::Query;
use crate::source::{Scan, Source};
use crate::trace::{Observer, Sources, Trace, Watch};
use crate::value::Value;

/// The most ways through one query that are tried, and the bytes that they may read together.
const MAX_RUNS: u64 = 2048;
const RERUN_BYTES: u64 = 64 << 20;

/// How to evaluate. No answer depends on it.
#[derive(Debug, Clone)]
pub struct Evaluation {
    pub watch: Watch,
    /// The size of the pieces in which files are read.
    pub piece_bytes: usize,
}

impl Default for Evaluation {
    fn default() -> Self {
        Self {
            watch: Watch::default(),
            piece_bytes: 256 << 10,
        }
    }
}

/// One answer for each query, or why there is none.
pub fn evaluate<'q>(queries: &[&'q Query], evaluation: &Evaluation) -> Vec<Result<Answer>> {
    crate::on_workers(|| {
        let mut files = Files::default();
        let listings: Vec<_> = queries
            .iter()
            .map(|query| list_files(&query.plan, &mut files))
            .collect();
        let listed = listings.iter().flatten().flatten().cloned().collect();
        let evaluator = Evaluator {
            files: &files,
            listed,
            evaluation,
        };
        let start = |(query, listing): (&'q Query, &Result<_>)| {
            query.refusal().map_or(Ok(()), Err)?;
            listing.as_ref().map_err(Finding::clone)?;
            Ok((&*query.plan, &query.config, Choices::default()))
        };
        let starts = queries.iter().copied().zip(&listings).map(start);
        let firsts = evaluator.together(starts.collect());
        firsts
            .into_par_iter()
            .zip(queries)
            .map(|(first, query)| evaluator.explore(first?, query))
            .collect()
    })
}

/// A source's path, its files with their numbers, and their size.
type Listing = (PathBuf, Vec<(usize, PathBuf)>, u64);

fn list_files(plan: &Plan, files: &mut Files) -> Result<Vec<Listing>> {
    let mut listings = Vec::new();
    for plan in plan.all_operators() {
        let Node::Scan(source) = &plan.node else {
            continue;
        };
        let unreadable = |error| Finding::unreadable(&source.path, &error).at(&source.span);
        let paths = common::files::source_files(&source.path).map_err(unreadable)?;
        let bytes = paths
            .iter()
            .flat_map(|path| common::files::regular_file_size(path))
            .sum();
        let numbered = paths
            .into_iter()
            .map(|path| (files.number(path.clone(), source.fixture.clone()), path));
        listings.push((source.path.clone(), numbered.collect(), bytes));
    }
    Ok(listings)
}

struct Evaluator<'a> {
    files: &'a Files,
    listed: Vec<Listing>,
    evaluation: &'a Evaluation,
}

/// One way through one query.
struct Pass<'a> {
    plan: &'a Plan,
    run: Run<'a>,
    root: Box<dyn Operator>,
    /// The scans that it reads, each with the order of its files.
    reads: Vec<(usize, Vec<(usize, PathBuf)>)>,
    output: Output,
}

impl Pass<'_> {
    fn step(&mut self, event: &Event) -> Result<()> {
        let Self {
            root, run, output, ..
        } = self;
        let stepped = root.step(event, run, &mut |batch, run| {
            output.rows.extend(&batch.columns, batch.len);
            if run.observer.watch.lineage {
                output.origins.extend(&batch.origins, batch.len);
            }
            Ok(())
        });
        stepped.map(drop).map_err(|mut finding| {
            if let Some(origin) = run.scalars.failed_at {
                finding.message += &format!(" ({})", run.files.locate(origin));
            }
            finding
        })
    }

    fn outcome(&mut self) -> Result<Outcome> {
        let ties = ties::finish(self.plan, &mut self.output, &mut self.run)?;
        Ok(Outcome::new(std::mem::take(&mut self.output.rows), ties))
    }
}

type Start<'a> = (&'a Plan, &'a Config, Choices);

impl<'a> Evaluator<'a> {
    fn listing(&self, path: &Path) -> (&[(usize, PathBuf)], u64) {
        let found = self.listed.iter().find(|listing| listing.0 == path);
        found.map_or((&[], 0), |listing| (&listing.1, listing.2))
    }

    fn start(
        &self,
        (plan, config, choices): Start<'a>,
        scans: &mut Vec<Demand>,
    ) -> Result<Pass<'a>> {
        let mut run = Run {
            config,
            files: self.files,
            scalars: Scalars::new(config.zone),
            choices,
            notes: notes::Notes::default(),
            observer: Observer::new(self.evaluation.watch.clone()),
            ties: Vec::new(),
        };
        for (subquery, span) in plan.operators().into_iter().flat_map(Plan::subqueries) {
            let mut pass = self.alone((subquery, config, Choices::default()))?;
            let Outcome { rows, ties, .. } = pass.outcome()?;
            let value = match rows.len() {
                _ if !ties.is_empty() || pass.run.choices.next().is_some() => {
                    return Err(not_determined(
                        "this subquery has more than one right value",
                        span,
                    ));
                }
                0 => Value::Null,
                1 => rows.cell(0, 0).into_owned(),
                _ => {
                    return Err(
                        Fault::Fails("this subquery gives more than one row".into()).at(span)
                    );
                }
            };
            run.scalars.subqueries.push((subquery.clone(), value));
        }
        let (reads, expansions, last_ranking) = (Vec::new(), Vec::new(), ties::last_ranking(plan));
        let mut compiler = Compiler {
            run: &mut run,
            scans,
            reads,
            expansions,
            last_ranking,
        };
        let root = compiler.compile(plan, &vec![true; plan.width()])?;
        let Compiler {
            reads, expansions, ..
        } = compiler;
        for (source, copies, span) in expansions {
            if self.estimate_rows(&source).saturating_mul(copies as u64) > MAX_MADE_ROWS {
                return Err(too_many_rows(&span));
            }
        }
        let has_windows = plan
            .operators()
            .iter()
            .any(|plan| matches!(plan.node, Node::Window(_)));
        let order = |scan: usize| {
            let source = &scans[scan].0;
            let mut files = self.listing(&source.path).0.to_vec();
            for next in (0..files.len()).filter(|_| has_windows && source.clock.is_some()) {
                let chosen =
                    run.choices
                        .choose(Question::FileOrder, files.len() - next, &source.span);
                files[next..=next + chosen].rotate_right(1);
            }
            (scan, files)
        };
        let reads = reads.into_iter().unique().map(order).collect();
        let mut pass = Pass {
            plan,
            run,
            root,
            reads,
            output: Output::new(plan.width()),
        };
        pass.step(&Event::Start).map(|()| pass)
    }

    /// From the length of the first lines.
    fn estimate_rows(&self, source: &Source) -> u64 {
        use std::io::Read;
        let (files, bytes) = self.listing(&source.path);
        let mut head = Vec::new();
        let read = files.first().map(|file| {
            std::fs::File::open(&file.1)?
                .take(1 << 14)
                .read_to_end(&mut head)
        });
        let length = read.and_then(Result::ok).unwrap_or(0).max(1) as u64;
        bytes * memchr::memchr_iter(b'\n', &head).count() as u64 / length
    }

    fn alone(&self, start: Start<'a>) -> Result<Pass<'a>> {
        self.together(vec![Ok(start)]).swap_remove(0)
    }

    fn together(&self, starts: Vec<Result<Start<'a>>>) -> Vec<Result<Pass<'a>>> {
        let mut scans = Vec::new();
        let is_shared = starts.len() > 1;
        let mut passes: Vec<Result<Pass>> = starts
            .into_iter()
            .map(|start| self.start(start?, &mut scans))
            .collect();
        let mut again = Vec::new();
        for (scan, (source, needed)) in scans.iter().enumerate() {
            let order = |pass: &Result<Pass>| {
                Some(
                    pass.as_ref()
                        .ok()?
                        .reads
                        .iter()
                        .find(|read| read.0 == scan)?
                        .1
                        .clone(),
                )
            };
            let Some(files) = passes.iter().find_map(order) else {
                continue;
            };
            let mut readers: Vec<_> = passes
                .iter_mut()
                .enumerate()
                .filter(|(_, pass)| order(pass).is_some())
                .collect();
            let mut input = Scan::new(
                source,
                needed.clone(),
                files,
                self.files,
                self.evaluation.piece_bytes,
            );
            let Err(finding) = feed(&mut input, scan, &mut readers) else {
                continue;
            };
            for (index, pass) in readers {
                // The bad value may stand in a column that only another query reads.
                again.extend(
                    pass.as_ref()
                        .ok()
                        .filter(|_| is_shared)
                        .map(|pass| (index, pass.plan, pass.run.config)),
                );
                if pass.is_ok() {
                    *pass = Err(finding.clone());
                }
            }
        }
        for (index, plan, config) in again {
            passes[index] = self.alone((plan, config, Choices::default()));
        }
        passes
    }

    fn explore(&self, mut first: Pass<'a>, query: &'a Query) -> Result<Answer> {
        let mut outcomes = vec![first.outcome()?];
        let bytes: u64 = query
            .sources()
            .map(|source| self.listing(&source.path).1)
            .sum();
        let mut runs_left = (RERUN_BYTES / (bytes + 1)).clamp(2, MAX_RUNS);
        let mut reasons = Vec::new();
        let mut try_way = |choices: Choices| {
            let mut pass = self.alone((&query.plan, &query.config, choices))?;
            let outcome = pass.outcome()?;
            if !outcomes.iter().any(|known| known.is_same(&outcome)) {
                outcomes.push(outcome);
                if reasons.is_empty() {
                    reasons = pass.run.reasons();
                }
            }
            Ok::<_, Finding>(pass.run.choices.next())
        };
        first
            .run
            .choices
            .extremes()
            .into_iter()
            .try_for_each(|extreme| try_way(extreme).map(drop))?;
        let mut next = first.run.choices.next();
        while let Some(choices) = next.take_if(|_| runs_left > 0) {
            (next, runs_left) = (try_way(choices)?, runs_left - 1);
        }
        let is_complete = next.is_none();
        let mut findings = first.run.findings();
        findings.extend(if is_complete {
            reasons
        } else {
            first.run.reasons()
        });
        let tie = first
            .run
            .notes
            .tie
            .as_ref()
            .filter(|_| !outcomes[0].ties.is_empty());
        findings.extend(tie.map(|span| notes::tie().at(span)));
        if outcomes
            .iter()
            .all(|outcome| outcome.rows.is_empty() && outcome.ties.is_empty())
        {
            findings.extend(first.run.notes.flow.explain_empty());
        }

        let origins = first.output.origins.finish();
        let traced_rows = if self.evaluation.watch.lineage {
            outcomes[0].rows.len()
        } else {
            0
        };
        let sources = (0..traced_rows)
            .map(|row| Sources::of(&origins.get(row), self.files))
            .collect();
        let trace = Trace {
            journeys: first.run.observer.into_journeys(),
            sources,
        };
        Ok(Answer {
            outcomes,
            is_complete,
            findings,
            trace,
        })
    }
}

/// Reads ahead while the queries work. The error is the scan's: each query keeps its own.
fn feed(input: &mut Scan, scan: usize, readers: &mut [(usize, &mut Result<Pass>)]) -> Result<()> {
    let each = |readers: &mut [(usize, &mut Result<Pass>)], events: &[Event]| {
        readers.par_iter_mut().for_each(|(_, reader)| {
            if let Ok(pass) = reader
                && let Err(finding) = events.iter().try_for_each(|event| pass.step(event))
            {
                **reader = Err(finding);
            }
        });
    };
    let mut next = input.next()?;
    while let Some(deliveries) = next.filter(|_| readers.iter().any(|reader| reader.1.is_ok())) {
        let events = deliveries
            .iter()
            .map(|delivery| Event::Rows { scan, delivery })
            .collect_vec();
        next = rayon::join(|| input.next(), || each(readers, &events)).0?;
    }
    each(readers, &[Event::End { scan }]);
    Ok(())
}
