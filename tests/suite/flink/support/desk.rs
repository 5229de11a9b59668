use std::process::Command;

use crate::support::{Folder, Ran, cache};

/// A lab with a cache of its own, so that no other test meets its warm engine. The engine is
/// stopped on a panic too.
pub struct Desk {
    pub lab: Folder,
    cache: Folder,
}

impl Desk {
    pub fn new(lab: Folder) -> Self {
        let installed = cache().join("flink-2.3.0");
        std::fs::create_dir_all(&installed).unwrap();

        let cache = Folder::new();
        std::os::unix::fs::symlink(installed, cache.path("flink-2.3.0")).unwrap();
        Self { lab, cache }
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.lab.command(arguments);
        command.env("FLINK_LAB_CACHE", self.cache.path(""));
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn status(&self) -> String {
        self.run("status").exits(0).stdout
    }

    /// Of the warm engine.
    pub fn pid(&self) -> u32 {
        let status = self.status();
        let (_, rest) = status.split_once("pid ").expect(&status);
        let digits: String = rest.chars().take_while(char::is_ascii_digit).collect();
        digits.parse().unwrap()
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        let _ = self.run("down");
    }
}
