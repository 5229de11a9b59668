use crate::support::{Folder, Ran, Signal, eventually, signal, spawn};

const SCRIPT: &str = "CREATE TABLE t (order_id BIGINT, shop STRING, price DECIMAL(8, 2), ts TIMESTAMP(3), part INT METADATA FROM 'partition')
WITH ('connector' = 'kafka'); SELECT order_id, shop, price, ts FROM t;";
const CLEAN: &str = "order_id,shop,price,ts\n1,Köln,1234.5,2026-03-04 09:00:00\n2,\"a,\"\"b\"\"\",,2026-03-14 21:30:00\n";

fn expect(name: &str, content: impl AsRef<[u8]>, options: &str) -> Ran {
    Folder::new()
        .write("q.sql", SCRIPT)
        .write(name, content)
        .write(
            "lab.toml",
            format!("[tables.t]\ndata = '{name}'\n{options}"),
        )
        .run("expect q.sql")
}

#[track_caller]
fn assert_reads_as_clean(name: &str, content: impl AsRef<[u8]>) {
    let clean = expect("t.csv", CLEAN, "")
        .exits(0)
        .says("1234.50")
        .says("a,\"b\"");
    assert_eq!(expect(name, content, "").exits(0).stdout, clean.stdout);
}

#[test]
fn utf_16_is_read() {
    let units: Vec<u16> = format!("\u{feff}{CLEAN}").encode_utf16().collect();
    let bytes: Vec<u8> = units.into_iter().flat_map(u16::to_le_bytes).collect();
    assert_reads_as_clean("t.csv", bytes);
}

#[test]
fn a_file_may_have_no_header_and_blank_lines() {
    let file = "\
        1,Köln,1234.5,2026-03-04T09:00:00Z,0\r\n\
        \r\n\
        2,\"a,\"\"b\"\"\",,2026/3/14 21:30,0";
    assert_reads_as_clean("t.csv", file);
}

#[test]
fn a_german_spreadsheet_with_a_title_is_read() {
    let file = "\
        \u{feff}Orders;;;\n\
        ;;;\n\
        TS;Order ID;Shop;Price;Note\n\
        4.3.2026 9:00;1;Köln;1.234,50;x\n\
        14.3.2026 21:30;2,0;a,\"b\";;\n\
        ;;;\n";
    assert_reads_as_clean("t.CSV", file);
}

#[test]
fn an_american_spreadsheet_with_tabs_is_read() {
    let file = "\
        order_id\tshop\tprice\tts\n\
        1\t Köln \t1,234.5\t3/4/2026 9:00 AM\n\
        2\ta,\"b\"\tNULL\t3/14/2026 9:30 PM\n";
    assert_reads_as_clean("t.tsv", file);
}

#[test]
fn commas_may_have_spaces_and_lines_may_end_in_a_carriage_return() {
    let file = "\
        order_id, shop, price, ts\r\
        1, Köln, 1.2345e3, 04/03/2026 09:00\r\
        2, \"a,\"\"b\"\"\", , 14/03/2026 21:30\r";
    assert_reads_as_clean("t.csv", file);
}

#[test]
fn bars_may_part_cells_and_months_may_be_words() {
    let file = "\
        order_id|shop|price|ts\n\
        1|Köln|1 234.5|4 Mar 2026 09:00\n\
        2|a,\"b\"||March 14, 2026 21:30\n";
    assert_reads_as_clean("t.csv", file);
}

#[test]
fn json_may_be_lines_or_an_array() {
    let lines = r#"{"Order_Id":"1","shop":"Köln","price":1234.5,"ts":"2026-03-04T09:00:00"}

{"ts":"2026-03-14 21:30:00","order_id":2.0,"shop":"a,\"b\""}"#;
    assert_reads_as_clean("t.jsonl", lines);

    let array = r#"[{"order_id":1,"shop":"Köln","price":"1234.50","ts":"2026-03-04 09:00:00"},
{"order_id":2,"shop":"a,\"b\"","price":null,"ts":"2026-03-14 21:30:00"}]"#;
    assert_reads_as_clean("t.json", array);
}

#[test]
fn what_is_ambiguous_names_its_line_column_and_option() {
    let dates = "order_id,shop,price,ts\n1,a,1,03/04/2026 09:00\n";
    expect("t.csv", dates, "")
        .exits(2)
        .says("t.csv:2:7")
        .says("date_order");
    expect("t.csv", dates, "date_order = 'day-first'")
        .exits(0)
        .says("2026-04-03");

    let numbers = "order_id;shop;price;ts\n1;a;1.234;2026-03-04\n";
    expect("t.csv", numbers, "")
        .exits(2)
        .says("t.csv:2:5")
        .says("decimal_mark");
    expect("t.csv", numbers, "decimal_mark = ','")
        .exits(0)
        .says("1234.00");
    expect(
        "t.csv",
        "order_id;shop;price;ts\n1.200;Ko\u{308}ln;0,5;2026-03-04\n",
        "",
    )
    .exits(0)
    .says("1200 | Köln");
    expect("t.csv", format!("{numbers}2;a;0,5;2026-03-04\n"), "")
        .exits(0)
        .says("1234.00");
}

#[test]
fn what_would_lose_or_change_data_is_refused() {
    for (from, to, place, cause) in [
        ("1234.5", "12 EUR", "t.csv:2", "column `price`"),
        ("1234.5", "123456789", "t.csv:2", "is not DECIMAL(8, 2)"),
        ("1,K", "1.5,K", "t.csv:2", "is not BIGINT"),
        ("1,K", "1.23457E+15,K", "t.csv:2", "is not BIGINT"),
        ("03-14", "02-30", "t.csv:3", "is not TIMESTAMP"),
        ("21:30:00", "21:30:00+02:00", "t.csv:3", "has an offset"),
        ("Köln", "Köln,Bonn", "t.csv:2", "5 cells"),
        ("\"\"\",", "\"\",", "t.csv:3", "never closed"),
        ("shop", "store", "t.csv:1", "no column `shop`"),
        (CLEAN, "", "t.csv:1", "empty"),
    ] {
        expect("t.csv", CLEAN.replacen(from, to, 1), "")
            .exits(2)
            .says(place)
            .says(cause);
    }
    expect(
        "t.csv",
        b"order_id,shop,price,ts\n1,K\xf6ln,1,2026-03-04\n",
        "",
    )
    .exits(2)
    .says("t.csv:2")
    .says("UTF-8");
    expect("t.csv", CLEAN.replace("shop", "store"), "absent = ['shop']")
        .exits(0)
        .never_says("Köln");
}

#[test]
fn warnings_name_the_lines_of_the_users_own_file() {
    Folder::copy_of("examples/shop")
        .run("expect tests/revenue")
        .exits(0)
        .says("payments.csv lines 10, 14")
        .says("would still be open");
}

const TEXTS: &str = "name STRING, city STRING";

fn rows(columns: &str, name: &str, content: impl AsRef<[u8]>, options: &str) -> Ran {
    Folder::with_fixture(columns, "", "SELECT * FROM t;")
        .write(name, content)
        .write(
            "lab.toml",
            format!("[tables.t]\ndata = '{name}'\n{options}"),
        )
        .run("expect q.sql")
}

#[test]
fn a_first_row_of_other_words_is_not_guessed_to_be_data() {
    let clean = rows(TEXTS, "t.csv", "name,city\n张三,北京\n", "")
        .exits(0)
        .stdout;

    for header in ["姓名,城市", "Nom,Ville"] {
        let file = format!("{header}\n张三,北京\n");
        rows(TEXTS, "t.csv", &file, "")
            .exits(2)
            .says("t.csv:1")
            .says("header = true");
        assert_eq!(
            rows(TEXTS, "t.csv", &file, "header = true").exits(0).stdout,
            clean
        );
    }
    assert_eq!(
        rows(TEXTS, "t.csv", "name,城市\n张三,北京\n", "header = true")
            .exits(0)
            .stdout,
        clean
    );
    rows(TEXTS, "t.csv", "城市,name\n北京,张三\n", "header = true")
        .exits(2)
        .says("no column `city`");
    assert_eq!(
        rows(TEXTS, "t.csv", "张三,北京\n", "header = false")
            .exits(0)
            .stdout,
        clean
    );

    for data in ["u1,Paris\nu2,Rome\n", "bob,Paris\nann,Paris\n"] {
        rows(TEXTS, "t.csv", data, "").exits(0).says("2 rows");
    }
    rows("name STRING, n INT", "t.csv", "姓名,数量\n张三,1\n", "")
        .exits(2)
        .says("header = true");
}

#[test]
fn data_above_the_header_is_never_dropped_as_a_title() {
    let far_above = "u1,Paris\nu2,Rome\n".repeat(15) + "name,city\nx,y\n";
    for (columns, file, place) in [
        (TEXTS, "bob,Paris\nann,Rome\nname,city\nx,y\n", "t.csv:1"),
        (TEXTS, "bob,\nname,city\nx,y\n", "t.csv:1"),
        (TEXTS, &far_above, "t.csv:31"),
        (
            "id INT, c STRING",
            "1,Rome\nid,c,extra\n2,Paris,x\n",
            "t.csv:1",
        ),
        ("name STRING", "bob\nname\nann\n", "t.csv:1"),
        (
            "a INT, b INT, c INT",
            "Counts\n1,,\na,b,c\n4,5,6\n",
            "t.csv:2",
        ),
    ] {
        rows(columns, "t.csv", file, "")
            .exits(2)
            .says(place)
            .says("above");
    }

    for (columns, file) in [
        (TEXTS, "Customers\nname,city\nx,y\n"),
        (TEXTS, "Our customers,\nname,city\nx,y\n"),
        (TEXTS, "sep=;\nname;city\nx;y\n"),
        ("n INT", "Counts\nn\n1\n"),
        ("name STRING, n INT", "Exported,2026-03-01\nname,n\nx,1\n"),
    ] {
        rows(columns, "t.csv", file, "").exits(0).says("1 row");
    }
}

#[test]
fn a_second_header_or_a_ruled_line_is_never_a_row() {
    for header in [
        "name,city\n",
        "\u{feff}name,city\n",
        "\u{feff}\"name\",\"city\"\n",
    ] {
        rows(TEXTS, "t.csv", format!("{header}a,b\n{header}c,d\n"), "")
            .exits(0)
            .says("2 rows");
    }

    for (columns, file, place) in [
        (TEXTS, "name,city\na,b\nCity,Name\nd,c\n", "t.csv:3"),
        (
            TEXTS,
            "| name | city |\n|---|:---:|\n| a | b |\n",
            "t.csv:2",
        ),
        ("name STRING", " name \n------\n a \n(1 row)\n", "t.csv:2"),
    ] {
        rows(columns, "t.csv", file, "").exits(2).says(place);
    }
    rows(TEXTS, "t.csv", "name,city\n-,-\n---,---\nname,name\n", "")
        .exits(0)
        .says("3 rows");
}

#[test]
fn json_is_known_by_its_content_and_its_numbers_have_a_point() {
    let clean = rows(TEXTS, "t.csv", "name,city\n1,a\n", "").exits(0).stdout;
    for json in [
        "{\"name\":\"1\",\"city\":\"a\"}\n",
        "\n[\n {\"name\": 1,\n  \"city\": \"a\"}\n]",
    ] {
        assert_eq!(rows(TEXTS, "dump.txt", json, "").exits(0).stdout, clean);
    }
    rows(TEXTS, "t.tsv", "{\"a\":1}\tx\n{\"a\":2}\ty\n", "")
        .exits(0)
        .says("{\"a\":2}");

    for options in ["", "decimal_mark = ','"] {
        rows(
            "a DECIMAL(10, 3), b DECIMAL(10, 1), n INT",
            "t.jsonl",
            r#"{"a":1.234,"b":"12,5","n":1.000}"#,
            options,
        )
        .exits(0)
        .says("| 1.234 | 12.5 | 1 |");
    }
}

#[test]
fn a_point_before_three_digits_is_ambiguous_in_a_whole_number() {
    let columns = "price DECIMAL(8, 2), n INT";
    for file in ["price\tn\n2\t1.000\n", "price,n\n2,1.000\n"] {
        rows(columns, "t.tsv", file, "")
            .exits(2)
            .says("t.tsv:2")
            .says("decimal_mark");
    }
    rows("n DECIMAL(10, 0)", "t.csv", "n\n2.500\n", "")
        .exits(2)
        .says("decimal_mark");

    rows(
        columns,
        "t.tsv",
        "price\tn\n2\t1.000\n",
        "decimal_mark = ','",
    )
    .exits(0)
    .says("| 1000 |");
    rows(columns, "t.tsv", "price\tn\n2\t1.000\n2,5\t7\n", "")
        .exits(0)
        .says("| 1000 |");
    rows(columns, "t.tsv", "price\tn\n2.5\t1.000\n", "")
        .exits(0)
        .says("| 1 |");
    rows(columns, "t.tsv", "price\tn\n2\t1,000\n", "")
        .exits(0)
        .says("| 1000 |");
}

#[test]
fn a_workbook_and_a_kcat_dump_are_named() {
    let workbook = b"PK\x03\x04\x14\x00\x06\x00\x08\x00\xa4\x9b";
    rows(TEXTS, "t.xlsx", workbook, "")
        .exits(2)
        .says(".xlsx file")
        .says("CSV UTF-8");
    Folder::with_query("SELECT * FROM orders;")
        .write("orders.csv", workbook)
        .run("check")
        .exits(2)
        .says("CSV UTF-8");

    let dump =
        r#"{"topic":"t","partition":0,"offset":7,"ts":1,"key":null,"payload":"{\"name\":\"a\"}"}"#;
    rows(TEXTS, "t.json", dump, "")
        .exits(2)
        .says("kcat -J")
        .says("fromjson")
        .never_says("absent");
    rows("`offset` INT, payload STRING", "t.json", dump, "")
        .exits(0)
        .says("1 row");
}

#[test]
fn accents_that_the_script_spells_apart_stay_apart() {
    let apart = "Jose\u{301}";
    let composed = "Jos\u{e9}";

    for literal in [apart, composed] {
        Folder::with_fixture(
            "k STRING",
            &format!("k\n{apart}\n"),
            &format!("SELECT k FROM t WHERE k = '{literal}';"),
        )
        .run("expect q.sql")
        .exits(0)
        .says("total of 1 row");
    }
}

#[test]
fn ctrl_c_while_a_fixture_is_cleaned_leaves_no_copy() {
    let lab = Folder::with_fixture(
        "k INT",
        &("k\n".to_owned() + &"1\n".repeat(20_000_000)),
        "SELECT MAX(k) FROM t;",
    );

    for (command, stop) in [("run-all", Signal::INT), ("check", Signal::TERM)] {
        let temporary = Folder::new();

        let run = spawn(lab.command(command).env("TMPDIR", temporary.path("")));
        eventually("the cleaning began", || !temporary.is_empty());

        signal(stop, run.id());
        Ran::after(run).exits(130);
        assert!(temporary.is_empty());
    }
}
