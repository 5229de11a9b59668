//! Steps that take all the columns of a plan.

use std::sync::Arc;

use common::source::Span;

use crate::functions::Expr;
use crate::logical::{Aggregate, LogicalPlan};
use crate::values::{Result, invalid, types, unsupported};

/// All columns, for a use that needs their values.
pub(crate) fn known_columns(plan: &LogicalPlan, span: &Span) -> Result<Vec<Expr>> {
    for slot in &plan.slots {
        if let Some(why) = &slot.unknown {
            return Err((**why).clone());
        }
        if !types::is_modelled(&slot.data_type) {
            return Err(unsupported(format!("the type {}", slot.data_type), span));
        }
    }
    Ok(plan.columns(span))
}

/// With no `names`, the columns keep their own.
pub(super) fn with_names(
    plan: Arc<LogicalPlan>,
    names: &[String],
    span: &Span,
) -> Result<Arc<LogicalPlan>> {
    if names.is_empty() {
        return Ok(plan);
    }
    if names.len() != plan.width() {
        let message = format!(
            "the query gives {} columns, where {} are named",
            plan.width(),
            names.len()
        );
        return Err(invalid(message, span));
    }

    let named = names.iter().cloned().zip(plan.columns(span));
    Ok(plan.project(named.collect()))
}

pub(super) fn distinct(input: &Arc<LogicalPlan>, span: &Span) -> Result<Arc<LogicalPlan>> {
    Ok(input.aggregate(Aggregate {
        keys: known_columns(input, span)?,
        calls: Vec::new(),
        span: span.clone(),
    }))
}
