//! The same results for a terminal, a CI system, a spreadsheet and a browser.

pub mod class;
pub mod github;
pub mod html;
pub mod junit;
pub mod terminal;

/// Shows control characters as escapes, so that a user's text cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let shown = |c: char| {
        if c.is_control() && c != '\t' {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    if text.contains(char::is_control) {
        text.chars().map(shown).collect()
    } else {
        text.to_owned()
    }
}
