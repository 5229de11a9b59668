use crate::support::Folder;

#[test]
fn it_finds_flinks_lost_rows_from_the_sql_alone_and_shrinks_them() {
    let bugs = Folder::copy_of("tests/conformance/engine-bugs");
    for (name, version) in [("zone-daily", "2.3.0"), ("offset-on-flink-2_2_1", "2.2.1")] {
        let folder = Folder::new();
        folder
            .write("q.sql", bugs.read(&format!("{name}.sql")))
            .run(&format!("hunt q.sql --budget 5m --flink-version {version}"))
            .exits(1)
            .says("engine-bug");
        assert!(folder.read("hunt-q/data/orders.csv").lines().count() <= 4);
        folder
            .results("verify hunt-q")
            .gives("q", "fail", "engine-bug");
        folder
            .results(&format!("run-all hunt-q --flink-version {version}"))
            .gives("q", "fail", "engine-bug");
    }
}

#[test]
fn it_finds_nothing_in_the_lab_nor_in_generated_queries() {
    let desk = super::warm::Desk::new(Folder::new());
    desk.run("init .").exits(0);
    desk.run("up").exits(0);
    lab::builtin::step_names().for_each(|step| {
        drop(
            desk.run(&format!("hunt {step}.sql --data-sets 8"))
                .exits(0)
                .says("8 agree"),
        )
    });
    let ran = desk
        .run("hunt --random-queries --data-sets 96 --budget 10m")
        .exits(0)
        .says("96 data sets");
    let agreed: u32 = ran
        .stdout
        .rsplit("sets: ")
        .next()
        .unwrap()
        .split(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!(agreed >= 87, "{}", ran.stdout);
}
