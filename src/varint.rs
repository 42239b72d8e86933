//! LEB128: whole numbers in seven bits a byte, the lowest first.

pub(crate) fn encode(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

/// Takes a number off the front of some bytes, unless they end too soon or it has over 64 bits.
pub(crate) fn take(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(10).position(|&byte| byte < 0x80)?;
    let number = bytes.split_off(..=last)?;
    number.iter().rfold(0u128, |high, byte| high << 7 | u128::from(byte & 0x7f)).try_into().ok()
}

/// Numbers 0, −1, 1, −2 and so on as 0, 1, 2, 3, so that small ones of either sign are short.
pub(crate) fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

pub(crate) fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}
