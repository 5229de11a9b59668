//! The built-in lab's orders, generated from a seed.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use chrono::DateTime;

/// The seed of `labs/windows/data/windows_orders.csv`.
pub const DEFAULT_SEED: u64 = 1;

const MINUTE: i64 = 60_000;
/// 2026-03-01 09:00.
const OPENING: i64 = 1_772_355_600_000;
const SHOPS: [&str; 4] = ["north", "south", "east", "west"];

/// An order's time in milliseconds since the opening, and its shop.
type Order = (i64, &'static str);

/// Three hours of orders as CSV, with every edge case that the lab teaches, whatever the seed.
pub fn generate(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut orders: BTreeMap<i64, &str> = BTreeMap::new();
    let mut time = 0;
    while time < 175 * MINUTE {
        // Sparse at first, so that the first 20 orders reach past the boundary at 09:10.
        time += if time < 10 * MINUTE {
            random.i64(35_000..90_000)
        } else {
            random.i64(1..65_000)
        };
        orders.insert(time, SHOPS[random.usize(..SHOPS.len())]);
    }
    // A window with a single shop.
    orders
        .range_mut(70 * MINUTE..80 * MINUTE)
        .for_each(|(_, shop)| *shop = "north");
    // Rows on a boundary, and one just before.
    for time in [
        10 * MINUTE,
        30 * MINUTE - 1,
        30 * MINUTE,
        60 * MINUTE,
        125 * MINUTE,
    ] {
        orders.insert(time, SHOPS[random.usize(..SHOPS.len())]);
    }
    // A gap that only just keeps a session open, and one that only just ends it.
    for (start, shop, gap) in [
        (41 * MINUTE, "east", 5 * MINUTE),
        (101 * MINUTE, "west", 5 * MINUTE + 1),
    ] {
        orders.retain(|time, other| *other != shop || !(start..=start + gap).contains(time));
        orders.extend([(start, shop), (start + gap, shop)]);
    }
    let orders: Vec<Order> = orders.into_iter().collect();
    let amounts = loop {
        let mut amounts: Vec<i64> = (100..5000).collect();
        random.shuffle(&mut amounts);
        if !revenues_tie(&orders, &amounts) {
            break amounts;
        }
    };
    let mut csv = String::new();
    for (id, ((time, shop), amount)) in (1..).zip(orders.iter().zip(amounts)) {
        let time = DateTime::from_timestamp_millis(OPENING + time).unwrap_or_default();
        let _ = writeln!(csv, "{id},{shop},{amount},{}", time.format("%F %T%.3f"));
    }
    csv
}

fn revenues_tie(orders: &[Order], amounts: &[i64]) -> bool {
    let mut revenues: BTreeMap<(i64, &str), i64> = BTreeMap::new();
    for ((time, shop), amount) in orders.iter().zip(amounts) {
        *revenues.entry((time / (10 * MINUTE), shop)).or_default() += amount;
    }
    let mut seen = HashSet::new();
    !revenues
        .into_iter()
        .all(|((window, _), revenue)| seen.insert((window, revenue)))
}
