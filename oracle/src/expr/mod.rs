//! Typed scalar expressions over the columns of one input.

mod evaluate;

use std::sync::Arc;

use common::source::Span;
pub(crate) use evaluate::Scalars;
use sql::DataType;

use crate::functions::{self, Function};
use crate::plan::Plan;
use crate::problem::{Result, unsupported};
use crate::value::Value;

#[derive(Debug, Clone, derive_more::PartialEq)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub arguments: Vec<Expr>,
    pub data_type: DataType,
    #[partial_eq(skip)]
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind {
    Column(usize),
    Literal(Value),
    Call(&'static Function),
    And,
    Or,
    /// Pairs of a condition and a value, then the value for no match.
    Case,
    Coalesce,
    Subquery(Arc<Plan>),
    /// Stands for the result of an aggregate or a ranking until its operator is planned.
    Pending(Pending),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Pending {
    Aggregate(usize),
    RowNumber,
    /// `GROUPING(…)`.
    Grouping,
}

impl Expr {
    pub fn new(kind: Kind, arguments: Vec<Expr>, data_type: DataType, span: &Span) -> Self {
        Self {
            kind,
            arguments,
            data_type,
            span: span.clone(),
        }
    }

    pub fn column(index: usize, data_type: &DataType, span: &Span) -> Self {
        Self::new(Kind::Column(index), Vec::new(), data_type.clone(), span)
    }

    pub fn literal(value: Value, data_type: DataType, span: &Span) -> Self {
        Self::new(Kind::Literal(value), Vec::new(), data_type, span)
    }

    pub fn int(value: i64, span: &Span) -> Self {
        Self::literal(Value::Int(value), DataType::Int, span)
    }

    pub fn text(text: &str, span: &Span) -> Self {
        Self::literal(
            Value::text(text),
            DataType::Char(text.chars().count() as u32),
            span,
        )
    }

    pub fn null(span: &Span) -> Self {
        Self::literal(Value::Null, DataType::Null, span)
    }

    /// None if there are no conditions.
    pub fn all(mut conditions: Vec<Expr>) -> Option<Self> {
        let span = conditions.first()?.span.clone();
        match conditions.len() {
            1 => conditions.pop(),
            _ => Some(Self::new(Kind::And, conditions, DataType::Boolean, &span)),
        }
    }

    pub fn conjuncts(self) -> Vec<Expr> {
        match self.kind {
            Kind::And => self
                .arguments
                .into_iter()
                .flat_map(Self::conjuncts)
                .collect(),
            _ => vec![self],
        }
    }

    pub fn cast(self, data_type: &DataType) -> Result<Self> {
        let span = self.span.clone();
        functions::cast(self, data_type, false, &span)
    }

    /// Casts all to their common type, and returns that.
    pub fn unify<'a>(
        all: impl Iterator<Item = &'a mut Expr>,
        rule: fn(&DataType, &DataType) -> Option<DataType>,
        span: &Span,
    ) -> Result<DataType> {
        let all: Vec<&mut Expr> = all.collect();
        let common = all
            .iter()
            .try_fold(DataType::Null, |so_far, next| {
                rule(&so_far, &next.data_type)
            })
            .ok_or_else(|| unsupported("this mix of types", span))?;
        for expr in all {
            *expr = std::mem::replace(expr, Self::null(span)).cast(&common)?;
        }
        Ok(common)
    }

    pub fn as_column(&self) -> Option<usize> {
        if let Kind::Column(index) = self.kind {
            Some(index)
        } else {
            None
        }
    }

    pub fn as_literal(&self) -> Option<&Value> {
        if let Kind::Literal(value) = &self.kind {
            Some(value)
        } else {
            None
        }
    }

    pub fn function_name(&self) -> Option<&'static str> {
        if let Kind::Call(function) = self.kind {
            Some(function.name())
        } else {
            None
        }
    }

    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        visitor(self);
        self.arguments
            .iter()
            .for_each(|argument| argument.visit(visitor));
    }

    pub fn columns(&self) -> Vec<usize> {
        let mut columns = Vec::new();
        self.visit(&mut |expr| columns.extend(expr.as_column()));
        columns
    }

    pub fn reads_only(&self, range: std::ops::Range<usize>) -> bool {
        self.columns().iter().all(|column| range.contains(column))
    }

    pub fn size(&self) -> usize {
        1 + self.arguments.iter().map(Self::size).sum::<usize>()
    }

    /// Replaces the outermost parts for which `replace` gives something.
    pub fn rewrite<E>(
        &self,
        replace: &mut impl FnMut(&Expr) -> Result<Option<Expr>, E>,
    ) -> Result<Self, E> {
        if let Some(replacement) = replace(self)? {
            return Ok(replacement);
        }
        let arguments = self
            .arguments
            .iter()
            .map(|argument| argument.rewrite(replace));
        let arguments = arguments.collect::<Result<_, E>>()?;
        Ok(Self::new(
            self.kind.clone(),
            arguments,
            self.data_type.clone(),
            &self.span,
        ))
    }

    pub fn map_columns(&self, mut map: impl FnMut(usize, &Expr) -> Expr) -> Self {
        let Ok(mapped) = self.rewrite::<std::convert::Infallible>(&mut |expr| {
            Ok(expr.as_column().map(|index| map(index, expr)))
        });
        mapped
    }

    pub fn renumber(&self, map: impl Fn(usize) -> usize) -> Self {
        self.map_columns(|index, expr| Self::column(map(index), &expr.data_type, &expr.span))
    }

    /// The same value, from the input of the projection `columns`.
    pub fn through(&self, columns: &[Expr]) -> Self {
        self.map_columns(|index, expr| match columns[index].as_column() {
            Some(inner) => Self::column(inner, &expr.data_type, &expr.span),
            None => columns[index].clone(),
        })
    }
}
