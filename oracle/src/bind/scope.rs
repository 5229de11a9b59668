//! The columns that an expression can name.

use common::source::Span;
use sql::DataType;

use crate::functions;
use crate::functions::Expr;
use crate::logical::{LogicalPlan, Slot};
use crate::values::{Result, invalid, unsupported};

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub entries: Vec<Entry>,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub table: Option<String>,
    pub slot: Slot,
    pub expr: Expr,
    /// Only a qualified name reaches it, as for a column that `USING` has merged.
    pub is_hidden: bool,
    /// Of the query around a subquery, whose own columns come first.
    pub is_outer: bool,
}

impl Scope {
    pub fn of(plan: &LogicalPlan, table: Option<&str>, span: &Span) -> Self {
        let entry = |(slot, expr): (&Slot, Expr)| Entry {
            table: table.map(str::to_owned),
            slot: slot.clone(),
            expr,
            is_hidden: false,
            is_outer: false,
        };
        Self {
            entries: plan
                .slots
                .iter()
                .zip(plan.columns(span))
                .map(entry)
                .collect(),
        }
    }

    /// Adds the scope of an input whose columns start at `base`.
    pub fn and(mut self, other: Self, base: usize) -> Self {
        let moved = |entry: Entry| Entry {
            expr: entry.expr.renumber(|index| index + base),
            ..entry
        };
        self.entries.extend(other.entries.into_iter().map(moved));
        self
    }

    pub fn as_outer(&self) -> Self {
        let outer = |entry: &Entry| Entry {
            is_outer: true,
            ..entry.clone()
        };
        Self {
            entries: self.entries.iter().map(outer).collect(),
        }
    }

    /// What `*` or `table.*` stands for.
    pub fn all<'a>(&'a self, table: Option<&'a str>) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().filter(move |entry| match table {
            Some(_) => entry.table.as_deref() == table,
            None => !entry.is_hidden,
        })
    }

    fn find(&self, table: Option<&str>, name: &str, span: &Span) -> Result<Option<Entry>> {
        for is_outer in [false, true] {
            let mut found = self
                .all(table)
                .filter(|e| e.is_outer == is_outer && e.slot.name == name);
            match (found.next(), found.next()) {
                (Some(_), Some(_)) => {
                    return Err(invalid(format!("the column `{name}` is ambiguous"), span));
                }
                (Some(entry), None) => return Ok(Some(entry.clone())),
                _ => {}
            }
        }
        Ok(None)
    }

    /// `column`, `table.column`, or either with fields after it.
    pub fn resolve(&self, parts: &[&str], span: &Span) -> Result<Expr> {
        let mut found = None;
        for at in (1..parts.len().min(4)).chain([0]) {
            let table = at.checked_sub(1).map(|before| parts[before]);
            if let Some(entry) = self.find(table, parts[at], span)? {
                found = Some((entry, &parts[at + 1..]));
                break;
            }
        }
        let Some((entry, fields)) = found else {
            let names = self.entries.iter().map(|entry| entry.slot.name.as_str());
            let missing = invalid(format!("there is no column `{}`", parts.join(".")), span);
            return Err(missing.suggest(parts[parts.len() - 1], names));
        };
        if let Some(why) = &entry.slot.unknown {
            return Err((**why).clone());
        }
        let column = Expr {
            span: span.clone(),
            ..entry.expr
        };
        let expr = fields
            .iter()
            .try_fold(column, |row, name| field(row, name, span))?;
        match crate::values::types::is_modelled(&expr.data_type) {
            true => Ok(expr),
            false => Err(unsupported(format!("the type {}", expr.data_type), span)),
        }
    }
}

pub(super) fn field(row: Expr, name: &str, span: &Span) -> Result<Expr> {
    let fields = if let DataType::Row(fields) = &row.data_type {
        &fields[..]
    } else {
        &[]
    };
    let Some(index) = fields.iter().position(|field| field.name == name) else {
        let missing = invalid(format!("there is no field `{name}`"), span);
        return Err(missing.suggest(name, fields.iter().map(|field| field.name.as_str())));
    };
    functions::call("field", vec![row, Expr::int(index as i64, span)], span)
}
