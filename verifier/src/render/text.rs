//! Text of the user's, made safe to show.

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
