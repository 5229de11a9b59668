//! Column widths as Flink counts them.

use icu_properties::CodePointMapData;
use icu_properties::props::EastAsianWidth;

/// One column for each UTF-16 unit, and one more for an East Asian wide character: an emoji is 3.
///
/// Terminals give control and combining characters no width, but Flink does, and cells are
/// cut out of a row by position.
pub fn display_width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.chars().map(char_width).sum()
    }
}

pub(super) fn char_width(character: char) -> usize {
    let class = CodePointMapData::<EastAsianWidth>::new().get(character);
    let is_wide = matches!(class, EastAsianWidth::Wide | EastAsianWidth::Fullwidth);
    character.len_utf16() + usize::from(is_wide)
}
