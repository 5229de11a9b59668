//! A script's tokens, statements and DDL. Queries stay tokens: only the oracle parses them.

mod cursor;
mod lexer;
mod literal;
mod quote;
mod statement;
mod table;
mod token;
mod types;
mod variables;

pub use lexer::{MAX_NESTING, MAX_STATEMENT_TOKENS, split_statements, tokenize};
pub use literal::decode_literal;
pub use quote::{quote_identifier, quote_literal};
pub use statement::{Insert, Name, Statement, StatementKind, ViewDefinition, parse_script};
pub use table::{Column, ColumnKind, Like, TableDefinition, TableOption, Watermark};
pub use token::{Gap, Token, TokenKind, render, span_of};
pub use types::{DataType, Field};
pub use variables::Variables;
