//! Catalogs and databases.

use common::finding::Finding;
use sql::{Name, TableOption, Token, quote_identifier, quote_literal};

use super::state::Session;
use crate::program::catalog::Namespace;

impl Session<'_> {
    /// An empty catalog in memory stands in for whatever the script names.
    pub(super) fn create_catalog(&mut self, name: &Name, options: &[TableOption]) {
        let option = options
            .iter()
            .find(|option| option.key == "default-database");
        let database = option.map_or("default".into(), |option| option.value.value());

        self.declare(format!(
            "CREATE CATALOG {} WITH ('type' = 'generic_in_memory', 'default-database' = {})",
            quote_identifier(name.last()),
            quote_literal(&database),
        ));
        self.has_namespaces = true;
        self.default_databases
            .insert(name.last().to_owned(), database);
    }

    /// The stand-in for an outside catalog starts empty, so its databases are made on demand.
    pub(super) fn ensure_database(&mut self, parts: &[String]) -> Namespace {
        let any_table = [parts, &[String::new()]].concat();
        let [catalog, database, _] = self.namespace.qualify(&any_table);

        self.declare(format!(
            "CREATE DATABASE IF NOT EXISTS {}.{}",
            quote_identifier(&catalog),
            quote_identifier(&database),
        ));
        self.has_namespaces = true;
        Namespace { catalog, database }
    }

    pub(super) fn use_catalog(&mut self, name: &Name, tokens: &[Token]) -> Result<(), Finding> {
        let database = self.default_databases.get(name.last()).cloned();
        self.namespace = Namespace {
            catalog: name.last().into(),
            database: database.unwrap_or(Namespace::default().database),
        };
        self.send(tokens)
    }

    pub(super) fn use_database(&mut self, name: &Name, tokens: &[Token]) -> Result<(), Finding> {
        self.namespace = self.ensure_database(&name.parts);
        self.send(tokens)
    }
}
