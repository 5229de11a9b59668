//! What a saved output was made from, by which it is known to be current.

mod fingerprint;
mod record;

pub use fingerprint::{Fingerprint, Fingerprints};
pub use record::{Change, Provenance};
