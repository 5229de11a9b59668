//! Flink's data types.

use std::fmt;

use super::cursor::Cursor;
use super::lexer::{MAX_NESTING, tokenize};
use super::token::{TokenKind, render};
use crate::quote_identifier;
use common::finding::Finding;
use common::source::SourceFile;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum DataType {
    /// The type of a bare `NULL`.
    Null,
    Boolean,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Float,
    Double,
    /// Precision and scale.
    Decimal(u8, u8),
    Char(u32),
    Varchar(u32),
    Date,
    Time(u8),
    Timestamp(u8),
    TimestampLtz(u8),
    /// Days to seconds. Only expressions have the two interval types.
    Interval,
    IntervalMonths,
    Row(Vec<Field>),
    Array(Box<DataType>),
    Map(Box<DataType>, Box<DataType>),
    /// Any other type, as it was written.
    Other(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub data_type: DataType,
}

impl Field {
    pub fn new(name: impl Into<String>, data_type: DataType) -> Self {
        Self {
            name: name.into(),
            data_type,
        }
    }
}

impl DataType {
    pub const STRING: Self = Self::Varchar(i32::MAX as u32);

    pub fn parse(text: &str) -> Option<Self> {
        let tokens = tokenize(&SourceFile::new("", text))
            .ok()
            .filter(|tokens| !tokens.is_empty())?;
        let mut cursor = Cursor::new(&tokens);
        cursor
            .data_type(0)
            .ok()
            .filter(|_| cursor.rest().is_empty())
    }

    pub fn is_integer(&self) -> bool {
        matches!(
            self,
            Self::TinyInt | Self::SmallInt | Self::Int | Self::BigInt
        )
    }

    /// Whether it holds only whole numbers.
    pub fn is_whole(&self) -> bool {
        self.is_integer() || matches!(self, Self::Decimal(_, 0))
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_number(&self) -> bool {
        self.is_integer() || self.is_floating() || matches!(self, Self::Decimal(..))
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Char(_) | Self::Varchar(_))
    }

    pub fn is_timestamp(&self) -> bool {
        matches!(self, Self::Timestamp(_) | Self::TimestampLtz(_))
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => write!(out, "NULL"),
            Self::Boolean => write!(out, "BOOLEAN"),
            Self::TinyInt => write!(out, "TINYINT"),
            Self::SmallInt => write!(out, "SMALLINT"),
            Self::Int => write!(out, "INT"),
            Self::BigInt => write!(out, "BIGINT"),
            Self::Float => write!(out, "FLOAT"),
            Self::Double => write!(out, "DOUBLE"),
            Self::Decimal(precision, scale) => write!(out, "DECIMAL({precision}, {scale})"),
            Self::Char(length) => write!(out, "CHAR({length})"),
            _ if *self == Self::STRING => write!(out, "STRING"),
            Self::Varchar(length) => write!(out, "VARCHAR({length})"),
            Self::Date => write!(out, "DATE"),
            Self::Time(precision) => write!(out, "TIME({precision})"),
            Self::Timestamp(precision) => write!(out, "TIMESTAMP({precision})"),
            Self::TimestampLtz(precision) => write!(out, "TIMESTAMP_LTZ({precision})"),
            Self::Interval => write!(out, "INTERVAL DAY TO SECOND"),
            Self::IntervalMonths => write!(out, "INTERVAL YEAR TO MONTH"),
            Self::Row(fields) => {
                let field = |f: &Field| format!("{} {}", quote_identifier(&f.name), f.data_type);
                write!(
                    out,
                    "ROW<{}>",
                    fields.iter().map(field).collect::<Vec<_>>().join(", ")
                )
            }
            Self::Array(element) => write!(out, "ARRAY<{element}>"),
            Self::Map(key, value) => write!(out, "MAP<{key}, {value}>"),
            Self::Other(text) => write!(out, "{text}"),
        }
    }
}

impl Cursor<'_> {
    pub(super) fn data_type(&mut self, depth: usize) -> Result<DataType, Finding> {
        let mut data_type = self.simple_type(depth)?;
        for depth in depth.. {
            if !self.eat("ARRAY") {
                break;
            }
            self.check_depth(depth)?;
            data_type = DataType::Array(Box::new(data_type));
        }
        Ok(data_type)
    }

    /// Reads `NOT NULL` or `NULL`, and says whether the value may be NULL.
    pub(super) fn nullability(&mut self) -> bool {
        self.eat("NULL") || !self.eat("NOT NULL")
    }

    fn check_depth(&self, depth: usize) -> Result<(), Finding> {
        if depth > MAX_NESTING {
            return Err(self.expected(&format!("a type nested at most {MAX_NESTING} deep")));
        }
        Ok(())
    }

    fn simple_type(&mut self, depth: usize) -> Result<DataType, Finding> {
        self.check_depth(depth)?;
        let start = self.position;
        let word = self.take_if(|token| token.kind == TokenKind::Word);
        let word = word.ok_or_else(|| self.expected("a type"))?;
        Ok(match word.text.to_ascii_uppercase().as_str() {
            "BOOLEAN" => DataType::Boolean,
            "TINYINT" => DataType::TinyInt,
            "SMALLINT" => DataType::SmallInt,
            "INT" | "INTEGER" => DataType::Int,
            "BIGINT" => DataType::BigInt,
            "FLOAT" | "REAL" => DataType::Float,
            "DOUBLE" => {
                self.eat("PRECISION");
                DataType::Double
            }
            "DECIMAL" | "DEC" | "NUMERIC" => self.decimal()?,
            "STRING" => DataType::STRING,
            "CHAR" | "CHARACTER" if !self.eat("VARYING") => DataType::Char(self.size(1, u32::MAX)?),
            "VARCHAR" | "CHAR" | "CHARACTER" => {
                DataType::Varchar(self.size(i32::MAX as u32, u32::MAX)?)
            }
            "DATE" => DataType::Date,
            "TIME" => {
                let precision = self.size(0, 9)? as u8;
                self.eat("WITHOUT TIME ZONE");
                DataType::Time(precision)
            }
            "TIMESTAMP_LTZ" => DataType::TimestampLtz(self.size(6, 9)? as u8),
            "TIMESTAMP" => {
                let precision = self.size(6, 9)? as u8;
                if self.eat("WITH LOCAL TIME ZONE") {
                    return Ok(DataType::TimestampLtz(precision));
                }
                self.eat("WITHOUT TIME ZONE");
                DataType::Timestamp(precision)
            }
            "ROW" => self.row(depth)?,
            "ARRAY" => DataType::Array(self.argument("<", ">", depth)?),
            "MAP" => {
                let key = self.argument("<", ",", depth)?;
                DataType::Map(key, self.argument("", ">", depth)?)
            }
            _ => {
                if self.sees("<") {
                    self.argument("<", ">", depth)?;
                } else if self.sees("(") {
                    self.list(Self::expression)?;
                }
                DataType::Other(render(self.since(start)))
            }
        })
    }

    fn argument(
        &mut self,
        open: &str,
        close: &str,
        depth: usize,
    ) -> Result<Box<DataType>, Finding> {
        if !open.is_empty() {
            self.expect(open)?;
        }
        let data_type = self.data_type(depth + 1)?;
        self.nullability();
        self.expect(close)?;
        Ok(Box::new(data_type))
    }

    fn row(&mut self, depth: usize) -> Result<DataType, Finding> {
        let close = if self.eat("(") {
            ")"
        } else {
            self.expect("<").map(|()| ">")?
        };
        let mut fields = Vec::new();
        loop {
            fields.push(Field::new(
                self.identifier()?.value(),
                self.data_type(depth + 1)?,
            ));
            self.nullability();
            self.take_if(|description| description.kind == TokenKind::Text);
            if !self.eat(",") {
                return self.expect(close).map(|()| DataType::Row(fields));
            }
        }
    }

    fn decimal(&mut self) -> Result<DataType, Finding> {
        let numbers = if self.sees("(") {
            self.list(Self::number)?
        } else {
            vec![10]
        };
        match numbers[..] {
            [precision @ 1..=38] => Ok(DataType::Decimal(precision as u8, 0)),
            [precision @ 1..=38, scale] if scale <= precision => {
                Ok(DataType::Decimal(precision as u8, scale as u8))
            }
            _ => {
                self.position -= 1;
                Err(self.expected("a precision of 1 to 38 and a scale no larger"))
            }
        }
    }

    fn size(&mut self, default: u32, max: u32) -> Result<u32, Finding> {
        if !self.eat("(") {
            return Ok(default);
        }
        let size = self.number()?;
        if size > max {
            self.position -= 1;
            return Err(self.expected(&format!("at most {max}")));
        }
        self.expect(")").map(|()| size)
    }
}
