//! A query that has been understood, and what can be said of it before any row is read.

use std::sync::Arc;

use common::finding::{Finding, Severity};
use common::source::{SourceFile, Span};
use common::tableau::Mode;
use lab::program::{Catalog, Namespace, Output, Settings};
use sql::{DataType, Field, Token, span_of, tokenize};

use crate::answer::Rows;
use crate::bind::{Bound, bind, known_columns};
use crate::conditions::{Conditions, Config};
use crate::expr::Expr;
use crate::plan::{Direction, Node, Plan, Role, Slot, Updates};
use crate::problem::{Result, unsupported};
use crate::source::Source;
use crate::value::Value;

#[derive(Debug)]
pub struct Query {
    /// Gives the values as they are printed.
    pub(crate) plan: Arc<Plan>,
    pub(crate) config: Config,
    /// The roles of the result's columns.
    pub(crate) slots: Vec<Slot>,
    fields: Vec<Field>,
    order: Vec<(usize, Direction)>,
    span: Span,
}

/// Rows that a query can read by name.
#[derive(Debug, Clone)]
pub struct Relation {
    pub name: String,
    pub fields: Vec<Field>,
    pub rows: Arc<Rows>,
}

impl Query {
    pub fn bind(output: &Output, conditions: &Conditions) -> Result<Self> {
        let config = Config::new(conditions, &output.settings, &output.span)?;
        Self::new(
            output.query.tokens(),
            &output.catalog,
            &output.namespace,
            &[],
            config,
        )
    }

    /// A batch query over `tables`. Findings point at `span`.
    pub fn over_tables(sql: &str, span: &Span, tables: &[Relation]) -> Result<Self> {
        let tokens = tokenize(&SourceFile::new("", sql)).map_err(|finding| finding.at(span))?;
        let tokens: Vec<Token> = tokens
            .into_iter()
            .map(|token| Token {
                span: span.clone(),
                ..token
            })
            .collect();
        let [statement] = sql::split_statements(&tokens)?[..] else {
            return Err(crate::problem::invalid("this must be one query", span));
        };
        let config = Config {
            mode: Mode::Batch,
            ..Config::new(&Conditions::lab(None), &Settings::new(), span)?
        };
        Self::new(
            statement,
            &Catalog::default(),
            &Namespace::default(),
            tables,
            config,
        )
    }

    fn new(
        tokens: &[Token],
        catalog: &Catalog,
        namespace: &Namespace,
        tables: &[Relation],
        config: Config,
    ) -> Result<Self> {
        let table = |relation: &Relation| {
            let slots = relation
                .fields
                .iter()
                .map(|field| Slot::plain(&field.name, &field.data_type));
            (
                relation.name.clone(),
                Plan::new(
                    Node::Values(Arc::clone(&relation.rows)),
                    slots.collect(),
                    Updates::Never,
                ),
            )
        };
        let span = span_of(tokens);
        let tables = tables.iter().map(table).collect();
        let Bound { plan, order } =
            crate::on_workers(|| bind(tokens, catalog, namespace, tables, &config))?;
        let printed = |column: Expr| match column.data_type {
            DataType::TimestampLtz(precision) => column.cast(&DataType::Timestamp(precision)),
            DataType::Row(_) | DataType::Array(_) => column.cast(&DataType::STRING),
            DataType::Interval | DataType::IntervalMonths => {
                Err(unsupported("an interval in a result", &span))
            }
            _ => Ok(column),
        };
        let columns: Vec<Expr> = known_columns(&plan, &span)?
            .into_iter()
            .map(printed)
            .collect::<Result<_>>()?;
        let fields = plan
            .slots
            .iter()
            .zip(&columns)
            .map(|(slot, column)| Field::new(&slot.name, column.data_type.clone()))
            .collect();
        let checkable = |(column, direction, span): (Option<usize>, Direction, Span)| match column {
            Some(column) => Ok((column, direction)),
            None => Err(unsupported(
                "an order by what the result does not show",
                &span,
            )),
        };
        let order = order
            .into_iter()
            .filter(|_| !config.is_streaming())
            .map(checkable)
            .collect::<Result<_>>()?;
        let slots = plan.slots.clone();
        let plan = plan.project(
            slots
                .iter()
                .map(|slot| slot.name.clone())
                .zip(columns)
                .collect(),
        );
        Ok(Self {
            plan,
            config,
            slots,
            fields,
            order,
            span,
        })
    }

    /// The result's columns as they are printed: a `TIMESTAMP_LTZ` is a local time, a `ROW` text.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// Whether the two give the same rows on any data, because they have one plan.
    pub fn is_same(&self, other: &Self) -> bool {
        (&self.plan, &self.config, &self.order) == (&other.plan, &other.config, &other.order)
    }

    pub fn span(&self) -> &Span {
        &self.span
    }

    pub fn mode(&self) -> Mode {
        self.config.mode
    }

    pub fn updates(&self) -> Updates {
        if self.config.is_streaming() {
            self.plan.updates
        } else {
            Updates::Never
        }
    }

    /// Whether the result hangs on a time zone that nothing has named.
    pub fn assumes_utc(&self) -> bool {
        let mut uses_zone = false;
        for expr in self
            .plan
            .all_operators()
            .into_iter()
            .flat_map(|plan| plan.node.expressions())
        {
            expr.visit(&mut |part| {
                uses_zone |= matches!(part.data_type, DataType::TimestampLtz(_))
                    || matches!(
                        part.function_name(),
                        Some("UNIX_TIMESTAMP" | "FROM_UNIXTIME")
                    );
            });
        }
        uses_zone && self.config.assumes_utc
    }

    /// The result's columns that say which window a row belongs to.
    pub fn window_columns(&self) -> Vec<usize> {
        let is_bound = |index: &usize| {
            matches!(
                self.slots[*index].role,
                Role::WindowStart(_) | Role::WindowEnd(_)
            )
        };
        (0..self.slots.len()).filter(is_bound).collect()
    }

    /// The result's columns that tell its rows apart, as far as the plan says.
    pub fn key_columns(&self) -> Vec<usize> {
        keys_of(&self.plan).unwrap_or_else(|| self.window_columns())
    }

    pub fn is_ordered(&self) -> bool {
        !self.order.is_empty()
    }

    /// How `ORDER BY` sorts two rows of the result.
    pub fn compare(&self, a: &[Value], b: &[Value]) -> std::cmp::Ordering {
        let mut orders = self
            .order
            .iter()
            .map(|(column, direction)| direction.compare(&a[*column], &b[*column]));
        orders
            .find(|order| order.is_ne())
            .unwrap_or(std::cmp::Ordering::Equal)
    }

    /// Why Flink refuses this query, if the plan shows it.
    pub fn refusal(&self) -> Option<Finding> {
        crate::lint::refusals(self)
            .into_iter()
            .find(|finding| finding.severity == Severity::Error)
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        self.plan
            .all_operators()
            .into_iter()
            .filter_map(|plan| match &plan.node {
                Node::Scan(source) => Some(&**source),
                _ => None,
            })
    }
}

fn keys_of(plan: &Plan) -> Option<Vec<usize>> {
    match &plan.node {
        Node::Aggregate(node) => Some((0..node.keys.len()).collect()),
        Node::Rank(node) => Some(
            node.partition
                .iter()
                .filter_map(Expr::as_column)
                .chain([node.input.width()])
                .collect(),
        ),
        Node::Filter(input, _) => keys_of(input),
        Node::Project(input, columns) => {
            let keys = keys_of(input)?;
            let is_key = |index: &usize| {
                let read = columns[*index].columns();
                !read.is_empty() && read.iter().all(|column| keys.contains(column))
            };
            Some((0..columns.len()).filter(is_key).collect())
        }
        _ => None,
    }
}
