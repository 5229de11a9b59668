//! A script's tokens, statements and DDL. Queries stay tokens: only the oracle parses them.

mod cursor;
mod lexer;
mod literal;
mod statement;
mod table;
mod token;
mod types;
mod variables;

pub use lexer::{MAX_NESTING, MAX_STATEMENT_TOKENS, split_statements, tokenize};
pub use literal::decode_literal;
pub use statement::{Insert, Kind, Name, Statement, ViewDefinition, parse_script};
pub use table::{Column, ColumnKind, Like, TableDefinition, TableOption, Watermark};
pub use token::{Gap, Token, TokenKind, render, span_of};
pub use types::{DataType, Field};
pub use variables::Variables;
pub(crate) use variables::is_variable_name;
