//! A script under test, and what its plan says about the data that would trouble it.

use std::path::Path;
use std::sync::Arc;

use common::files;
use common::finding::Finding;
use common::scratch::Scratch;
use common::secrets::MASK;
use common::source::SourceFile;
use itertools::Itertools;
use lab::fixture::{Fixture, Fixtures};
use lab::manifest::MANIFEST;
use lab::program::Program;
use lab::project::Step;
use oracle::outline::{Outline, SourceOutline};
use oracle::time::{MILLISECOND, SECOND, Zone};
use oracle::{Conditions, Query, Window};
use sql::{Column, ColumnKind, StatementKind, Variables, parse_script, render};

use crate::data::Dataset;

pub struct Subject {
    pub(crate) step: Step,
    pub script: Arc<SourceFile>,
    /// Each table that is read, and the microseconds in one unit of a number that holds its time.
    pub(crate) tables: Vec<(SourceOutline, i64)>,
    pub(crate) windows: Vec<Window>,
    pub(crate) constants: Vec<(String, String)>,
    pub(crate) zone: Zone,
    pub parallelism: usize,
    variables: Variables,
}

impl Subject {
    /// It needs none of the step's own data.
    pub fn new(mut step: Step, script: Arc<SourceFile>) -> Result<Self, Finding> {
        let folder = Scratch::private_folder()?;
        let empty = Fixture {
            data: folder.path().join("empty.json"),
            ..Fixture::default()
        };
        files::write_text(&empty.data, "[]")?;
        step.fixtures.clear();
        step.expected_error = None;
        for file in step
            .init
            .iter()
            .map(|init| files::read_source(init))
            .chain([Ok(Arc::clone(&script))])
        {
            for statement in parse_script(&file?, &mut Variables::new(step.variables.clone()))? {
                if let StatementKind::CreateTable(create) = statement.kind {
                    step.fixtures
                        .insert(create.table.name.last().to_owned(), empty.clone());
                }
            }
        }
        let program = Program::compile(&step, Arc::clone(&script), &mut Fixtures::default())?;
        let outline =
            |output| Query::bind(output, &Conditions::lab(None)).map(|query| query.outline());
        let outlines: Vec<Outline> = program
            .outputs
            .iter()
            .map(outline)
            .try_collect()
            .map_err(|finding| finding.redacted(&program.secrets))?;
        let zone = outlines
            .first()
            .ok_or_else(|| verifier::no_query(&program))?
            .zone
            .unwrap_or(Zone::UTC);
        let sources = outlines
            .iter()
            .flat_map(|outline| &outline.sources)
            .unique_by(|source| &source.name);
        step.fixtures.clear();
        Ok(Self {
            tables: sources.map(|source| with_clock(&program, source)).collect(),
            windows: outlines
                .iter()
                .flat_map(|outline| &outline.windows)
                .map(|outline| outline.window.clone())
                .collect(),
            constants: outlines
                .iter()
                .flat_map(|outline| outline.constants.clone())
                .filter(|(_, value)| program.secrets.redact(value) == *value)
                .collect(),
            step,
            script,
            zone,
            parallelism: program.job.parallelism,
            variables: program.variables,
        })
    }

    pub fn name(&self) -> &str {
        &self.step.name
    }

    /// Writes `data` under `folder`, and returns the step that reads it.
    pub(crate) fn feed(&self, data: &Dataset, folder: &Path) -> Result<Step, Finding> {
        let mut step = self.step.clone();
        for (index, (table, _)) in self.tables.iter().enumerate() {
            let fixture = Fixture {
                data: folder.join(data_path(&table.name)),
                ..Fixture::default()
            };
            files::write_text(&fixture.data, &data.csv(index, &table.fields))?;
            step.fixtures.insert(table.name.clone(), fixture);
        }
        Ok(step)
    }

    /// Writes a lab that stands alone, but for its jars, and that holds no secret option's value.
    pub fn write_lab(&self, data: &Dataset, folder: &Path) -> Result<(), Finding> {
        let masked = |file: &SourceFile| file.masked(0..file.text.len());

        self.feed(data, folder)?;
        files::write_text(
            &folder.join(format!("{}.sql", self.name())),
            &masked(&self.script),
        )?;
        let mut inits = Vec::new();
        for (number, init) in (1..).zip(&self.step.init) {
            inits.push(format!(
                "init/{number}-{}",
                init.file_name().unwrap_or_default().to_string_lossy()
            ));
            files::write_text(
                &folder.join(&inits[number - 1]),
                &masked(&*files::read_source(init)?),
            )?;
        }
        let jars = self
            .step
            .jars
            .iter()
            .flat_map(|jar| jar.canonicalize())
            .map(|jar| jar.display().to_string())
            .collect_vec();
        let table = |(table, _): &(SourceOutline, i64)| {
            (
                table.name.clone(),
                toml::Table::from_iter([("data".to_owned(), data_path(&table.name).into())]).into(),
            )
        };
        let mut manifest = toml::Table::new();
        manifest.extend(
            [
                ("init", inits),
                ("jars", jars),
                ("secrets", self.step.secrets.clone()),
            ]
            .into_iter()
            .filter(|(_, paths)| !paths.is_empty())
            .map(|(key, paths)| (key.to_owned(), paths.into())),
        );

        let mut variables = self.step.variables.clone();
        for (_, value) in variables
            .iter_mut()
            .filter(|(name, _)| self.variables.is_declared_secret(name))
        {
            *value = MASK.to_owned();
        }
        manifest.extend((!variables.is_empty()).then(|| ("vars".to_owned(), variables.into())));
        manifest.insert(
            "tables".into(),
            toml::Table::from_iter(self.tables.iter().map(table)).into(),
        );
        files::write_text(&folder.join(MANIFEST), &manifest.to_string())
    }
}

fn data_path(table: &str) -> String {
    format!("data/{}.csv", table.replace(['/', '\\'], "_"))
}

/// Finds the column that holds the time from the DDL, since a batch plan has no watermark.
fn with_clock(program: &Program, source: &SourceOutline) -> (SourceOutline, i64) {
    let table = program
        .tables
        .iter()
        .map(|table| &table.definition)
        .rfind(|table| table.name.last() == source.name);
    let column = table.and_then(|table| {
        table.columns.iter().find(|column| {
            table
                .watermark
                .as_ref()
                .is_some_and(|mark| mark.column.last() == column.name)
        })
    });
    let tokens = match column {
        Some(Column {
            kind: ColumnKind::Computed(tokens),
            ..
        }) => tokens.tokens(),
        _ => column.map_or(&[][..], |column| std::slice::from_ref(&column.token)),
    };
    let named = tokens
        .iter()
        .filter(|token| token.is_name())
        .find_map(|token| {
            source
                .fields
                .iter()
                .position(|field| field.name == token.value())
        });
    let sql = render(tokens).to_uppercase().replace(' ', "");
    let counts_seconds = sql.contains(",0)")
        || sql.contains("*1000")
        || (sql.contains("FROM_UNIXTIME") && !sql.contains("/1000"));
    (
        SourceOutline {
            time_column: source.time_column.or(named),
            ..source.clone()
        },
        if counts_seconds { SECOND } else { MILLISECOND },
    )
}
