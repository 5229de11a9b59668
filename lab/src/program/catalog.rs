//! The tables, views and functions of a session.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::fixture::CleanFile;
use common::finding::Finding;
use sql::{TableDefinition, ViewDefinition};

/// Catalog, database and name.
pub(super) type FullName = [String; 3];

/// The catalog and database that a short name is looked up in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Namespace {
    pub catalog: String,
    pub database: String,
}

impl Default for Namespace {
    fn default() -> Self {
        Self {
            catalog: "default_catalog".into(),
            database: "default_database".into(),
        }
    }
}

impl Namespace {
    pub(super) fn qualify(&self, parts: &[String]) -> FullName {
        let mut full = [self.catalog.clone(), self.database.clone(), String::new()];
        for (slot, part) in full.iter_mut().rev().zip(parts.iter().rev()) {
            slot.clone_from(part);
        }
        full
    }
}

#[derive(Debug, Clone, Default)]
pub struct Catalog {
    /// A temporary relation (`true`) hides a permanent one of the same name.
    pub(super) relations: BTreeMap<(FullName, bool), Relation>,
    /// The user's own functions, in upper case.
    pub functions: BTreeSet<String>,
}

#[derive(Debug, Clone)]
pub enum Relation {
    Table(Arc<Table>),
    View(Arc<View>),
}

#[derive(Debug)]
pub struct Table {
    pub definition: TableDefinition,
    pub feed: Feed,
}

#[derive(Debug)]
pub struct View {
    pub definition: ViewDefinition,
    pub namespace: Namespace,
}

/// Where a table's rows come from under test.
#[derive(Debug, Clone)]
pub enum Feed {
    /// A local file or folder, read as the DDL's own options say.
    Direct(PathBuf),
    Fixture(Arc<CleanFile>),
    /// The `datagen` connector.
    Generated,
    /// It cannot be read, for this reason. It may still be a sink.
    Unavailable(Finding),
}

impl Feed {
    /// The user's own file or folder.
    pub fn original_path(&self) -> Option<&Path> {
        match self {
            Self::Direct(path) => Some(path),
            Self::Fixture(file) => Some(&file.fixture.data),
            Self::Generated | Self::Unavailable(_) => None,
        }
    }
}

impl Catalog {
    pub fn find(&self, namespace: &Namespace, parts: &[String]) -> Option<&Relation> {
        let name = namespace.qualify(parts);
        self.relations
            .get(&(name.clone(), true))
            .or_else(|| self.relations.get(&(name, false)))
    }

    pub(super) fn drop_statements(&self) -> Vec<String> {
        let statement = |((name, temporary), relation): (&(FullName, bool), &Relation)| {
            let kind = if matches!(relation, Relation::Table(_)) {
                "TABLE"
            } else {
                "VIEW"
            };
            let name = name
                .each_ref()
                .map(|part| sql::quote_identifier(part))
                .join(".");
            format!(
                "DROP {}{kind} {name}",
                if *temporary { "TEMPORARY " } else { "" }
            )
        };
        self.relations.iter().rev().map(statement).collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.relations.keys().map(|(name, _)| name[2].as_str())
    }
}
