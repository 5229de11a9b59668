//! What the tests on real Flink share.

mod desk;
mod java;
mod labs;
mod script;

pub use desk::Desk;
pub use java::{JDK, build_function, flink_jars, jdk_tool, write_javac};
pub use labs::{EMBEDDED_OUTCOME, ENDLESS, full_lab, outcome};
pub use script::script;
