//! What the embedded engine's JVM listens on and leaves behind, as Linux's `/proc` shows it.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::Child;

use itertools::Itertools;
use procfs::net::TcpState;
use procfs::process::{FDTarget, Process};

use super::support::{Desk, ENDLESS};
use crate::support::{Folder, Printed, Ran, Signal, TUMBLE, eventually, signal, spawn};

fn processes() -> impl Iterator<Item = Process> {
    procfs::process::all_processes().unwrap().flatten()
}

/// A run whose first step has ended, and whose second never will.
struct EndlessRun {
    child: Child,
    temporary: Folder,
    _lab: Folder,
}

impl EndlessRun {
    fn start() -> Self {
        let lab = Folder::with_query(TUMBLE);
        let temporary = Folder::new();
        lab.write("z.sql", ENDLESS);

        let child = spawn(lab.command("run-all").env("TMPDIR", temporary.path("")));
        eventually("a step ended", || lab.has("q.out"));
        Self {
            child,
            temporary,
            _lab: lab,
        }
    }

    #[track_caller]
    fn ends_tidily(self, status: i32) -> Printed {
        let printed = Ran::after(self.child).exits(status);
        assert_eq!(jvms_in(&self.temporary), [0; 0]);
        assert!(self.temporary.is_empty());
        printed
    }
}

/// The ids of the JVMs that keep their temporary files in this folder.
fn jvms_in(temporary: &Folder) -> Vec<u32> {
    let option = format!("tmpdir={}", temporary.path("").display());
    let has_option = |process: &Process| {
        let arguments = process.cmdline().unwrap_or_default();
        arguments.iter().any(|argument| argument.contains(&option))
    };
    processes()
        .filter(has_option)
        .map(|jvm| jvm.pid.cast_unsigned())
        .collect()
}

#[test]
fn ctrl_c_leaves_nothing_behind() {
    let run = EndlessRun::start();

    signal(Signal::INT, run.child.id());

    run.ends_tidily(130);
}

#[test]
fn a_dying_jvm_leaves_nothing_behind() {
    let run = EndlessRun::start();
    let jvm = jvms_in(&run.temporary).into_iter().exactly_one().unwrap();

    signal(Signal::KILL, jvm);

    run.ends_tidily(4).says("JVM ended");
}

fn listening_addresses(process: &Process) -> Vec<SocketAddr> {
    let mut inodes = Vec::new();
    for descriptor in process.fd().unwrap().flatten() {
        if let FDTarget::Socket(inode) = descriptor.target {
            inodes.push(inode);
        }
    }

    // A machine may have no IPv6.
    let sockets = [process.tcp().unwrap(), process.tcp6().unwrap_or_default()];
    sockets
        .into_iter()
        .flatten()
        .filter(|socket| socket.state == TcpState::Listen && inodes.contains(&socket.inode))
        .map(|socket| socket.local_address)
        .collect()
}

#[test]
fn a_warm_engine_listens_on_loopback_and_answers_no_http() {
    let desk = Desk::new(Folder::new());
    desk.run("up").exits(0);
    let server = desk.pid().cast_signed();
    let is_child = |process: &Process| process.stat().is_ok_and(|stat| stat.ppid == server);
    let jvm = processes().find(is_child).unwrap();

    let addresses = listening_addresses(&jvm);

    assert!(!addresses.is_empty());
    for address in addresses {
        assert!(address.ip().to_canonical().is_loopback(), "{address}");

        let mut socket = TcpStream::connect(address).unwrap();
        let mut answer = Vec::new();
        socket.write_all(b"GET /overview HTTP/1.0\r\n\r\n").unwrap();
        let _ = socket.read_to_end(&mut answer);
        assert!(!answer.starts_with(b"HTTP"), "{address}");
    }
}
