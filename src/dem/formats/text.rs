//! Numbers as people and spreadsheets write them.

/// A number with a decimal point or comma, perhaps in quotes, perhaps with Fortran's `D` exponent.
#[inline]
pub(super) fn number(text: &str) -> Option<f64> {
    fast_float2::parse(text).ok().or_else(|| unusual(text))
}

#[cold]
fn unusual(text: &str) -> Option<f64> {
    let text = text.trim().trim_matches(['"', '\'']).trim();
    // Old Windows programs print NaN and infinity as 1.#QNAN, -1.#IND and 1.#INF.
    if text.trim_start_matches('-').starts_with("1.#") {
        return Some(f64::NAN);
    }
    let plain = |c| match c {
        ',' => '.',
        'D' | 'd' => 'e',
        '−' => '-',
        other => other,
    };
    fast_float2::parse(text.chars().map(plain).collect::<String>()).ok()
}
