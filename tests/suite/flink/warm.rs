use std::time::Duration;

use super::support::{Desk, ENDLESS};
use crate::support::{Folder, Signal, TUMBLE, eventually, signal};

#[test]
fn a_warm_engine_leaks_nothing_is_replaced_if_it_dies_and_stops_when_idle() {
    let in_tokyo = format!("SET 'table.local-time-zone' = 'Asia/Tokyo'; {TUMBLE}");
    let desk = Desk::new(Folder::with_query(&in_tokyo));
    desk.run("up").exits(0).says("is up");
    desk.lab
        .write("zone.sql", "SELECT TO_TIMESTAMP_LTZ(0, 3) AS epoch;")
        .write("leak.sql", "SELECT * FROM orders;")
        .write("z.sql", ENDLESS);

    for _ in 0..2 {
        desk.run("run-all --timeout 10s --format json")
            .exits(1)
            .says("warm")
            .judges("q", "pass")
            .judges("zone", "pass")
            .gives("leak", "fail", "rejected")
            .gives("z", "fail", "timed-out");
    }

    signal(Signal::KILL, desk.pid());
    eventually("status saw the death", || desk.status().contains("died"));
    desk.run("run-all --only q")
        .exits(0)
        .says("has died")
        .says("warm");
    desk.run("down").exits(0).says("stopped");

    desk.run("up --idle 1s").exits(0);
    eventually("it stopped by itself", || {
        // Asking is a use too, so the questions come more slowly than the engine tires.
        std::thread::sleep(Duration::from_secs(2));
        desk.status().contains("No engine")
    });
}
