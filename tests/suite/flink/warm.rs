use super::{ENDLESS, eventually, signal};
use crate::support::{Folder, Ran, TUMBLE, cache};

/// A cache of its own, so that no other test meets this one's engine. It is stopped on a panic too.
pub struct Desk {
    pub lab: Folder,
    cache: Folder,
}

impl Desk {
    pub fn new(lab: Folder) -> Self {
        let desk = Self {
            lab,
            cache: Folder::new(),
        };
        std::fs::create_dir_all(cache().join("flink-2.3.0")).unwrap();
        std::os::unix::fs::symlink(cache().join("flink-2.3.0"), desk.cache.path("flink-2.3.0"))
            .unwrap();
        desk
    }

    pub fn command(&self, arguments: &str) -> std::process::Command {
        let mut command = self.lab.command(arguments);
        command.env("FLINK_LAB_CACHE", self.cache.path(""));
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn pid(&self) -> String {
        self.run("status")
            .stdout
            .split("pid ")
            .nth(1)
            .unwrap()
            .chars()
            .take_while(char::is_ascii_digit)
            .collect()
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        self.run("down");
    }
}

#[test]
fn a_warm_engine_leaks_nothing_is_replaced_if_it_dies_and_stops_when_idle() {
    let desk = Desk::new(Folder::with_query(&format!(
        "SET 'table.local-time-zone' = 'Asia/Tokyo'; {TUMBLE}"
    )));
    desk.run("up").exits(0).says("is up");
    desk.lab
        .write("zone.sql", "SELECT TO_TIMESTAMP_LTZ(0, 3) AS epoch;")
        .write("leak.sql", "SELECT * FROM orders;")
        .write("z.sql", ENDLESS);
    for _ in 0..2 {
        desk.run("run-all --timeout 10s --format json")
            .says("warm")
            .gives("q", "pass", "")
            .gives("zone", "pass", "")
            .gives("leak", "fail", "rejected")
            .says("timed out");
    }
    signal("KILL", desk.pid());
    eventually("status saw the death", || {
        desk.run("status").stdout.contains("died")
    });
    desk.run("run-all --only q")
        .exits(0)
        .says("has died")
        .says("warm");
    desk.run("down").exits(0).says("stopped");
    desk.run("up --idle 1s").exits(0);
    // Asking is a use too, so the questions come more slowly than the engine tires.
    eventually("it stopped by itself", || {
        std::thread::sleep(std::time::Duration::from_secs(2));
        desk.run("status").stdout.contains("No engine")
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_warm_engine_listens_on_loopback_and_answers_no_http() {
    use std::io::{Read, Write};
    let desk = Desk::new(Folder::new());
    desk.run("up").exits(0);
    let jvm = Ran::of(std::process::Command::new("pgrep").args(["-P", &desk.pid()])).stdout;
    let sockets = Ran::of(std::process::Command::new("ss").arg("-Hltnp"))
        .exits(0)
        .stdout;
    let own = sockets
        .lines()
        .filter(|line| line.contains(&format!("pid={},", jvm.trim())));
    let addresses: Vec<std::net::SocketAddr> = own
        .map(|line| line.split_whitespace().nth(3).unwrap().parse().unwrap())
        .collect();
    assert!(!addresses.is_empty());
    for address in addresses {
        assert!(address.ip().to_canonical().is_loopback(), "{address}");
        let (mut socket, mut answer) = (std::net::TcpStream::connect(address).unwrap(), Vec::new());
        socket.write_all(b"GET /overview HTTP/1.0\r\n\r\n").unwrap();
        let _ = socket.read_to_end(&mut answer);
        assert!(!answer.starts_with(b"HTTP"), "{address}");
    }
}
