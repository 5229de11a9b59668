//! A folder of steps, with its optional `lab.toml`.

mod expected_error;
mod inputs;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use expected_error::ExpectedError;
use indexmap::IndexMap;
pub use inputs::Inputs;
use toml::Spanned;

use crate::builtin;
use crate::fixture::Fixture;
use crate::manifest::{MANIFEST, Manifest, StepEntry};
use crate::program::Feed;
use common::finding::{Code, Finding};
use common::source::{SourceFile, Span};

#[derive(Debug, Clone)]
pub struct Lab {
    pub folder: PathBuf,
    pub has_manifest: bool,
    /// The lab that this folder is an exercise in.
    pub exercise: Option<String>,
    pub seed: Option<u64>,
    /// Sorted by name, or as they are taught if they are the built-in lab's.
    pub steps: Vec<Step>,
    pub report: Vec<NamedSql>,
    pub checks: Vec<NamedSql>,
}

#[derive(Debug, Clone, Default)]
pub struct Step {
    pub name: String,
    pub script: PathBuf,
    pub init: Vec<PathBuf>,
    /// By table name.
    pub fixtures: BTreeMap<String, Fixture>,
    /// What feeds the tables of a learner's script, whatever it says: the one of a table's name, or
    /// else the only one.
    pub stand_ins: BTreeMap<String, Feed>,
    pub variables: BTreeMap<String, String>,
    /// The names of variables that `lab.toml` calls secret.
    pub secrets: Vec<String>,
    pub jars: Vec<PathBuf>,
    pub expected_error: Option<ExpectedError>,
    pub ignore_columns: Vec<String>,
}

/// An entry of `[report]` or `[checks]`.
#[derive(Debug, Clone)]
pub struct NamedSql {
    pub name: String,
    pub sql: String,
    pub span: Span,
}

impl Lab {
    /// Whether `folder` holds a manifest or a script.
    pub fn exists_in(folder: &Path) -> bool {
        folder.join(MANIFEST).exists() || scripts_in(folder).is_ok_and(|found| !found.is_empty())
    }

    pub fn load(folder: &Path) -> Result<Self, Finding> {
        let scripts = scripts_in(folder)?;
        let path = folder.join(MANIFEST);
        let has_manifest = path.exists();
        let file = if has_manifest {
            common::files::read_source(&path)?
        } else {
            SourceFile::new(path, "")
        };
        let manifest = Manifest::parse(&file)?;
        let mut steps = steps(&manifest, &file, scripts)?;
        let is_builtin =
            builtin::step_names().all(|name| steps.iter().any(|step| step.name == name));
        if is_builtin {
            steps.sort_by_key(|step| {
                builtin::step_names()
                    .position(|name| name == step.name)
                    .unwrap_or(usize::MAX)
            });
        }
        let mut report = named_sql(&manifest.report, &file);
        if !has_manifest && is_builtin {
            let file = builtin::manifest();
            report = named_sql(&Manifest::parse(&file)?.report, &file);
        }
        Ok(Self {
            folder: folder.to_owned(),
            has_manifest,
            exercise: manifest.exercise,
            seed: manifest.seed,
            steps,
            report,
            checks: named_sql(&manifest.checks, &file),
        })
    }

    /// The step of one script, with what the lab around it adds. `LAB/NAME` names a step whose
    /// script is kept elsewhere.
    pub fn step_at(script: &Path) -> Result<Step, Finding> {
        let lab = Self::load(script.parent().unwrap_or(Path::new("")))?;
        let is_named = |step: &&Step| {
            [script.file_name(), script.file_stem()].contains(&Some(step.name.as_ref()))
        };
        if let Some(step) = lab.steps.iter().rfind(is_named) {
            return Ok(step.clone());
        }
        let names = lab.steps.iter().map(|step| step.name.as_str());
        common::files::regular_file_size(script).map_err(|error| {
            Finding::unreadable(script, &error).suggest(
                &script.file_stem().unwrap_or_default().to_string_lossy(),
                names,
            )
        })?;
        Err(
            Finding::bad_input(Code::NoSteps, format!("{} is not a step", script.display()))
                .help("a step is a .sql file that is not an init script"),
        )
    }
}

/// The `.sql` files of a folder, by step name.
fn scripts_in(folder: &Path) -> Result<BTreeMap<String, PathBuf>, Finding> {
    let unreadable = |error| Finding::unreadable(folder, &error);
    let mut scripts = BTreeMap::new();
    for entry in fs::read_dir(Path::new(".").join(folder)).map_err(unreadable)? {
        let path = folder.join(entry.map_err(unreadable)?.file_name());
        let name = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let is_sql = path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("sql"));
        if is_sql
            && !name.starts_with('.')
            && !path.is_dir()
            && let Some(twin) = scripts.insert(name, path.clone())
        {
            let message = format!("{} and {} name one step", twin.display(), path.display());
            return Err(Finding::bad_input(Code::Manifest, message));
        }
    }
    Ok(scripts)
}

fn steps(
    manifest: &Manifest,
    file: &Arc<SourceFile>,
    mut scripts: BTreeMap<String, PathBuf>,
) -> Result<Vec<Step>, Finding> {
    let existing = |path: &Spanned<PathBuf>| {
        let full = file.folder().join(path.get_ref());
        let found = fs::metadata(&full).map_err(|error| Finding::unreadable(&full, &error));
        found
            .map(|_| full)
            .map_err(|finding| finding.at(&file.span(path.span())))
    };
    let mut inits = BTreeSet::new();
    for init in manifest
        .init
        .iter()
        .chain(manifest.steps.values().flat_map(|step| &step.init))
    {
        inits.extend(existing(init)?.canonicalize());
    }
    scripts.retain(|_, path| !path.canonicalize().is_ok_and(|path| inits.contains(&path)));
    for (key, entry) in &manifest.steps {
        let name = key.get_ref();
        let refuse =
            |message| Finding::bad_input(Code::Manifest, message).at(&file.span(key.span()));
        if name.is_empty() || name.starts_with('.') || name.contains(['/', '\\']) {
            return Err(refuse(
                "a step's name must be usable as a file name".to_owned(),
            ));
        }
        if let Some(sql) = &entry.sql {
            let script = existing(sql)?;
            if let Some(own) = scripts.insert(name.clone(), script.clone())
                && own.canonicalize().ok() != script.canonicalize().ok()
            {
                return Err(refuse(format!(
                    "{} is already the step `{name}`",
                    own.display()
                )));
            }
        } else if !scripts.contains_key(name) {
            return Err(refuse(format!(
                "there is no {name}.sql, and the step names no `sql`"
            ))
            .suggest(name, scripts.keys().map(String::as_str)));
        }
    }
    let expected_error = |pattern: &Spanned<String>| {
        ExpectedError::new(pattern.get_ref(), file.span(pattern.span()))
    };
    let unlisted = StepEntry::default();
    let step = |(name, script): (String, PathBuf)| {
        let entry = manifest.steps.get(name.as_str()).unwrap_or(&unlisted);
        let mut fixtures = manifest.tables.clone();
        for (table, path) in &entry.data {
            fixtures.entry(table.clone()).or_default().data = path.clone();
        }
        for fixture in fixtures.values_mut() {
            fixture.data = file.folder().join(&fixture.data);
        }
        let variables = manifest.vars.iter().chain(&entry.vars);
        Ok(Step {
            name,
            script,
            init: manifest
                .init
                .iter()
                .chain(&entry.init)
                .map(existing)
                .collect::<Result<_, _>>()?,
            fixtures,
            stand_ins: BTreeMap::new(),
            variables: variables
                .map(|(name, value)| (name.clone(), value.to_string()))
                .collect(),
            secrets: manifest.secrets.clone(),
            jars: manifest
                .jars
                .iter()
                .map(existing)
                .collect::<Result<_, _>>()?,
            expected_error: entry.error.as_ref().map(expected_error).transpose()?,
            ignore_columns: [&manifest.ignore_columns[..], &entry.ignore_columns].concat(),
        })
    };
    scripts.into_iter().map(step).collect()
}

fn named_sql(entries: &IndexMap<String, Spanned<String>>, file: &Arc<SourceFile>) -> Vec<NamedSql> {
    let entry = |(name, sql): (&String, &Spanned<String>)| NamedSql {
        name: name.clone(),
        sql: sql.get_ref().clone(),
        span: file.span(sql.span()),
    };
    entries.iter().map(entry).collect()
}
