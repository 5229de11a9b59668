//! `flink-lab init`.

use std::path::PathBuf;

use clap::Args;
use common::files::require_empty_folder;
use lab::builtin;

use crate::console;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Init {
    /// A new or empty folder
    #[arg(value_name = "DIR", default_value = builtin::NAME)]
    folder: PathBuf,
    /// Write stubs and a handout in place of the solved steps
    #[arg(long)]
    exercise: bool,
    /// Generate other orders, from a number such as a student id
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..1 << 63))]
    seed: Option<u64>,
}

impl Init {
    pub fn run(&self) -> Outcome<()> {
        require_empty_folder(&self.folder).map_err(|finding| finding.help("name a new one"))?;

        let folder = self.folder.display();
        if self.exercise {
            builtin::write_exercise(&self.folder, self.seed)?;
            console::print(&format!(
                "Wrote the exercise to {folder}. Start with HANDOUT.md, or HANDOUT.zh-CN.md in Chinese.\n"
            ));
        } else {
            builtin::write(&self.folder, self.seed)?;
            console::print(&format!(
                "Wrote the lab to {folder}. Run it with `flink-lab run-all {folder}`.\n"
            ));
        }
        Ok(())
    }
}
