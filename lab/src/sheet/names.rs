//! Matches the names in a file with those of a table.

/// `Order ID` names the column `order_id`.
pub fn is_same_name(a: &str, b: &str) -> bool {
    a == b || (letters(a).next().is_some() && letters(a).eq(letters(b)))
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    let letters = name.chars().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase)
}

/// The one of `names` that is `wanted`, exactly if possible. The error is that two are.
pub fn find_name<'n>(
    names: impl Iterator<Item = &'n str>,
    wanted: &str,
) -> Result<Option<usize>, String> {
    let mut alike: Vec<_> = names
        .enumerate()
        .filter(|(_, name)| is_same_name(name, wanted))
        .collect();
    if alike.iter().any(|(_, name)| *name == wanted) {
        alike.retain(|(_, name)| *name == wanted);
    }

    match alike[..] {
        [] => Ok(None),
        [(place, _)] => Ok(Some(place)),
        _ => Err(format!("two columns are named `{wanted}`")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_punctuation_do_not_matter_unless_they_are_all() {
        assert!(is_same_name("Order ID", "order_id"));
        assert!(is_same_name("#", "#"));
        assert!(!is_same_name("#", "%"));
    }

    #[test]
    fn the_exact_name_wins_and_two_alike_are_refused() {
        let find = |wanted| find_name(["ID", "id", "x"].into_iter(), wanted);

        assert_eq!(find("id"), Ok(Some(1)));
        assert_eq!(find("y"), Ok(None));
        assert_eq!(find("Id"), Err("two columns are named `Id`".into()));
    }
}
