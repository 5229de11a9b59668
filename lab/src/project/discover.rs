//! Finds a lab's steps, in its folder and in its manifest.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::finding::{Code, Finding};
use common::source::SourceFile;
use toml::Spanned;

use super::expected_error::ExpectedError;
use super::step::Step;
use crate::fixture::Fixture;
use crate::manifest::{Manifest, StepEntry};

/// By the name of their step.
type Scripts = BTreeMap<String, PathBuf>;

/// The `.sql` files of a folder.
pub(super) fn scripts_in(folder: &Path) -> Result<Scripts, Finding> {
    let unreadable = |error| Finding::unreadable(folder, &error);

    let mut scripts = Scripts::new();
    for entry in fs::read_dir(Path::new(".").join(folder)).map_err(unreadable)? {
        let path = folder.join(entry.map_err(unreadable)?.file_name());
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_sql = path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("sql"));
        if !is_sql || name.starts_with('.') || path.is_dir() {
            continue;
        }

        if let Some(twin) = scripts.insert(name.into_owned(), path.clone()) {
            let message = format!("{} and {} name one step", twin.display(), path.display());
            return Err(Finding::bad_input(Code::Manifest, message));
        }
    }
    Ok(scripts)
}

pub(super) fn steps(
    manifest: &Manifest,
    file: &Arc<SourceFile>,
    mut scripts: Scripts,
) -> Result<Vec<Step>, Finding> {
    let finder = StepFinder { manifest, file };

    let inits = finder.inits()?;
    scripts.retain(|_, path| !path.canonicalize().is_ok_and(|path| inits.contains(&path)));

    for (name, entry) in &manifest.steps {
        finder.add_listed(name, entry, &mut scripts)?;
    }

    let scripts = scripts.into_iter();
    scripts
        .map(|(name, script)| finder.step(name, script))
        .collect()
}

struct StepFinder<'a> {
    manifest: &'a Manifest,
    file: &'a Arc<SourceFile>,
}

impl StepFinder<'_> {
    /// The real paths of the init scripts of all steps.
    fn inits(&self) -> Result<BTreeSet<PathBuf>, Finding> {
        let of_steps = self.manifest.steps.values().flat_map(|step| &step.init);
        let all = self.all_existing(self.manifest.init.iter().chain(of_steps))?;
        Ok(all.iter().flat_map(|init| init.canonicalize()).collect())
    }

    fn add_listed(
        &self,
        key: &Spanned<String>,
        entry: &StepEntry,
        scripts: &mut Scripts,
    ) -> Result<(), Finding> {
        let name = key.get_ref();
        let refuse = |message: &str| {
            Finding::bad_input(Code::Manifest, message).at(&self.file.span(key.span()))
        };
        if name.is_empty() || name.starts_with('.') || name.contains(['/', '\\']) {
            return Err(refuse("a step's name must be usable as a file name"));
        }

        if let Some(sql) = &entry.sql {
            let script = self.existing(sql)?;
            if let Some(own) = scripts.insert(name.clone(), script.clone())
                && own.canonicalize().ok() != script.canonicalize().ok()
            {
                let message = format!("{} is already the step `{name}`", own.display());
                return Err(refuse(&message));
            }
        } else if !scripts.contains_key(name) {
            let message = format!("there is no {name}.sql, and the step names no `sql`");
            return Err(refuse(&message).suggest(name, scripts.keys().map(String::as_str)));
        }
        Ok(())
    }

    fn step(&self, name: String, script: PathBuf) -> Result<Step, Finding> {
        let manifest = self.manifest;
        let unlisted = StepEntry::default();
        let entry = manifest.steps.get(name.as_str()).unwrap_or(&unlisted);

        let mut step = Step {
            name,
            script,
            init: self.all_existing(manifest.init.iter().chain(&entry.init))?,
            fixtures: self.fixtures(entry),
            secrets: manifest.secrets.clone(),
            jars: self.all_existing(&manifest.jars)?,
            ignore_columns: [&manifest.ignore_columns[..], &entry.ignore_columns].concat(),
            ..Step::default()
        };

        for (name, value) in manifest.vars.iter().chain(&entry.vars) {
            step.variables.insert(name.clone(), value.to_string());
        }
        if let Some(pattern) = &entry.error {
            let span = self.file.span(pattern.span());
            step.expected_error = Some(ExpectedError::new(pattern.get_ref(), span)?);
        }
        Ok(step)
    }

    fn fixtures(&self, entry: &StepEntry) -> BTreeMap<String, Fixture> {
        let mut fixtures = self.manifest.tables.clone();
        for (table, path) in &entry.data {
            fixtures.entry(table.clone()).or_default().data = path.clone();
        }

        for fixture in fixtures.values_mut() {
            fixture.data = self.file.folder().join(&fixture.data);
        }
        fixtures
    }

    fn existing(&self, path: &Spanned<PathBuf>) -> Result<PathBuf, Finding> {
        let full = self.file.folder().join(path.get_ref());
        match fs::metadata(&full) {
            Ok(_) => Ok(full),
            Err(error) => Err(Finding::unreadable(&full, &error).at(&self.file.span(path.span()))),
        }
    }

    fn all_existing<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p Spanned<PathBuf>>,
    ) -> Result<Vec<PathBuf>, Finding> {
        paths.into_iter().map(|path| self.existing(path)).collect()
    }
}
