//! Tests of the binary, as users call it. Those in `flink` need a JDK, pip and Docker, and fail
//! with the reason if one is missing.

mod check;
mod conformance;
mod empty;
mod explain;
mod fixtures;
mod flink;
mod grade;
mod outputs;
mod pins;
mod released;
mod reports;
mod support;
mod verify;
mod workflows;
