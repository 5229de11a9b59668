//! Brings a plan into one normal form, so that the same query in other words gives nearly the same
//! tree, and so that the tree has the shape that Flink's planner would give it.
//!
//! Each rule takes inputs that are normal, and gives a plan that is.

mod conditions;
mod filters;
mod pass;
mod projections;

pub(crate) use pass::normalize;
