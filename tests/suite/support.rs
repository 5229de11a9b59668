use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const ORDERS: &str = "CREATE TABLE orders (order_id BIGINT, shop STRING, amount INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)
WITH ('connector' = 'filesystem', 'path' = 'orders.csv', 'format' = 'csv');\n";
pub const TUMBLE: &str = "SELECT window_start, window_end, shop, COUNT(*) AS cnt, SUM(amount) AS revenue
FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' MINUTE)) GROUP BY window_start, window_end, shop;\n";
/// Line 4 is late.
pub const ROWS: &str = "1,north,10,2026-03-01 09:01:00.000\n2,north,20,2026-03-01 09:02:00.000\n3,south,5,2026-03-01 09:11:00.000\n4,north,7,2026-03-01 09:03:00.000\n";

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Apart from the user's own, so that no test meets a warm engine of theirs.
pub fn cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

/// A scratch folder, which is the working folder of the commands that run in it.
pub struct Folder(TempDir);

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
        folder
            .write("orders.csv", ROWS)
            .write("q.sql", format!("{ORDERS}{query}"));
        folder
    }

    pub fn copy_in(&self, source: &Path, target: &str) {
        for file in common::files::source_files(source).unwrap() {
            self.write(
                Path::new(target).join(file.strip_prefix(source).unwrap()),
                fs::read(&file).unwrap(),
            );
        }
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(&path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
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

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{path} lacks {from}");
        self.write(path, text.replacen(from, to, 1));
    }

    /// Saves what the oracle expects as if it were a transcript from sql-client, for tests that
    /// need some right output.
    pub fn save_expected(&self, step: &str) {
        let printed = self.run(&format!("expect {step}.sql")).exits(0).stdout;
        self.write(
            format!("{step}.out"),
            printed.replacen(common::tableau::PREDICTED, "", 1),
        );
    }

    /// A lab with the step `q`, whose Kafka table `t` has these columns and the fixture `t.csv`.
    pub fn with_fixture(columns: &str, rows: &str, query: &str) -> Self {
        let folder = Self::new();
        folder
            .write("t.csv", rows)
            .write("lab.toml", "[tables.t]\ndata = 't.csv'\n");
        folder.write(
            "q.sql",
            format!("CREATE TABLE t ({columns}) WITH ('connector' = 'kafka');\n{query}"),
        );
        folder
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flink-lab"));
        command
            .args(arguments.split(' '))
            .current_dir(self.path(""))
            .env_remove("GITHUB_ACTIONS")
            .env_remove("FLINK_HOME");
        command
            .env("FLINK_LAB_CACHE", cache())
            .env("FLINK_LAB_NO_PULL", "1")
            .env("NO_COLOR", "1");
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn results(&self, arguments: &str) -> Ran {
        self.run(&format!("{arguments} --format json"))
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(240);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(200));
    }
}

pub fn spawn(command: &mut Command) -> std::process::Child {
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

pub fn signal(name: &str, pid: impl ToString) {
    Ran::of(Command::new("bash").args(["-c", &format!("kill -{name} {}", pid.to_string())]))
        .exits(0);
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command
            .output()
            .unwrap_or_else(|error| panic!("this test needs {:?}: {error}", command.get_program()))
            .into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Each step's name, verdict and codes.
    #[track_caller]
    pub fn steps(&self) -> Vec<(String, String, Vec<String>)> {
        let document: Value = serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}\n{}", self.stdout, self.stderr));
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let codes = |step: &Value| {
            step["findings"]
                .as_array()
                .unwrap()
                .iter()
                .map(|finding| text(&finding["code"]))
                .collect()
        };
        document["steps"]
            .as_array()
            .unwrap()
            .iter()
            .map(|step| (text(&step["name"]), text(&step["verdict"]), codes(step)))
            .collect()
    }

    #[track_caller]
    pub fn never_gives(self, code: &str) -> Self {
        let has_code = self
            .steps()
            .iter()
            .any(|step| step.2.iter().any(|own| own == code));
        assert!(!has_code, "{code} in\n{}", self.stdout);
        self
    }

    /// An empty `code` asks for no particular finding.
    #[track_caller]
    pub fn gives(self, name: &str, verdict: &str, code: &str) -> Self {
        let has = |(step, own, codes): &(String, String, Vec<String>)| {
            step == name
                && own == verdict
                && (code.is_empty() || codes.iter().any(|own| own == code))
        };
        assert!(
            self.steps().iter().any(has),
            "{name} is not {verdict} {code}:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }
}
