//! The user's own functions, and their jars.

use std::sync::Arc;

use common::finding::{Code, Finding};
use sql::{Name, Token};

use super::state::Session;
use crate::fixture::local_path;
use crate::program::ddl;

impl Session<'_> {
    pub(super) fn create_function(
        &mut self,
        name: &Name,
        jars: &[Token],
        tokens: &[Token],
    ) -> Result<(), Finding> {
        for jar in jars {
            self.add_jar(jar)?;
        }

        // The engine supplies the jars.
        let using = tokens.iter().position(|token| token.is("USING"));
        self.send(&tokens[..using.unwrap_or(tokens.len())])?;

        let catalog = Arc::make_mut(&mut self.catalog);
        catalog.functions.insert(name.last().to_uppercase());
        Ok(())
    }

    pub(super) fn add_jar(&mut self, literal: &Token) -> Result<(), Finding> {
        self.require([literal])?;

        let Some(path) = local_path(literal).filter(|path| path.is_file()) else {
            // A production script names the jar where it is deployed; the lab supplies its own.
            if !self.step.jars.is_empty() {
                return Ok(());
            }

            let message = "this jar is not a file on this machine";
            return Err(Finding::bad_input(Code::Unreadable, message)
                .at(&literal.span)
                .help("name a local copy in lab.toml: jars = [\"lib/functions.jar\"]"));
        };

        let path = ddl::absolute(&path)?;
        if !self.job.jars.contains(&path) {
            self.job.jars.push(path);
        }
        Ok(())
    }
}
