//! Tables and views.

use std::sync::Arc;

use common::source::Span;
use lab::program::{Relation, Table};
use sql::{ColumnKind, DataType, Token, Watermark};

use super::scope::Scope;
use super::syntax::Syntax;
use super::{Binder, with_names};
use crate::functions::Expr;
use crate::logical::{LogicalPlan, Projection, Slot, normalize};
use crate::sources::{Clock, Source};
use crate::values::{Result, cannot_judge, invalid, unsupported};

impl Binder<'_> {
    pub(super) fn relation(&self, parts: &[String], span: &Span) -> Result<Arc<LogicalPlan>> {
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
        let plan = normalize(&plan);
        self.shared
            .relations
            .borrow_mut()
            .push((address, Arc::clone(&plan)));
        Ok(plan)
    }

    /// A scan of the stored columns, and above it a projection of the declared ones.
    fn table(&self, table: &Table) -> Result<Arc<LogicalPlan>> {
        let definition = &table.definition;
        let mut source = Source::new(table, self.shared.storage)?;
        let stored = scope_of(Slot::of_fields(&source.fields), &source.span);

        let mut projection = Projection {
            columns: Vec::new(),
            rowtimes: Vec::new(),
        };
        let mut slots = Vec::new();
        for column in &definition.columns {
            let span = &column.token.span;
            let place = source
                .fields
                .iter()
                .position(|field| field.name == column.name);
            let expr = match (&column.kind, place) {
                (ColumnKind::Computed(tokens), _) => self.fragment(tokens.tokens(), &stored),
                (_, Some(index)) => Ok(Expr::column(index, &source.fields[index].data_type, span)),
                (_, None) => Err(unsupported("a metadata column of a file", span)),
            };
            let (expr, unknown) = match expr {
                Ok(expr) => (expr, None),
                Err(why) if cannot_judge(&why) => (Expr::null(span), Some(Arc::new(why))),
                Err(error) => return Err(error),
            };
            slots.push(Slot {
                unknown,
                ..Slot::new(&column.name, &expr.data_type)
            });
            projection.columns.push(expr);
        }

        if let Some(watermark) = &definition.watermark {
            let place = slots
                .iter()
                .position(|slot| slot.name == watermark.column.last());
            source.event_time = place.map(|index| projection.columns[index].clone());

            if self.is_streaming() {
                let declared = scope_of(slots.clone(), &source.span);
                source.clock = Some(self.clock(watermark, &declared, &mut projection)?);
            }
        }
        Ok(LogicalPlan::scan(source).project_as(projection, slots))
    }

    /// Marks the watermark's column in `projection`, which computes the `declared` columns.
    fn clock(
        &self,
        watermark: &Watermark,
        declared: &Scope,
        projection: &mut Projection,
    ) -> Result<Clock> {
        let parts: Vec<&str> = watermark.column.parts.iter().map(String::as_str).collect();
        let time = declared.resolve(&parts, &watermark.column.span)?;
        let expr = self.fragment(watermark.expression.tokens(), declared)?;

        let is_time = |expr: &Expr| {
            matches!(
                expr.data_type,
                DataType::Timestamp(..=3) | DataType::TimestampLtz(..=3)
            )
        };
        match time.as_column() {
            Some(index) if is_time(&time) && is_time(&expr) => projection.rowtimes.push(index),
            _ => {
                let message = "a watermark needs a column of TIMESTAMP(3) or TIMESTAMP_LTZ(3)";
                return Err(invalid(message, &watermark.span));
            }
        }

        let config = self.shared.config;
        let is_prompt = !config.is_parallel && !config.delays_watermarks;
        Ok(Clock {
            time: time.through(&projection.columns),
            watermark: expr.through(&projection.columns),
            zone: config.zone,
            interval: is_prompt.then_some(config.watermark_interval),
        })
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

fn scope_of(slots: Vec<Slot>, span: &Span) -> Scope {
    Scope::of(&LogicalPlan::values(Arc::default(), slots), None, span)
}
