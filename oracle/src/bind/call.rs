//! Calls by name: scalar functions, aggregates and `ROW_NUMBER`.

use common::source::Span;
use sql::DataType;
use sqlparser::ast::{self, FunctionArg, FunctionArgExpr, FunctionArguments};

use super::Binder;
use super::scalar::{Context, PendingRank, case};
use super::syntax::name_parts;
use crate::functions::{AggregateCall, Aggregator, Expr, Kind, Pending, call};
use crate::values::{Result, Value, invalid, unsupported};

const SPREADS: [&str; 6] = [
    "VAR_POP",
    "VAR_SAMP",
    "VARIANCE",
    "STDDEV_POP",
    "STDDEV_SAMP",
    "STDDEV",
];

impl Binder<'_> {
    pub(super) fn function(
        &self,
        function: &ast::Function,
        context: Context,
        span: &Span,
    ) -> Result<Expr> {
        let name = name_parts(&function.name).join(".").to_uppercase();
        if self.shared.catalog.functions.contains(&name) {
            return Err(unsupported(
                format!("the user-defined function {name}"),
                span,
            ));
        }
        let unknown = || unsupported(format!("this call of {name}"), span);
        let (given, is_distinct) = match &function.args {
            FunctionArguments::None => (&[][..], false),
            FunctionArguments::List(list) if list.clauses.is_empty() => (
                &list.args[..],
                list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct),
            ),
            _ => return Err(unknown()),
        };
        if !function.within_group.is_empty() || function.null_treatment.is_some() {
            return Err(unknown());
        }
        match &function.over {
            Some(ast::WindowType::WindowSpec(over))
                if name == "ROW_NUMBER" && over.window_frame.is_none() =>
            {
                return self.row_number(over, context, span);
            }
            Some(_) => return Err(unsupported(format!("{name} with OVER"), span)),
            None => {}
        }
        if let Some(bound) = group_window_bound(&name, context) {
            return Ok(Expr {
                span: span.clone(),
                ..bound
            });
        }
        let is_aggregate = Aggregator::named(&name).is_some() || SPREADS.contains(&name.as_str());
        let inner = if is_aggregate {
            Context {
                pendings: None,
                ..context
            }
        } else {
            context
        };
        let takes_unit = matches!(name.as_str(), "TIMESTAMPADD" | "TIMESTAMPDIFF");
        let argument = |(index, argument): (usize, &FunctionArg)| match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if name == "COUNT" => {
                Ok(Expr::int(1, span))
            }
            FunctionArg::Unnamed(FunctionArgExpr::Expr(ast::Expr::Identifier(unit)))
                if takes_unit && index == 0 =>
            {
                Ok(Expr::text(&unit.value.to_uppercase(), span))
            }
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => self.expr(expr, inner),
            _ => Err(unknown()),
        };
        let mut arguments: Vec<Expr> = given
            .iter()
            .enumerate()
            .map(argument)
            .collect::<Result<_>>()?;
        if is_aggregate {
            let filter = function
                .filter
                .as_ref()
                .map(|filter| self.boolean(filter, inner))
                .transpose()?;
            let separator = match (&arguments[..], name.as_str()) {
                ([_], _) => ",",
                ([_, separator], "LISTAGG") => separator
                    .as_literal()
                    .and_then(Value::as_text)
                    .ok_or_else(unknown)?,
                _ => return Err(unknown()),
            };
            let (separator, argument) = (separator.to_owned(), arguments.swap_remove(0));
            let plain = AggregateCall::plain(
                Aggregator::named(&name).unwrap_or(Aggregator::Sum),
                argument,
            );
            let template = AggregateCall {
                is_distinct,
                filter,
                separator,
                span: span.clone(),
                ..plain
            };
            return match Aggregator::named(&name) {
                Some(_) => aggregate(template, context),
                None if is_distinct => Err(unknown()),
                None => spread(
                    &name,
                    template,
                    context,
                    self.shared.config.is_before((2, 3)),
                ),
            };
        }
        if is_distinct || function.filter.is_some() {
            return Err(unsupported(format!("the aggregate {name}"), span));
        }
        match (name.as_str(), arguments.len()) {
            ("GROUPING" | "GROUPING_ID", 1..) if context.pendings.is_some() => Ok(Expr::new(
                Kind::Pending(Pending::Grouping),
                arguments,
                DataType::BigInt,
                span,
            )),
            ("COALESCE", 1..) | ("IFNULL", 2) => {
                let data_type =
                    Expr::unify(arguments.iter_mut(), crate::values::types::common, span)?;
                Ok(Expr::new(Kind::Coalesce, arguments, data_type, span))
            }
            ("IF", 3) => case(arguments, span),
            ("NULLIF", 2) => {
                let first = arguments[0].clone();
                case(
                    vec![call("=", arguments, span)?, Expr::null(span), first],
                    span,
                )
            }
            _ => call(&name, arguments, span),
        }
    }

    fn row_number(&self, over: &ast::WindowSpec, context: Context, span: &Span) -> Result<Expr> {
        let pendings = context
            .pendings
            .ok_or_else(|| invalid("ROW_NUMBER cannot stand here", span))?;
        let partition = over
            .partition_by
            .iter()
            .map(|key| self.expr(key, context))
            .collect::<Result<_>>()?;
        let order = over
            .order_by
            .iter()
            .map(|key| self.sort_key(key, self.expr(&key.expr, context)?));
        let ranking = PendingRank {
            partition,
            order: order.collect::<Result<_>>()?,
            span: span.clone(),
        };
        let mut pendings = pendings.borrow_mut();
        if pendings
            .ranking
            .as_ref()
            .is_some_and(|earlier| *earlier != ranking)
        {
            return Err(unsupported("two rankings in one SELECT", span));
        }
        pendings.ranking = Some(ranking);
        Ok(Expr::new(
            Kind::Pending(Pending::RowNumber),
            Vec::new(),
            DataType::BigInt,
            span,
        ))
    }
}

/// `TUMBLE_START(…)` and its kin. Flink checks that the arguments repeat those in `GROUP BY`.
fn group_window_bound(name: &str, context: Context) -> Option<Expr> {
    let (kind, bounds) = context.grouping?.window.as_ref()?;
    let suffix = name.strip_prefix(kind.name())?;
    let index = ["_START", "_END", "_ROWTIME"]
        .iter()
        .position(|known| *known == suffix)?;
    Some(bounds[index].clone())
}

fn aggregate(mut call: AggregateCall, context: Context) -> Result<Expr> {
    let span = call.span.clone();
    let pendings = context
        .pendings
        .ok_or_else(|| invalid("an aggregate cannot stand here", &span))?;
    let argument = &call.argument.data_type;
    call.data_type = (call.function.result_type(argument))
        .ok_or_else(|| unsupported(format!("this aggregate of {argument}"), &span))?;
    let (calls, data_type) = (&mut pendings.borrow_mut().calls, call.data_type.clone());
    let index = calls
        .iter()
        .position(|known| *known == call)
        .unwrap_or_else(|| {
            calls.push(call);
            calls.len() - 1
        });
    Ok(Expr::new(
        Kind::Pending(Pending::Aggregate(index)),
        Vec::new(),
        data_type,
        &span,
    ))
}

/// A variance has the type of its argument, so that of integers is whole. Before 2.3, Flink also
/// works it out in that type, `from_sums`.
fn spread(name: &str, template: AggregateCall, context: Context, from_sums: bool) -> Result<Expr> {
    let (span, x) = (&template.span, &template.argument);
    let result_type = Aggregator::Avg.result_type(&x.data_type);
    let result_type =
        result_type.ok_or_else(|| unsupported(format!("{name} of {}", x.data_type), span))?;
    let of = |function, argument| {
        aggregate(
            AggregateCall {
                function,
                argument,
                ..template.clone()
            },
            context,
        )
    };
    let binary = |operator, a: &Expr, b: &Expr| call(operator, vec![a.clone(), b.clone()], span);
    let x = x.clone().cast(if from_sums {
        &result_type
    } else {
        &DataType::Double
    })?;
    let count = of(Aggregator::Count, x.clone())?;
    let spread = if from_sums {
        let (sum, squares) = (
            of(Aggregator::Sum, x.clone())?,
            of(Aggregator::Sum, binary("*", &x, &x)?)?,
        );
        binary(
            "-",
            &squares,
            &binary("/", &binary("*", &sum, &sum)?, &count)?,
        )?
    } else {
        of(Aggregator::Spread, x)?
    };
    let one = Expr::int(1, span);
    let divisor = match name.ends_with("_POP") {
        true => count,
        false => case(
            vec![
                binary("=", &count, &one)?,
                Expr::null(span),
                binary("-", &count, &one)?,
            ],
            span,
        )?,
    };
    let variance = binary("/", &spread, &divisor)?;
    let result = if name.starts_with("STDDEV") {
        call("SQRT", vec![variance], span)?
    } else {
        variance
    };
    result.cast(&result_type)
}
