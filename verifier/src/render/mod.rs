//! The same results for a terminal, a CI system, a spreadsheet and a browser.

pub mod class;
pub mod github;
pub(crate) mod html;
pub(crate) mod junit;
pub mod terminal;
mod text;

pub use text::printable;
