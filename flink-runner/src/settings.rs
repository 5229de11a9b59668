//! The settings that an engine starts Flink with.

/// Keys and values. Of two with the same key, the later counts.
pub(crate) type Settings = Vec<(String, String)>;

/// Every port is a free one on loopback.
pub(crate) const LOOPBACK: [(&str, &str); 5] = [
    ("jobmanager.bind-host", "127.0.0.1"),
    ("jobmanager.rpc.address", "127.0.0.1"),
    ("taskmanager.bind-host", "127.0.0.1"),
    ("taskmanager.host", "127.0.0.1"),
    ("rest.bind-address", "127.0.0.1"),
];

pub(crate) fn settings(pairs: &[(&str, &str)]) -> Settings {
    let owned = |(key, value): &(&str, &str)| ((*key).to_owned(), (*value).to_owned());
    pairs.iter().map(owned).collect()
}
