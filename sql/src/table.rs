//! `CREATE TABLE`.

use super::cursor::Cursor;
use super::statement::Name;
use super::token::{Token, TokenKind, span_of};
use super::types::DataType;
use common::finding::Finding;
use common::source::Span;

#[derive(Debug, Clone)]
pub struct TableDefinition {
    pub name: Name,
    pub columns: Vec<Column>,
    pub watermark: Option<Watermark>,
    pub primary_key: Vec<String>,
    pub partitioned_by: Vec<String>,
    pub options: Vec<TableOption>,
}

#[derive(Debug, Clone)]
pub struct Column {
    pub name: String,
    /// The name as written, with or without backticks.
    pub token: Token,
    pub kind: ColumnKind,
}

#[derive(Debug, Clone)]
pub enum ColumnKind {
    Physical {
        data_type: DataType,
        nullable: bool,
        type_tokens: Vec<Token>,
    },
    Metadata {
        data_type: DataType,
        type_tokens: Vec<Token>,
        key: String,
        is_virtual: bool,
    },
    Computed(Vec<Token>),
}

#[derive(Debug, Clone)]
pub struct Watermark {
    pub column: Name,
    pub expression: Vec<Token>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct TableOption {
    pub key: String,
    pub value: Token,
    pub span: Span,
}

/// `LIKE base (EXCLUDING OPTIONS …)`.
#[derive(Debug, Clone)]
pub struct Like {
    pub base: Name,
    /// Pairs such as (`EXCLUDING`, `OPTIONS`), in upper case.
    pub rules: Vec<(String, String)>,
}

impl Column {
    /// The declared type, which a computed column lacks.
    pub fn data_type(&self) -> Option<&DataType> {
        match &self.kind {
            ColumnKind::Physical { data_type, .. } | ColumnKind::Metadata { data_type, .. } => {
                Some(data_type)
            }
            ColumnKind::Computed(_) => None,
        }
    }

    /// Whether an `INSERT` gives it a value.
    pub fn is_persisted(&self) -> bool {
        !matches!(
            self.kind,
            ColumnKind::Computed(_)
                | ColumnKind::Metadata {
                    is_virtual: true,
                    ..
                }
        )
    }
}

impl TableDefinition {
    pub fn option(&self, key: &str) -> Option<&TableOption> {
        self.options.iter().rfind(|option| option.key == key)
    }

    pub fn option_value(&self, key: &str) -> Option<String> {
        self.option(key).map(|option| option.value.value())
    }

    /// The format of the rows, or of their value part.
    pub fn format(&self) -> Option<String> {
        self.option_value("format")
            .or_else(|| self.option_value("value.format"))
    }

    /// Whether its source or sink carries updates, and not only new rows.
    pub fn is_changelog(&self) -> bool {
        let connector = self.option_value("connector").unwrap_or_default();
        let format = self.format().unwrap_or_default();
        connector.starts_with("upsert-")
            || connector.ends_with("-cdc")
            || ["debezium", "canal", "maxwell", "ogg"]
                .iter()
                .any(|name| format.starts_with(name))
    }

    /// Takes over from `base` what `like` does not exclude. This table's own parts win.
    pub fn inherit(&mut self, base: &Self, like: &Like) {
        let includes = |feature: &str| {
            let rule = |name: &str| like.rules.iter().rfind(|rule| rule.1 == name);
            rule(feature)
                .or(rule("ALL"))
                .is_none_or(|rule| rule.0 != "EXCLUDING")
        };
        let mut own = std::mem::take(&mut self.columns);
        for column in &base.columns {
            let (is_inherited, may_be_replaced) = match column.kind {
                ColumnKind::Physical { .. } => (true, false),
                ColumnKind::Metadata { .. } => (includes("METADATA"), true),
                ColumnKind::Computed(_) => (includes("GENERATED"), true),
            };
            if is_inherited {
                let twin = own
                    .iter()
                    .position(|own| may_be_replaced && own.name == column.name);
                self.columns
                    .push(twin.map_or_else(|| column.clone(), |twin| own.remove(twin)));
            }
        }
        self.columns.extend(own);
        if includes("WATERMARKS") && self.watermark.is_none() {
            self.watermark = base.watermark.clone();
        }
        if includes("CONSTRAINTS") && self.primary_key.is_empty() {
            self.primary_key = base.primary_key.clone();
        }
        if includes("PARTITIONS") && self.partitioned_by.is_empty() {
            self.partitioned_by = base.partitioned_by.clone();
        }
        if includes("OPTIONS") {
            let inherited = base
                .options
                .iter()
                .filter(|option| self.option(&option.key).is_none());
            self.options = inherited.chain(&self.options).cloned().collect();
        }
    }
}

impl Cursor<'_> {
    /// From the table's name to the end of its options.
    pub(super) fn table_definition(&mut self) -> Result<TableDefinition, Finding> {
        let mut table = TableDefinition {
            name: self.name()?,
            columns: Vec::new(),
            watermark: None,
            primary_key: Vec::new(),
            partitioned_by: Vec::new(),
            options: Vec::new(),
        };
        if self.sees("(") {
            self.list(|cursor| cursor.table_element(&mut table))?;
        }
        self.skip_comment()?;
        if self.eat("DISTRIBUTED") {
            let is_bucketing = |token: &Token| {
                !["PARTITIONED", "WITH", "LIKE", "AS"]
                    .iter()
                    .any(|word| token.is(word))
            };
            while self.take_if(is_bucketing).is_some() {}
        }
        if self.eat("PARTITIONED BY") {
            table.partitioned_by = self.names()?;
        }
        if self.eat("WITH") {
            table.options = self.options()?;
        }
        Ok(table)
    }

    pub(super) fn options(&mut self) -> Result<Vec<TableOption>, Finding> {
        self.list(|cursor| {
            let key = cursor.text()?;
            cursor.expect("=")?;
            let value = cursor.text()?.clone();
            Ok(TableOption {
                key: key.value(),
                span: key.span.to(&value.span),
                value,
            })
        })
    }

    pub(super) fn like(&mut self) -> Result<Like, Finding> {
        let mut like = Like {
            base: self.name()?,
            rules: Vec::new(),
        };
        if self.eat("(") {
            while !self.eat(")") {
                let mut word = || self.identifier().map(|word| word.text.to_ascii_uppercase());
                like.rules.push((word()?, word()?));
                self.eat(",");
            }
        }
        Ok(like)
    }

    fn table_element(&mut self, table: &mut TableDefinition) -> Result<(), Finding> {
        let start = self.position;
        if self.eat("WATERMARK FOR") {
            let column = self.name()?;
            self.expect("AS")?;
            let expression = self.expression()?;
            table.watermark = Some(Watermark {
                column,
                expression,
                span: span_of(self.since(start)),
            });
        } else if self.primary_key()? {
            table.primary_key = self.names()?;
            self.expect("NOT ENFORCED")?;
        } else {
            let token = self.identifier()?.clone();
            let kind = self.column_kind(&token)?;
            if self.primary_key()? {
                table.primary_key = vec![token.value()];
                self.expect("NOT ENFORCED")?;
            }
            self.skip_comment()?;
            table.columns.push(Column {
                name: token.value(),
                token,
                kind,
            });
        }
        Ok(())
    }

    fn primary_key(&mut self) -> Result<bool, Finding> {
        if self.eat("CONSTRAINT") {
            self.identifier()?;
            return self.expect("PRIMARY KEY").map(|()| true);
        }
        Ok(self.eat("PRIMARY KEY"))
    }

    fn column_kind(&mut self, name: &Token) -> Result<ColumnKind, Finding> {
        if self.eat("AS") {
            return self.expression().map(ColumnKind::Computed);
        }
        let start = self.position;
        let data_type = self.data_type(0)?;
        let nullable = self.nullability();
        let type_tokens = self.since(start).to_vec();
        if !self.eat("METADATA") {
            return Ok(ColumnKind::Physical {
                data_type,
                nullable,
                type_tokens,
            });
        }
        self.eat("FROM");
        let key = self
            .take_if(|token| token.kind == TokenKind::Text)
            .unwrap_or(name)
            .value();
        Ok(ColumnKind::Metadata {
            data_type,
            type_tokens,
            key,
            is_virtual: self.eat("VIRTUAL"),
        })
    }
}
