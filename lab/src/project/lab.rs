//! A whole lab.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::files;
use common::finding::{Code, Finding};
use common::source::{SourceFile, Span};
use indexmap::IndexMap;
use toml::Spanned;

use super::discover::{scripts_in, steps};
use super::step::Step;
use crate::builtin;
use crate::manifest::{MANIFEST, Manifest};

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
            files::read_source(&path)?
        } else {
            SourceFile::new(path, "")
        };
        let manifest = Manifest::parse(&file)?;

        let mut lab = Self {
            folder: folder.to_owned(),
            has_manifest,
            steps: steps(&manifest, &file, scripts)?,
            report: named_sql(&manifest.report, &file),
            checks: named_sql(&manifest.checks, &file),
            exercise: manifest.exercise,
            seed: manifest.seed,
        };
        if builtin::step_names().all(|name| lab.steps.iter().any(|step| step.name == name)) {
            lab.follow_builtin()?;
        }
        Ok(lab)
    }

    /// Takes the built-in lab's order of steps, and its report if there is no manifest.
    fn follow_builtin(&mut self) -> Result<(), Finding> {
        self.steps.sort_by_key(|step| {
            let place = builtin::step_names().position(|name| name == step.name);
            place.unwrap_or(usize::MAX)
        });

        if !self.has_manifest {
            let file = builtin::manifest();
            self.report = named_sql(&Manifest::parse(&file)?.report, &file);
        }
        Ok(())
    }

    /// The step of one script, with what the lab around it adds. `LAB/NAME` names a step whose
    /// script is kept elsewhere.
    pub fn step_at(script: &Path) -> Result<Step, Finding> {
        let lab = Self::load(script.parent().unwrap_or(Path::new("")))?;

        let names = [script.file_name(), script.file_stem()];
        let is_named = |step: &&Step| names.contains(&Some(step.name.as_ref()));
        if let Some(step) = lab.steps.iter().rfind(is_named) {
            return Ok(step.clone());
        }

        if let Err(error) = files::regular_file_size(script) {
            let typed = script.file_stem().unwrap_or_default().to_string_lossy();
            let known = lab.steps.iter().map(|step| step.name.as_str());
            return Err(Finding::unreadable(script, &error).suggest(&typed, known));
        }

        let message = format!("{} is not a step", script.display());
        Err(Finding::bad_input(Code::NoSteps, message)
            .help("a step is a .sql file that is not an init script"))
    }
}

fn named_sql(entries: &IndexMap<String, Spanned<String>>, file: &Arc<SourceFile>) -> Vec<NamedSql> {
    let entry = |(name, sql): (&String, &Spanned<String>)| NamedSql {
        name: name.clone(),
        sql: sql.get_ref().clone(),
        span: file.span(sql.span()),
    };
    entries.iter().map(entry).collect()
}

#[cfg(test)]
mod tests {
    use common::scratch::Scratch;

    use super::*;

    /// A lab of this manifest, with the scripts `a.sql`, `b.sql` and `schema.sql`.
    fn load(manifest: &str) -> Result<Lab, Finding> {
        let folder = Scratch::private_folder().unwrap();
        for name in ["a.sql", "b.sql", "schema.sql", ".hidden.sql"] {
            files::write_text(&folder.path().join(name), "").unwrap();
        }

        files::write_text(&folder.path().join(MANIFEST), manifest).unwrap();
        Lab::load(folder.path())
    }

    #[test]
    fn an_init_script_is_no_step_and_one_script_may_be_several() {
        let lab = load("init = ['schema.sql']\n[steps.again]\nsql = 'a.sql'").unwrap();

        let names: Vec<_> = lab.steps.iter().map(|step| &step.name).collect();
        assert_eq!(names, ["a", "again", "b"]);
    }

    #[test]
    fn a_steps_own_values_replace_the_labs() {
        let lab = load(
            "vars = { X = 1, Y = true }
             tables.t = { data = 'all.csv', header = true }
             steps.b = { vars = { X = 'own' }, data = { t = 'own.csv' } }",
        );
        let steps = lab.unwrap().steps;

        assert_eq!(steps[0].variables["X"], "1");
        assert_eq!(
            [&steps[1].variables["X"], &steps[1].variables["Y"]],
            ["own", "true"]
        );
        assert!(steps[1].fixtures["t"].data.ends_with("own.csv"));
        assert_eq!(steps[1].fixtures["t"].header, Some(true));
    }

    #[test]
    fn a_fault_in_the_manifest_is_named_at_its_line() {
        for (line, problem) in [
            ("[steps.c]", "there is no c.sql"),
            ("[steps.'../c']", "usable as a file name"),
            ("steps.a.sql = 'b.sql'", "is already the step `a`"),
            ("jars = ['none.jar']", "cannot read"),
            ("ignore_column = []", "unknown key"),
        ] {
            let finding = load(&format!("\n{line}")).unwrap_err();

            assert!(finding.message.contains(problem), "{}", finding.message);
            assert_eq!(finding.location.unwrap().line, 2);
        }
    }
}
