//! Tables and views.

use std::sync::Arc;

use common::source::Span;
use lab::program::{Relation, Table};
use sql::{ColumnKind, DataType, Token};

use super::scope::Scope;
use super::syntax::Syntax;
use super::{Binder, with_names};
use crate::expr::Expr;
use crate::plan::{Node, Plan, Role, Slot, Updates};
use crate::problem::{Result, cannot_judge, invalid, unsupported};
use crate::source::{Clock, Source};

impl Binder<'_> {
    pub(super) fn relation(&self, parts: &[String], span: &Span) -> Result<Arc<Plan>> {
        if let [name] = parts
            && let Some((_, plan)) = self.named.iter().rfind(|(known, _)| known == name)
        {
            return Ok(Arc::clone(plan));
        }
        let Some(relation) = self.shared.catalog.find(self.namespace, parts) else {
            let name = parts.join(".");
            let known = self
                .shared
                .catalog
                .names()
                .chain(self.named.iter().map(|(name, _)| name.as_str()));
            return Err(invalid(format!("there is no table `{name}`"), span).suggest(&name, known));
        };
        let address = match relation {
            Relation::Table(table) => Arc::as_ptr(table).addr(),
            Relation::View(view) => Arc::as_ptr(view).addr(),
        };
        if let Some((_, plan)) = self
            .shared
            .relations
            .borrow()
            .iter()
            .find(|known| known.0 == address)
        {
            return Ok(Arc::clone(plan));
        }
        let plan = match relation {
            Relation::Table(table) => self.table(table)?,
            Relation::View(view) => {
                let (definition, namespace) = (&view.definition, &view.namespace);
                let syntax = Syntax(definition.query.tokens());
                let binder = Binder {
                    shared: self.shared,
                    namespace,
                    syntax,
                    named: Vec::new(),
                };
                let plan = binder.nested(|| binder.query(&*syntax.query()?))?.plan;
                with_names(plan, &definition.columns, &definition.name.span)?
            }
        };
        self.shared
            .relations
            .borrow_mut()
            .push((address, Arc::clone(&plan)));
        Ok(plan)
    }

    fn table(&self, table: &Table) -> Result<Arc<Plan>> {
        let (definition, span) = (&table.definition, &table.definition.name.span);
        let mut source = Source::new(table)?;
        let stored = source
            .fields
            .iter()
            .map(|field| Slot::plain(&field.name, &field.data_type));
        let stored = Plan::new(
            Node::Values(Arc::default()),
            stored.collect(),
            Updates::Never,
        );
        let stored_scope = Scope::of(&stored, None, span);
        let (mut columns, mut slots) = (Vec::new(), Vec::new());
        for column in &definition.columns {
            let span = &column.token.span;
            let expr = match &column.kind {
                ColumnKind::Computed(sql) => self.fragment(sql.tokens(), &stored_scope),
                _ => match source
                    .fields
                    .iter()
                    .position(|field| field.name == column.name)
                {
                    Some(index) => Ok(stored.column(index, span)),
                    None => Err(unsupported("a metadata column of a file", span)),
                },
            };
            let (expr, role) = match expr {
                Ok(expr) => (expr, Role::Plain),
                Err(why) if cannot_judge(&why) => (Expr::null(span), Role::Unknown(Arc::new(why))),
                Err(error) => return Err(error),
            };
            slots.push(Slot {
                role,
                ..Slot::plain(&column.name, &expr.data_type)
            });
            columns.push(expr);
        }
        if let Some(watermark) = definition
            .watermark
            .as_ref()
            .filter(|_| self.is_streaming())
        {
            let declared = Plan::new(Node::Values(Arc::default()), slots.clone(), Updates::Never);
            let scope = Scope::of(&declared, None, span);
            let parts: Vec<&str> = watermark.column.parts.iter().map(String::as_str).collect();
            let time = scope.resolve(&parts, &watermark.column.span)?;
            let expr = self.fragment(watermark.expression.tokens(), &scope)?;
            let is_time = |expr: &Expr| {
                matches!(
                    expr.data_type,
                    DataType::Timestamp(..=3) | DataType::TimestampLtz(..=3)
                )
            };
            let Some(index) = time
                .as_column()
                .filter(|_| is_time(&time) && is_time(&expr))
            else {
                return Err(invalid(
                    "a watermark needs a column of TIMESTAMP(3) or TIMESTAMP_LTZ(3)",
                    &watermark.span,
                ));
            };
            slots[index].role = Role::Rowtime;
            let config = self.shared.config;
            source.clock = Some(Clock {
                time: time.through(&columns),
                watermark: expr.through(&columns),
                zone: config.zone,
                interval: (!config.is_parallel && !config.delays_watermarks)
                    .then_some(config.watermark_interval),
            });
        }
        let scan = Plan::new(
            Node::Scan(Arc::new(source)),
            stored.slots.clone(),
            Updates::Never,
        );
        Ok(scan.project_as(columns, slots))
    }

    /// An expression of a `CREATE TABLE`.
    fn fragment(&self, tokens: &[Token], scope: &Scope) -> Result<Expr> {
        let binder = Binder {
            syntax: Syntax(tokens),
            named: Vec::new(),
            ..*self
        };
        binder.scalar(&binder.syntax.expression()?, scope)
    }
}
