//! Tests that need Docker, and the image that `scripts/image` builds.

mod cluster;
mod compose;
mod engine;
mod support;
