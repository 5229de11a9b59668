//! What a pin must know of a result. It is read from the query's tokens, because pins matter most
//! for the SQL that the oracle cannot parse.

mod clauses;
mod functions;
mod order;
mod unrepeatable;

pub use order::SortKey;
pub use unrepeatable::Unrepeatable;
