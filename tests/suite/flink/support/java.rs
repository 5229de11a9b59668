//! The JDK, for tests that compile or run Java of their own.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Folder, Ran, cache};

/// Its home. As for the lab itself, `JAVA_HOME` goes before the path.
pub static JDK: LazyLock<PathBuf> = LazyLock::new(|| {
    let named = std::env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin/javac"));
    let javac = named
        .filter(|javac| javac.exists())
        .unwrap_or("javac".into());

    let mut ask = Command::new(javac);
    ask.args(["-J-XshowSettings:properties", "-version"]);
    let settings = Ran::of(&mut ask).exits(0).stderr;

    let mut lines = settings.lines().map(str::trim);
    let home = lines.find_map(|line| line.strip_prefix("java.home = "));
    home.unwrap().into()
});

pub fn jdk_tool(name: &str) -> Command {
    Command::new(JDK.join("bin").join(name))
}

/// The folder of the embedded engine's jars.
pub fn flink_jars() -> PathBuf {
    let jars = cache().join("flink-2.3.0/lib");
    if !jars.exists() {
        Folder::with_query("SELECT 1;")
            .run("run-all --engine embedded")
            .exits(0);
    }
    jars
}

/// Writes `udf.jar`, with a scalar function of one INT.
pub fn build_function(lab: &Folder, class: &str, body: &str) {
    let source = format!("{class}.java");
    lab.write(
        &source,
        format!(
            "public class {class} extends org.apache.flink.table.functions.ScalarFunction {{
                public Integer eval(Integer n) {{ {body} }}
            }}"
        ),
    );

    let mut javac = jdk_tool("javac");
    javac.args(["-proc:none", "-d", "classes", &source, "-cp"]);
    javac.arg(flink_jars().join("*"));
    Ran::of(javac.current_dir(lab.path(""))).exits(0);

    let mut jar = jdk_tool("jar");
    jar.args(["cf", "udf.jar", "-C", "classes", "."]);
    Ran::of(jar.current_dir(lab.path(""))).exits(0);
}

/// Makes `bin/javac` this shell script.
pub fn write_javac(folder: &Folder, script: &str) {
    folder.write("bin/javac", format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(folder.path("bin/javac"), PermissionsExt::from_mode(0o755)).unwrap();
}
