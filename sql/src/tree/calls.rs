//! Plain views of the nodes that sqlparser spells at length.

use sqlparser::ast::{self, FunctionArg, FunctionArgExpr};

/// The parts of a name, if it is a plain one.
pub fn name_parts(name: &ast::ObjectName) -> Vec<String> {
    let parts = name.0.iter().filter_map(|part| part.as_ident());
    parts.map(|part| part.value.clone()).collect()
}

/// A call such as `f(a, b)`.
pub struct Call<'a> {
    /// In upper case.
    pub name: String,
    pub arguments: &'a [FunctionArg],
}

impl<'a> Call<'a> {
    pub fn of(expr: &'a ast::Expr) -> Option<Self> {
        let ast::Expr::Function(function) = expr else {
            return None;
        };
        let ast::FunctionArguments::List(list) = &function.args else {
            return None;
        };
        Some(Self {
            name: name_parts(&function.name).join(".").to_uppercase(),
            arguments: &list.args,
        })
    }
}

/// `value` or `name => value`.
pub struct Argument<'a> {
    /// In lower case.
    pub name: Option<String>,
    pub value: &'a ast::Expr,
}

impl<'a> Argument<'a> {
    /// None if one of them is no expression, as `*` is.
    pub fn list(arguments: &'a [FunctionArg]) -> Option<Vec<Self>> {
        arguments.iter().map(Self::of).collect()
    }

    fn of(argument: &'a FunctionArg) -> Option<Self> {
        match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => Some(Self { name: None, value }),
            FunctionArg::Named {
                name,
                arg: FunctionArgExpr::Expr(value),
                ..
            } => Some(Self {
                name: Some(name.value.to_lowercase()),
                value,
            }),
            _ => None,
        }
    }
}

/// `TABLE t PARTITION BY (a, b)`, as the argument of a call. sqlparser has no node for it, so the
/// tree holds the word `TABLE` before the tuple `(t, a, b)`.
pub struct TableArgument<'a> {
    pub name: &'a [ast::Ident],
    pub partition_by: &'a [ast::Expr],
}

impl<'a> TableArgument<'a> {
    pub fn of(expr: &'a ast::Expr) -> Option<Self> {
        if let ast::Expr::Prefixed { value, .. } = expr
            && let ast::Expr::Tuple(parts) = &**value
            && let [ast::Expr::CompoundIdentifier(name), partition_by @ ..] = &parts[..]
        {
            return Some(Self { name, partition_by });
        }
        None
    }

    pub(super) fn node(
        keyword: ast::Ident,
        name: Vec<ast::Ident>,
        partition_by: Vec<ast::Expr>,
    ) -> ast::Expr {
        let mut parts = vec![ast::Expr::CompoundIdentifier(name)];
        parts.extend(partition_by);
        ast::Expr::Prefixed {
            prefix: keyword,
            value: Box::new(ast::Expr::Tuple(parts)),
        }
    }
}
