//! A result with no rows says where they went.

use crate::support::{Folder, ORDERS};

#[test]
fn the_oracle_names_the_operator_that_lost_the_last_row() {
    let tumble = "TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' MINUTE))";
    for (query, words) in [
        (
            "SELECT * FROM orders WHERE amount > 99".to_owned(),
            "4 rows got this far, and none meets this condition",
        ),
        (
            "SELECT shop FROM orders GROUP BY shop HAVING COUNT(*) > 9".to_owned(),
            "2 rows got this far",
        ),
        (
            format!(
                "SELECT COUNT(*) FROM {tumble} WHERE window_end < window_start GROUP BY window_start, window_end"
            ),
            "none meets this condition",
        ),
        (
            format!(
                "SELECT COUNT(*) FROM {tumble} WHERE order_id = 4 GROUP BY window_start, window_end"
            ),
            "1 row got this far, and each is late",
        ),
        (
            "SELECT a.shop FROM orders a JOIN orders b ON a.order_id = b.amount".to_owned(),
            "4 rows and 4 rows got this far, and no pair",
        ),
    ] {
        let lab = Folder::with_query(&format!("{query};"));
        lab.save_expected("q");
        lab.results("verify")
            .exits(0)
            .gives("q", "pass", "no-rows")
            .says(words);
    }
}

#[test]
fn without_the_oracle_the_places_that_can_lose_rows_are_named() {
    let lab = Folder::with_query("SELECT shop FROM orders WHERE amount > 99;");
    lab.save_expected("q");
    let explains = |script: String| {
        lab.write("q.sql", script)
            .results("verify")
            .gives("q", "unverified", "no-rows")
    };

    explains(format!(
        "{ORDERS}SELECT shop FROM orders WHERE COSH(amount) < 0;"
    ))
    .says("they are lost here");
    explains(format!(
        "{ORDERS}SELECT shop FROM orders\nJOIN UNNEST(ARRAY[1]) AS u (n) ON n > 1;"
    ))
    .says("q.sql:4  JOIN");

    let timed = ORDERS.replace("amount INT,", "amount INT, pt AS PROCTIME(),");
    explains(format!(
        "{timed}SELECT shop FROM orders GROUP BY shop, TUMBLE(pt, INTERVAL '1' HOUR);"
    ))
    .says("processing time");
}

#[test]
fn no_rows_from_no_rows_is_no_surprise() {
    let lab = Folder::with_fixture("n INT", "n\n", "SELECT n FROM t WHERE n > 0;");
    lab.save_expected("q");
    lab.results("verify").never_gives("no-rows");

    lab.edit("q.sql", "n > 0", "COSH(n) > 0");
    lab.results("verify").never_gives("no-rows");
}
