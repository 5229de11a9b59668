use std::collections::BTreeSet;

use lab::project::Lab;

use crate::support::repository;

/// `NAME.sql`, and `NAME.out`, which is what real Flink printed for it.
pub struct Case {
    pub folder: &'static str,
    pub name: String,
}

impl Case {
    /// A script or an output that lacks the other is a case too, and fails.
    pub fn all_in(folder: &'static str) -> Vec<Self> {
        let lab = Lab::load(&repository(folder)).unwrap();
        let mut names: BTreeSet<String> = lab.steps.into_iter().map(|step| step.name).collect();

        for entry in repository(folder).read_dir().unwrap() {
            let file = entry.unwrap().file_name().into_string().unwrap();
            names.extend(file.strip_suffix(".out").map(str::to_owned));
        }

        assert!(!names.is_empty(), "{folder} has no cases");
        let case = |name| Self { folder, name };
        names.into_iter().map(case).collect()
    }

    pub fn path(&self) -> String {
        format!("{}/{}.sql", self.folder, self.name)
    }

    /// It is `pass`, unless the name ends in `--VERDICT`.
    pub fn verdict(&self) -> &str {
        match self.name.rsplit_once("--") {
            Some((_, verdict)) => verdict,
            None => "pass",
        }
    }
}
