//! Looks at eight bytes at once. Most fields end within them, where a call to `memchr` costs more
//! than it saves and the length of a loop cannot be predicted.

const ONES: u64 = 0x0101_0101_0101_0101;

/// Where the first of `wanted` is, or the length.
#[inline]
pub(super) fn first_of(wanted: [u8; 3], bytes: &[u8]) -> usize {
    let zero_bytes = |word: u64| word.wrapping_sub(ONES) & !word & (ONES << 7);

    let mut hits = 0;
    if let Some(word) = bytes.first_chunk() {
        for byte in wanted {
            hits |= zero_bytes(u64::from_le_bytes(*word) ^ (ONES * u64::from(byte)));
        }
    }

    match hits {
        0 => memchr::memchr3(wanted[0], wanted[1], wanted[2], bytes).unwrap_or(bytes.len()),
        _ => hits.trailing_zeros() as usize / 8,
    }
}

/// The value of up to eight digits that `bytes` start with, and their count. It may take none.
#[inline]
pub(super) fn leading_digits(bytes: &[u8]) -> (i64, usize) {
    let Some(word) = bytes.first_chunk() else {
        return (0, 0);
    };

    // A byte that was a digit is now from 0 to 9.
    let word = u64::from_le_bytes(*word) ^ (ONES * 0x30);
    let over_nine = (word | word.wrapping_add(ONES * 6)) & (ONES * 0xf0);
    let count = over_nine.trailing_zeros() / 8;

    let digits = word.unbounded_shl(64 - 8 * count);
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let number = (fours * 10_000 + (fours >> 32)) as u32;
    (number.into(), count as usize)
}
