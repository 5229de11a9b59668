//! `CREATE TABLE … LIKE base (EXCLUDING OPTIONS …)`.

use common::finding::Finding;

use super::name::Name;
use super::table::{Column, ColumnKind, TableDefinition};
use crate::tokens::Cursor;

#[derive(Debug, Clone)]
pub struct Like {
    pub base: Name,
    rules: Vec<LikeRule>,
}

#[derive(Debug, Clone)]
struct LikeRule {
    excludes: bool,
    /// Such as `OPTIONS`, in upper case.
    feature: String,
}

impl Like {
    pub(super) fn read(cursor: &mut Cursor) -> Result<Self, Finding> {
        let base = Name::read(cursor)?;

        let mut rules = Vec::new();
        if cursor.eat("(") {
            while !cursor.eat(")") {
                rules.push(LikeRule {
                    excludes: cursor.identifier()?.is("EXCLUDING"),
                    feature: cursor.identifier()?.text.to_ascii_uppercase(),
                });
                cursor.eat(",");
            }
        }
        Ok(Self { base, rules })
    }

    fn includes(&self, feature: &str) -> bool {
        let rule = |name: &str| self.rules.iter().rfind(|rule| rule.feature == name);
        rule(feature)
            .or(rule("ALL"))
            .is_none_or(|rule| !rule.excludes)
    }

    /// Gives `table` all of `base` that is not excluded. The table's own parts win.
    pub fn inherit(&self, table: &mut TableDefinition, base: &TableDefinition) {
        table.columns = self.columns(std::mem::take(&mut table.columns), &base.columns);

        if self.includes("WATERMARKS") && table.watermark.is_none() {
            table.watermark = base.watermark.clone();
        }
        if self.includes("CONSTRAINTS") && table.primary_key.is_empty() {
            table.primary_key = base.primary_key.clone();
        }
        if self.includes("PARTITIONS") && table.partitioned_by.is_empty() {
            table.partitioned_by = base.partitioned_by.clone();
        }
        if self.includes("OPTIONS") {
            let mut options = base.options.clone();
            options.retain(|option| table.option(&option.key).is_none());
            options.append(&mut table.options);
            table.options = options;
        }
    }

    fn columns(&self, mut own: Vec<Column>, base: &[Column]) -> Vec<Column> {
        let mut columns = Vec::new();
        for column in base {
            let feature = match column.kind {
                ColumnKind::Physical { .. } => {
                    columns.push(column.clone());
                    continue;
                }
                ColumnKind::Metadata { .. } => "METADATA",
                ColumnKind::Computed(_) => "GENERATED",
            };

            if self.includes(feature) {
                columns.push(match own.iter().position(|own| own.name == column.name) {
                    Some(replacement) => own.remove(replacement),
                    None => column.clone(),
                });
            }
        }

        columns.extend(own);
        columns
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tokens::tokens_of;

    const BASE: &str = "base (a INT PRIMARY KEY NOT ENFORCED, b AS a + 1, ts TIMESTAMP(3) METADATA,
        WATERMARK FOR ts AS ts) WITH ('x' = 'base', 'y' = 'base')";

    fn inherited(own: &str, rules: &str) -> TableDefinition {
        let read = |sql| TableDefinition::read(&mut Cursor::new(&tokens_of(sql))).unwrap();
        let like = Like::read(&mut Cursor::new(&tokens_of(&format!("base {rules}")))).unwrap();

        let mut table = read(own);
        like.inherit(&mut table, &read(BASE));
        table
    }

    fn names(table: &TableDefinition) -> Vec<&str> {
        table.columns.iter().map(|column| &*column.name).collect()
    }

    #[test]
    fn a_table_takes_all_of_its_base_and_its_own_parts_win() {
        let table = inherited("t (c INT, b AS a + 2) WITH ('y' = 'own')", "");

        assert_eq!(names(&table), ["a", "b", "ts", "c"]);
        assert!(
            matches!(&table.columns[1].kind, ColumnKind::Computed(b) if b.to_string() == "a + 2")
        );
        assert_eq!(table.primary_key, ["a"]);
        assert_eq!(table.option_value("x").unwrap(), "base");
        assert_eq!(table.option_value("y").unwrap(), "own");
    }

    #[test]
    fn a_rule_for_one_feature_wins_over_that_for_all() {
        let table = inherited("t", "(INCLUDING METADATA, excluding all)");

        assert_eq!(names(&table), ["a", "ts"]);
        assert!(table.watermark.is_none() && table.options.is_empty());
    }
}
