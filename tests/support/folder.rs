use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::files::source_files;
use serde_json::Value;
use tempfile::TempDir;

use super::paths::{cache, repository};
use super::ran::Ran;
use super::samples::{ORDERS, ROWS};

/// A scratch folder, which is the working folder of the commands that run in it.
pub struct Folder(TempDir);

impl Default for Folder {
    fn default() -> Self {
        Self::new()
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn copy_of(path: &str) -> Self {
        let folder = Self::new();
        folder.copy_in(&repository(path), "");
        folder
    }

    /// A lab with the step `q`, which reads `ROWS`.
    pub fn with_query(query: &str) -> Self {
        let folder = Self::new();
        folder.write("orders.csv", ROWS).write_query(query);
        folder
    }

    /// Like [`Folder::with_query`], with a right `q.out`.
    pub fn with_output(query: &str) -> Self {
        let folder = Self::with_query(query);
        folder.save_expected("q");
        folder
    }

    /// A lab with the step `q`, whose Kafka table `t` has these columns and the fixture `t.csv`.
    pub fn with_fixture(columns: &str, rows: &str, query: &str) -> Self {
        let table = format!("CREATE TABLE t ({columns}) WITH ('connector' = 'kafka');");
        let folder = Self::new();
        folder
            .write("t.csv", rows)
            .write("lab.toml", "[tables.t]\ndata = 't.csv'\n")
            .write("q.sql", format!("{table}\n{query}"));
        folder
    }

    /// The seven steps with their outputs, as the lab `solved` and as the submission `work`.
    pub fn classroom() -> Self {
        let folder = Self::new();
        for name in ["solved", "work"] {
            folder.copy_in(&repository("tests/conformance/lab"), name);
        }
        folder
    }

    pub fn copy_in(&self, source: &Path, target: &str) {
        for file in source_files(source).unwrap() {
            let copy = Path::new(target).join(file.strip_prefix(source).unwrap());
            self.write(copy, fs::read(&file).unwrap());
        }
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Makes `q.sql` this query over the orders.
    pub fn write_query(&self, query: &str) -> &Self {
        self.write("q.sql", format!("{ORDERS}{query}"))
    }

    pub fn append(&self, path: &str, text: &str) -> &Self {
        self.write(path, self.read(path) + text)
    }

    /// Replaces the first `from`, which must be there.
    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(from), "{path} lacks {from}:\n{text}");
        self.write(path, text.replacen(from, to, 1))
    }

    pub fn remove(&self, path: &str) -> &Self {
        fs::remove_file(self.path(path)).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    pub fn is_empty(&self) -> bool {
        self.path("").read_dir().unwrap().next().is_none()
    }

    /// The content of every file.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let files = source_files(&self.path("")).unwrap();
        files
            .into_iter()
            .map(|file| (file.clone(), fs::read(file).unwrap()))
            .collect()
    }

    /// Saves what the oracle expects as if it were a transcript from sql-client, for tests that
    /// need some right output.
    #[track_caller]
    pub fn save_expected(&self, step: &str) -> &Self {
        let printed = self.run(&format!("expect {step}.sql")).exits(0).stdout;
        let transcript = printed.replacen(common::tableau::PREDICTED, "", 1);
        self.write(format!("{step}.out"), transcript)
    }

    /// `flink-lab` with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flink-lab"));
        command
            .args(arguments.split(' '))
            .current_dir(self.path(""))
            .env_remove("GITHUB_ACTIONS")
            .env_remove("FLINK_HOME")
            .env_remove("RUST_LOG")
            .env("FLINK_LAB_CACHE", cache())
            .env("FLINK_LAB_NO_PULL", "1")
            .env("NO_COLOR", "1");
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn run_without_java(&self, arguments: &str) -> Ran {
        let mut command = self.command(arguments);
        Ran::of(command.env("PATH", "").env_remove("JAVA_HOME"))
    }

    /// Runs the command with `--format json`.
    pub fn results(&self, arguments: &str) -> Ran {
        self.run(&format!("{arguments} --format json"))
    }
}
