//! The kinds of statement that a script may hold. Any other is refused by name.

use std::sync::Arc;

use super::cursor::Cursor;
use super::lexer::{split_statements, tokenize};
use super::literal::decode_literal;
use super::table::{Like, TableDefinition, TableOption};
use super::token::{Token, TokenKind, render, span_of};
use super::variables::Variables;
use common::finding::{Code, Finding};
use common::source::{SourceFile, Span};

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
    CreateTable {
        table: Box<TableDefinition>,
        temporary: bool,
        if_not_exists: bool,
        like: Option<Like>,
        query: Option<Vec<Token>>,
    },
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
    /// `name` is none for `DROP FUNCTION`.
    Function {
        name: Option<Name>,
        jars: Vec<Token>,
    },
    AddJar(Token),
    CreateCatalog {
        name: Name,
        options: Vec<TableOption>,
    },
    CreateDatabase(Name),
    UseCatalog(Name),
    UseDatabase(Name),
    Query,
    /// One `INSERT`, or all those of a statement set.
    Inserts(Vec<Insert>),
}

/// A name of one to three parts.
#[derive(Debug, Clone)]
pub struct Name {
    pub parts: Vec<String>,
    pub tokens: Vec<Token>,
    pub span: Span,
}

impl Name {
    pub fn last(&self) -> &str {
        &self.parts[self.parts.len() - 1]
    }
}

#[derive(Debug, Clone)]
pub struct ViewDefinition {
    pub name: Name,
    pub columns: Vec<String>,
    pub query: Vec<Token>,
}

#[derive(Debug, Clone)]
pub struct Insert {
    pub sink: Name,
    /// `PARTITION (day = '…')`.
    pub constants: Vec<(String, Vec<Token>)>,
    pub columns: Vec<String>,
    pub query: Vec<Token>,
    pub span: Span,
}

pub fn parse_script(
    file: &Arc<SourceFile>,
    variables: &mut Variables,
) -> Result<Vec<Statement>, Finding> {
    let tokens = variables.expand(tokenize(file)?)?;
    let mut pieces = split_statements(&tokens)?.into_iter();
    let mut statements = Vec::new();
    while let Some(piece) = pieces.next() {
        let mut cursor = Cursor::new(piece);
        let mut tokens = piece.to_vec();
        if cursor.sees("QUIT") || cursor.sees("EXIT") {
            break;
        }
        let opens_set = [
            "EXECUTE STATEMENT SET BEGIN",
            "STATEMENT SET BEGIN",
            "BEGIN STATEMENT SET",
        ];
        let kind = if opens_set.iter().any(|words| cursor.eat(words)) {
            let mut inserts = Vec::new();
            loop {
                if cursor.rest().is_empty() {
                    let next = pieces.next().ok_or_else(|| cursor.expected("`END;`"))?;
                    tokens.extend_from_slice(next);
                    cursor = Cursor::new(next);
                }
                if cursor.eat("END") {
                    break StatementKind::Inserts(inserts);
                }
                inserts.push(cursor.insert()?);
            }
        } else {
            cursor.statement()?
        };
        cursor.expect_end()?;
        statements.push(Statement { kind, tokens });
    }
    Ok(statements)
}

impl Cursor<'_> {
    fn statement(&mut self) -> Result<StatementKind, Finding> {
        if ["SELECT", "WITH", "VALUES", "TABLE", "("]
            .iter()
            .any(|word| self.sees(word))
        {
            return self.query().map(|_| StatementKind::Query);
        }
        if self.sees("INSERT") || (self.sees("EXECUTE INSERT") && self.eat("EXECUTE")) {
            return Ok(StatementKind::Inserts(vec![self.insert()?]));
        }
        if self.rest().len() > 1 && self.eat("SET") {
            let key = self.setting_part();
            self.expect("=")?;
            return Ok(StatementKind::Set {
                key,
                value: self.setting_part(),
            });
        }
        if self.eat("RESET") {
            return Ok(StatementKind::Reset {
                key: Some(self.setting_part()).filter(|key| !key.is_empty()),
            });
        }
        if self.eat("ADD JAR") {
            return Ok(StatementKind::AddJar(self.text()?.clone()));
        }
        if self.eat("USE CATALOG") {
            return self.name().map(StatementKind::UseCatalog);
        }
        if !self.sees("USE MODULES") && self.eat("USE") {
            return self.name().map(StatementKind::UseDatabase);
        }
        let kind = match () {
            () if self.eat("CREATE") => self.create()?,
            () if self.eat("DROP") => self.drop()?,
            () => None,
        };
        kind.ok_or_else(|| self.refusal())
    }

    fn refusal(&mut self) -> Finding {
        const OBJECTS: &str = "TABLE TABLES VIEW VIEWS CATALOG CATALOGS DATABASE DATABASES FUNCTION \
            FUNCTIONS MODEL MODULE MODULES MATERIALIZED TEMPORARY OR REPLACE ALTER JOB JAR PLAN FROM";
        self.position = 1;
        while self
            .take_if(|token| OBJECTS.split(' ').any(|word| token.is(word)))
            .is_some()
        {}
        let words = self.since(0);
        let name = words
            .iter()
            .map(|word| word.span.text().to_uppercase())
            .collect::<Vec<_>>();
        Finding::error(Code::RefusedStatement, format!("`{}` is not sent to Flink", name.join(" ")))
            .at(&span_of(words))
            .help("a step may hold queries, INSERT, SET, RESET, USE, ADD JAR, and CREATE or DROP of tables, views and functions")
            .suggest(&name[0], ["SELECT", "INSERT", "CREATE"].into_iter().filter(|&w| w != name[0]))
    }

    /// A key or a value of `SET`, which need not be quoted. Flink trims both.
    fn setting_part(&mut self) -> String {
        let start = self.position;
        if self
            .take_if(|token| token.kind == TokenKind::Text)
            .is_none()
        {
            while self.take_if(|token| !token.is("=")).is_some() {}
        }

        let tokens = self.since(start);
        let text = decode_literal(tokens).unwrap_or_else(|| render(tokens));
        text.trim_matches(|character| character <= ' ').to_owned()
    }

    fn create(&mut self) -> Result<Option<StatementKind>, Finding> {
        let temporary = self.eat("TEMPORARY");
        self.eat("SYSTEM");
        let objects = ["TABLE", "VIEW", "FUNCTION", "CATALOG", "DATABASE"];
        let Some(object) = objects.into_iter().find(|object| self.eat(object)) else {
            return Ok(None);
        };
        let if_not_exists = self.eat("IF NOT EXISTS");
        if object == "TABLE" {
            let table = Box::new(self.table_definition()?);
            let like = self.eat("LIKE").then(|| self.like()).transpose()?;
            let query = self.eat("AS").then(|| self.query()).transpose()?;
            return Ok(Some(StatementKind::CreateTable {
                table,
                temporary,
                if_not_exists,
                like,
                query,
            }));
        }
        let name = self.name()?;
        if object == "FUNCTION" {
            return self.function(name).map(Some);
        }
        let columns = if object == "VIEW" && self.sees("(") {
            self.names()?
        } else {
            Vec::new()
        };
        self.skip_comment()?;
        if object == "VIEW" {
            self.expect("AS")?;
            let view = ViewDefinition {
                name,
                columns,
                query: self.query()?,
            };
            return Ok(Some(StatementKind::CreateView {
                view,
                temporary,
                if_not_exists,
            }));
        }
        let options = if self.eat("WITH") {
            self.options()?
        } else {
            Vec::new()
        };
        Ok(Some(match object {
            "CATALOG" => StatementKind::CreateCatalog { name, options },
            _ => StatementKind::CreateDatabase(name),
        }))
    }

    fn function(&mut self, name: Name) -> Result<StatementKind, Finding> {
        self.expect("AS")?;
        self.text()?;
        if self.eat("LANGUAGE") && !self.eat("JAVA") && !self.eat("SCALA") {
            return Err(self.expected("JAVA or SCALA"));
        }
        let mut jars = Vec::new();
        while self.eat("USING JAR") || self.eat(", JAR") {
            jars.push(self.text()?.clone());
        }
        Ok(StatementKind::Function {
            name: Some(name),
            jars,
        })
    }

    fn drop(&mut self) -> Result<Option<StatementKind>, Finding> {
        let temporary = self.eat("TEMPORARY");
        let is_function = self.eat("SYSTEM FUNCTION") || self.eat("FUNCTION");
        if !(is_function || self.eat("TABLE") || self.eat("VIEW")) {
            return Ok(None);
        }
        self.eat("IF EXISTS");
        let name = self.name()?;
        Ok(Some(match is_function {
            true => StatementKind::Function {
                name: None,
                jars: Vec::new(),
            },
            false => StatementKind::Drop { name, temporary },
        }))
    }

    fn insert(&mut self) -> Result<Insert, Finding> {
        let start = self.position;
        if !self.eat("INSERT OVERWRITE") {
            self.expect("INSERT INTO")?;
        }
        let sink = self.name()?;
        // The sink is never opened, so its options do not matter.
        self.take_if(|token| token.kind == TokenKind::Hint);
        let span = span_of(self.since(start));
        let mut constants = Vec::new();
        if self.eat("PARTITION") {
            constants = self.list(|cursor| {
                let column = cursor.identifier()?.value();
                cursor.expect("=")?;
                Ok((column, cursor.expression()?))
            })?;
        }
        let has_columns = matches!(self.rest(), [open, name, next, ..]
            if open.is("(") && name.is_name() && (next.is(",") || next.is(")")));
        let columns = if has_columns {
            self.names()?
        } else {
            Vec::new()
        };
        Ok(Insert {
            sink,
            constants,
            columns,
            query: self.query()?,
            span,
        })
    }
}
