//! The lab that work is marked against.

use std::path::Path;

use common::finding::{Code, Finding};
use common::scratch::Scratch;
use lab::builtin;
use lab::fixture::Fixtures;
use lab::project::{Inputs, Lab};
use oracle::Evaluation;
use verifier::Reference;

use crate::options::DataOptions;

pub struct Marking {
    pub reference: Reference,
    pub inputs: Inputs,
    /// Holds the built-in lab's files.
    _folder: Option<Scratch>,
}

impl Marking {
    /// `lab` is a folder or the built-in lab's name, and `seed` picks that lab's orders.
    pub fn open(
        lab: &Path,
        seed: Option<u64>,
        data: &DataOptions,
        evaluation: &Evaluation,
    ) -> Result<Self, Finding> {
        let is_builtin = lab.as_os_str() == builtin::NAME;
        let folder = is_builtin.then(Scratch::private_folder).transpose()?;
        folder
            .iter()
            .try_for_each(|folder| builtin::write(folder.path(), seed))?;
        let mut lab = Lab::load(folder.as_ref().map_or(lab, Scratch::path))?;
        if lab.steps.is_empty() {
            return Err(Finding::bad_input(
                Code::NoSteps,
                format!("{} holds no steps", lab.folder.display()),
            ));
        }

        let inputs = data.apply_to_lab(&mut lab);
        let inputs = verifier::with_stored_files(&inputs, &lab, &lab.folder);
        let reference =
            Reference::new(lab, &mut Fixtures::default(), evaluation).map_err(|finding| {
                Finding {
                    is_bad_input: true,
                    ..finding
                }
            })?;
        data.check_used(reference.cases(), true)?;
        Ok(Self {
            reference,
            inputs,
            _folder: folder,
        })
    }
}
