//! Each finding code is provoked through the binary.

mod setups;
mod table;

pub use table::is_given_once;
