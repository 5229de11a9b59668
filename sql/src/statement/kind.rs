//! A statement, once it is read.

use super::insert::Insert;
use super::like::Like;
use super::name::Name;
use super::table::{TableDefinition, TableOption};
use crate::tokens::Token;
use crate::tree::Query;

#[derive(Debug, Clone)]
pub struct Statement {
    pub kind: StatementKind,
    pub tokens: Vec<Token>,
}

#[derive(Debug, Clone)]
pub enum StatementKind {
    Set {
        key: String,
        value: String,
    },
    Reset {
        key: Option<String>,
    },
    CreateTable(Box<CreateTable>),
    CreateView {
        view: ViewDefinition,
        temporary: bool,
        if_not_exists: bool,
    },
    /// A table or a view.
    Drop {
        name: Name,
        temporary: bool,
    },
    CreateFunction {
        name: Name,
        jars: Vec<Token>,
    },
    DropFunction,
    AddJar(Token),
    CreateCatalog {
        name: Name,
        options: Vec<TableOption>,
    },
    CreateDatabase(Name),
    UseCatalog(Name),
    UseDatabase(Name),
    Query(Query),
    /// One `INSERT`, or all those of a statement set.
    Inserts(Vec<Insert>),
}

#[derive(Debug, Clone)]
pub struct CreateTable {
    pub table: TableDefinition,
    pub temporary: bool,
    pub if_not_exists: bool,
    pub like: Option<Like>,
    /// `AS SELECT …`.
    pub query: Option<Query>,
}

#[derive(Debug, Clone)]
pub struct ViewDefinition {
    pub name: Name,
    pub columns: Vec<String>,
    pub query: Query,
}
