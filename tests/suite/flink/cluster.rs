use std::io::{BufRead, BufReader};
use std::net::TcpListener;

use crate::support::{Folder, Ran, TUMBLE, spawn};

#[test]
fn a_call_names_the_clusters_own_host() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let lab = Folder::with_query(TUMBLE);
    let run = spawn(&mut lab.command(&format!("run-all --cluster {address}")));

    let (call, _) = listener.accept().unwrap();
    let request = BufReader::new(call).lines().map(Result::unwrap);
    let headers: Vec<String> = request.take_while(|line| !line.is_empty()).collect();

    Ran::after(run).exits(4);
    assert!(headers.contains(&format!("Host: {address}")), "{headers:?}");
}
