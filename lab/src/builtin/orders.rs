//! The built-in lab's orders, generated from a seed.

use std::collections::{BTreeMap, HashSet};

use chrono::DateTime;
use fastrand::Rng;

/// The seed of `labs/windows/data/windows_orders.csv`.
pub const DEFAULT_SEED: u64 = 1;

const MINUTE: i64 = 60_000;
/// 2026-03-01 09:00.
const OPENING: i64 = 1_772_355_600_000;
const SHOPS: [&str; 4] = ["north", "south", "east", "west"];

/// Each order's shop, by its time in milliseconds since the opening.
type Orders = BTreeMap<i64, &'static str>;

/// Three hours of orders as CSV, with every edge case that the lab teaches, whatever the seed.
pub fn generate(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut orders = steady_orders(&mut random);
    add_edge_cases(&mut orders, &mut random);

    let amounts = amounts_without_ties(&orders, &mut random);
    to_csv(&orders, &amounts).expect("memory takes every write")
}

fn any_shop(random: &mut Rng) -> &'static str {
    SHOPS[random.usize(..SHOPS.len())]
}

fn steady_orders(random: &mut Rng) -> Orders {
    let mut orders = Orders::new();
    let mut time = 0;
    while time < 175 * MINUTE {
        // Sparse at first, so that the first 20 orders reach past the boundary at 09:10.
        let pause = if time < 10 * MINUTE {
            35_000..90_000
        } else {
            1..65_000
        };
        time += random.i64(pause);
        orders.insert(time, any_shop(random));
    }
    orders
}

fn add_edge_cases(orders: &mut Orders, random: &mut Rng) {
    // A window with a single shop.
    for (_, shop) in orders.range_mut(70 * MINUTE..80 * MINUTE) {
        *shop = "north";
    }

    // Rows on a boundary, and one just before.
    for time in [
        10 * MINUTE,
        30 * MINUTE - 1,
        30 * MINUTE,
        60 * MINUTE,
        125 * MINUTE,
    ] {
        orders.insert(time, any_shop(random));
    }

    // A gap that only just keeps a session open, and one that only just ends it.
    for (start, shop, gap) in [
        (41 * MINUTE, "east", 5 * MINUTE),
        (101 * MINUTE, "west", 5 * MINUTE + 1),
    ] {
        orders.retain(|time, other| *other != shop || !(start..=start + gap).contains(time));
        orders.extend([(start, shop), (start + gap, shop)]);
    }
}

/// No two orders have the same amount, and no two shops the same revenue in a window.
fn amounts_without_ties(orders: &Orders, random: &mut Rng) -> Vec<i64> {
    loop {
        let mut amounts: Vec<i64> = (100..5000).collect();
        random.shuffle(&mut amounts);
        if !revenues_tie(orders, &amounts) {
            return amounts;
        }
    }
}

fn revenues_tie(orders: &Orders, amounts: &[i64]) -> bool {
    let mut revenues: BTreeMap<(i64, &str), i64> = BTreeMap::new();
    for ((time, shop), amount) in orders.iter().zip(amounts) {
        let window = time / (10 * MINUTE);
        *revenues.entry((window, shop)).or_default() += amount;
    }

    let distinct: HashSet<_> = revenues
        .iter()
        .map(|((window, _), revenue)| (window, revenue))
        .collect();
    distinct.len() < revenues.len()
}

fn to_csv(orders: &Orders, amounts: &[i64]) -> Result<String, Box<dyn std::error::Error>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for (id, ((time, shop), amount)) in (1..).zip(orders.iter().zip(amounts)) {
        let time = DateTime::from_timestamp_millis(OPENING + time).unwrap_or_default();
        writer.serialize((id, shop, amount, time.format("%F %T%.3f").to_string()))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_seed_gives_the_labs_own_file() {
        let own = include_str!("../../../labs/windows/data/windows_orders.csv");

        assert_eq!(generate(DEFAULT_SEED), own);
    }

    #[test]
    fn another_seed_gives_other_orders_with_the_same_edge_cases() {
        let orders = generate(2);

        assert_ne!(orders, generate(DEFAULT_SEED));
        for time in [
            "09:29:59.999",
            "09:30:00.000",
            "09:46:00.000",
            "10:46:00.001",
        ] {
            assert!(orders.contains(time), "{time}");
        }
    }
}
