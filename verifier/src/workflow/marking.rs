//! Opens the solved lab that work is marked against.

use std::path::Path;

use common::finding::{Code, Finding};
use common::scratch::Scratch;
use lab::builtin;
use lab::project::{Inputs, Lab};
use oracle::Evaluation;

use super::choice::DataChoice;
use crate::grade::Reference;
use crate::verify::with_stored_files;

pub(super) struct Marking {
    pub reference: Reference,
    pub inputs: Inputs,
    /// Holds the built-in lab's files.
    _folder: Option<Scratch>,
}

pub(super) fn is_builtin(lab: &Path) -> bool {
    lab.as_os_str() == builtin::NAME
}

impl Marking {
    /// `lab` is a folder or the built-in lab's name, and `seed` picks that lab's orders.
    pub fn open(
        lab: &Path,
        seed: Option<u64>,
        data: &DataChoice,
        evaluation: &Evaluation,
    ) -> Result<Self, Finding> {
        let _phase = tracing::info_span!("loading the solved lab", lab = %lab.display(), seed);

        let mut folder = None;
        if is_builtin(lab) {
            let scratch = folder.insert(Scratch::private_folder()?);
            builtin::write(scratch.path(), seed)?;
        }

        let mut lab = Lab::load(folder.as_ref().map_or(lab, Scratch::path))?;
        if lab.steps.is_empty() {
            let message = format!("{} holds no steps", lab.folder.display());
            return Err(Finding::bad_input(Code::NoSteps, message));
        }

        let inputs = data.apply_to_lab(&mut lab);
        let inputs = with_stored_files(&inputs, &lab, &lab.folder);
        let reference = Reference::new(lab, evaluation)?;
        data.check_used(&reference.cases, true)?;
        Ok(Self {
            reference,
            inputs,
            _folder: folder,
        })
    }
}
