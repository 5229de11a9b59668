//! A plan in plain terms, so that two queries can be compared whatever their wording.

use std::path::PathBuf;

use common::source::Span;
use itertools::Itertools;
use sql::{DataType, Field};

use crate::expr::{Expr, Kind};
use crate::plan::{Node, Plan};
use crate::query::Query;
use crate::time::Zone;
use crate::window::Window;

#[derive(Debug, Clone, Default)]
pub struct Outline {
    pub sources: Vec<SourceOutline>,
    pub windows: Vec<WindowOutline>,
    pub filters: Vec<Term>,
    pub groupings: Vec<Grouping>,
    pub rankings: Vec<Ranking>,
    /// What each column of the result holds.
    pub columns: Vec<Term>,
    /// Every literal that a column of a source is compared with, as it would be printed.
    pub constants: Vec<(String, String)>,
    pub zone: Option<Zone>,
}

/// An expression, spelled out down to the columns of its sources.
#[derive(Debug, Clone)]
pub struct Term {
    pub meaning: String,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct SourceOutline {
    pub name: String,
    pub path: PathBuf,
    pub fields: Vec<Field>,
    pub is_nullable: Vec<bool>,
    /// The column that the event time is computed from.
    pub time_column: Option<usize>,
    /// How far the watermark is behind, if by a constant.
    pub delay: Option<i64>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct WindowOutline {
    pub window: Window,
    pub partition: Vec<Term>,
}

#[derive(Debug, Clone)]
pub struct Grouping {
    pub keys: Vec<Term>,
    pub is_windowed: bool,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct Ranking {
    pub partition: Vec<Term>,
    pub is_windowed: bool,
    /// Each key ends in `ASC` or `DESC`.
    pub order: Vec<Term>,
    pub limit: Option<u64>,
    pub limit_span: Span,
    pub span: Span,
}

impl Query {
    pub fn outline(&self) -> Outline {
        let mut outline = Outline {
            zone: Some(self.config.zone),
            ..Outline::default()
        };
        outline.columns = outline.add(&self.plan, self.span());
        outline
    }
}

impl Outline {
    /// Returns the meaning of each of the plan's columns.
    fn add(&mut self, plan: &Plan, span: &Span) -> Vec<Term> {
        let named = |meaning: &str| Term {
            meaning: meaning.to_owned(),
            span: span.clone(),
        };
        let mut input: Vec<Term> = plan
            .node
            .inputs()
            .into_iter()
            .flat_map(|input| self.add(input, span))
            .collect();
        for expr in plan
            .node
            .expressions()
            .into_iter()
            .filter(|_| plan.node.inputs().len() == 1)
        {
            expr.visit(&mut |part| self.constants.extend(compared_constant(part, &input)));
        }
        let all = |exprs: &[Expr], input: &[Term]| {
            exprs.iter().map(|expr| term(expr, input)).collect_vec()
        };
        match &plan.node {
            Node::Scan(source) => {
                let clock = source.clock.as_ref();
                self.sources.push(SourceOutline {
                    name: source.name.clone(),
                    path: source
                        .fixture
                        .as_ref()
                        .map_or(&source.path, |file| &file.fixture.data)
                        .clone(),
                    fields: source.fields.clone(),
                    is_nullable: source.is_nullable.clone(),
                    time_column: clock.and_then(|clock| clock.time.columns().first().copied()),
                    delay: clock.and_then(|clock| match &clock.watermark.arguments[..] {
                        _ if clock.watermark == clock.time => Some(0),
                        [time, delay]
                            if *time == clock.time && delay.data_type == DataType::Interval =>
                        {
                            delay.as_literal()?.as_int()
                        }
                        _ => None,
                    }),
                    span: source.span.clone(),
                });
                input.extend(plan.slots.iter().map(|slot| named(&slot.name)));
            }
            Node::Values(_) => input.extend(plan.slots.iter().map(|slot| named(&slot.name))),
            Node::Project(_, columns) => return all(columns, &input),
            Node::Expand(_, projections) => return all(&projections[0], &input),
            Node::Filter(_, condition) => self
                .filters
                .extend(all(&condition.clone().conjuncts(), &input)),
            Node::Window(node) => {
                self.windows.push(WindowOutline {
                    window: (*node.window).clone(),
                    partition: all(&node.partition, &input),
                });
                input.extend(["window_start", "window_end", "window_time"].map(named));
            }
            Node::Aggregate(node) => {
                let keys = all(&node.keys, &input);
                let is_windowed = node.input.window_keys(&node.keys).is_some();
                self.groupings.push(Grouping {
                    keys: keys.clone(),
                    is_windowed,
                    span: node.span.clone(),
                });
                let calls = node.calls.iter().map(|call| {
                    let argument = if call.argument.as_literal().is_some() {
                        "*".into()
                    } else {
                        term(&call.argument, &input).meaning
                    };
                    let name = crate::aggregate::Aggregator::NAMES
                        .iter()
                        .find(|known| known.1 == call.function)
                        .map_or("", |known| known.0);
                    let filter = call
                        .filter
                        .iter()
                        .map(|filter| format!(" FILTER (WHERE {})", term(filter, &input).meaning))
                        .join("");
                    let meaning = format!(
                        "{name}({}{argument}){filter}",
                        if call.is_distinct { "DISTINCT " } else { "" }
                    );
                    Term {
                        meaning,
                        span: call.span.clone(),
                    }
                });
                return keys.into_iter().chain(calls).collect();
            }
            Node::Rank(node) => {
                let order = node.order.iter().map(|key| Term {
                    meaning: format!(
                        "{} {}",
                        term(&key.expr, &input).meaning,
                        if key.direction.descending {
                            "DESC"
                        } else {
                            "ASC"
                        }
                    ),
                    span: key.span.clone(),
                });
                self.rankings.push(Ranking {
                    partition: all(&node.partition, &input),
                    is_windowed: node.input.window_keys(&node.partition).is_some(),
                    order: order.collect(),
                    limit: node.limit,
                    limit_span: node.limit_span.clone(),
                    span: node.span.clone(),
                });
                input.push(Term {
                    meaning: "ROW_NUMBER()".into(),
                    span: node.span.clone(),
                });
            }
            Node::Join(_) | Node::Union(_) => input.truncate(plan.width()),
        }
        input
    }
}

fn compared_constant(expr: &Expr, input: &[Term]) -> Option<(String, String)> {
    let [column, literal] = &expr.arguments[..] else {
        return None;
    };
    let (column, literal) = if literal.as_literal().is_some() {
        (column, literal)
    } else {
        (literal, column)
    };
    let value = literal
        .as_literal()
        .filter(|value| !value.is_null() && expr.data_type == DataType::Boolean)?;
    Some((
        input[column.as_column()?].meaning.clone(),
        value.print(&literal.data_type).replace('%', ""),
    ))
}

fn term(expr: &Expr, input: &[Term]) -> Term {
    const MAX_LENGTH: usize = 400;
    let arguments = || {
        expr.arguments
            .iter()
            .map(|argument| term(argument, input).meaning)
    };
    let mut meaning = match &expr.kind {
        Kind::Column(index) if input[*index].meaning.ends_with(')') => {
            return input[*index].clone();
        }
        Kind::Column(index) => input[*index].meaning.clone(),
        Kind::Literal(value) if expr.data_type.is_text() => {
            format!("'{}'", value.print(&expr.data_type))
        }
        Kind::Literal(value) => value.print(&expr.data_type),
        Kind::Call(function) if function.name() == "CAST" => arguments().join(""),
        Kind::Call(function) if !function.name().starts_with(char::is_alphabetic) => {
            arguments().join(&format!(" {} ", function.name()))
        }
        Kind::Call(function) => {
            format!(
                "{}({})",
                function.name().to_uppercase(),
                arguments().join(", ")
            )
        }
        Kind::And => format!("({})", arguments().join(" AND ")),
        Kind::Or => format!("({})", arguments().join(" OR ")),
        Kind::Case => format!("CASE({})", arguments().join(", ")),
        Kind::Coalesce => format!("COALESCE({})", arguments().join(", ")),
        Kind::Subquery(_) | Kind::Pending(_) => "(SELECT …)".into(),
    };
    meaning.truncate(meaning.floor_char_boundary(MAX_LENGTH));
    Term {
        meaning,
        span: expr.span.clone(),
    }
}
