//! Hands each statement to the part of the session that knows it.

use std::sync::Arc;

use common::finding::Finding;
use common::source::SourceFile;
use sql::{Statement, StatementKind, Token, TokenKind, Variables, span_of};

use super::state::Session;
use crate::fixture::{Fixtures, compose};
use crate::program::compiled::Program;
use crate::project::Step;

pub fn run(
    step: &Step,
    script: Arc<SourceFile>,
    statements: Vec<Statement>,
    variables: &Variables,
    fixtures: &mut Fixtures,
) -> Result<Program, Finding> {
    let mut session = Session::new(step, variables, fixtures)?;

    let mut tokens = statements.iter().flat_map(|statement| &statement.tokens);
    session.composes_accents = !tokens.any(has_accent_apart);

    for statement in statements {
        execute(&mut session, statement)?;
    }
    Ok(session.finish(script))
}

fn has_accent_apart(token: &Token) -> bool {
    token.kind == TokenKind::Text && compose(&token.text) != token.text
}

fn execute(session: &mut Session, Statement { kind, tokens }: Statement) -> Result<(), Finding> {
    for token in &tokens {
        session.hash(token.span.text());
    }

    match kind {
        StatementKind::Set { key, value } => session.set(key, value, &tokens)?,
        StatementKind::Reset { key } => session.reset(key.as_deref()),

        StatementKind::CreateTable(create) => session.create_table(*create)?,
        StatementKind::CreateView {
            view,
            temporary,
            if_not_exists,
        } => {
            session.create_view(view, temporary, if_not_exists)?;
        }
        StatementKind::Drop { name, temporary } => {
            session.drop_relation(&name, temporary, &tokens)?
        }

        StatementKind::CreateFunction { name, jars } => {
            session.create_function(&name, &jars, &tokens)?
        }
        StatementKind::DropFunction => session.send(&tokens)?,
        StatementKind::AddJar(jar) => session.add_jar(&jar)?,

        StatementKind::CreateCatalog { name, options } => session.create_catalog(&name, &options),
        StatementKind::CreateDatabase(name) => {
            session.ensure_database(&name.parts);
        }
        StatementKind::UseCatalog(name) => session.use_catalog(&name, &tokens)?,
        StatementKind::UseDatabase(name) => session.use_database(&name, &tokens)?,

        StatementKind::Query(query) => {
            let query = session.without_connector_hints(query)?;
            session.output(query, span_of(&tokens), None)?;
        }
        StatementKind::Inserts(inserts) => session.insert(inserts)?,
    }
    Ok(())
}
