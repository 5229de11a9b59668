//! Looks at eight bytes at once. Most fields end within them, where a call to `memchr` costs more
//! than it saves and the length of a loop cannot be predicted.

const ONES: u64 = 0x0101_0101_0101_0101;

/// Where the first of `wanted` is, or the length.
#[inline]
pub(super) fn first_of(wanted: [u8; 3], bytes: &[u8]) -> usize {
    let word = bytes.first_chunk().map(|word| u64::from_le_bytes(*word));
    let zero_bytes = |word: u64| word.wrapping_sub(ONES) & !word & ONES << 7;
    match word.map_or(0, |word| {
        wanted.iter().fold(0, |hits, byte| {
            hits | zero_bytes(word ^ (ONES * u64::from(*byte)))
        })
    }) {
        0 => memchr::memchr3(wanted[0], wanted[1], wanted[2], bytes).unwrap_or(bytes.len()),
        hits => hits.trailing_zeros() as usize / 8,
    }
}

/// The value of up to eight digits that `bytes` start with, and their count. It may take none.
#[inline]
pub(super) fn leading_digits(bytes: &[u8]) -> (i64, usize) {
    let word = bytes
        .first_chunk()
        .map_or(u64::MAX, |word| u64::from_le_bytes(*word) ^ (ONES * 0x30));
    let count = ((word | word.wrapping_add(ONES * 6)) & (ONES * 0xf0)).trailing_zeros() / 8;
    let digits = word.unbounded_shl(64 - 8 * count);
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (
        i64::from((fours * 10_000 + (fours >> 32)) as u32),
        count as usize,
    )
}
