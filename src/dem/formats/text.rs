//! Numbers as people and spreadsheets write them.

use rayon::prelude::*;

use crate::error::ensure;
use crate::{Error, Result};

const PIECE_BYTES: usize = 1 << 18;

/// A number with a decimal point or comma, perhaps in quotes, perhaps with Fortran's `D` exponent.
#[inline]
pub(super) fn number(text: &str) -> Option<f64> {
    fast_float2::parse(text).ok().or_else(|| unusual(text))
}

#[cold]
fn unusual(text: &str) -> Option<f64> {
    let text = unquote(text);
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

/// A height: a number, or one of the ways to write that there is none.
#[inline]
pub(super) fn height(text: &str) -> Option<f64> {
    let absent = ["", "NA", "N/A", "#N/A", "NULL", "NONE", "*"];
    number(text).or_else(|| absent.iter().any(|word| word.eq_ignore_ascii_case(unquote(text))).then_some(f64::NAN))
}

pub(super) fn unquote(text: &str) -> &str {
    text.trim().trim_matches(['"', '\'']).trim()
}

/// Refuses numbers whose commas could all be either decimal or thousands separators.
pub(super) fn ensure_plain_commas<'a>(numbers: impl Iterator<Item = &'a str>) -> Result<()> {
    let could_group = |number: &&str| {
        let (before, after) = number.trim_start_matches(['-', '+']).split_once(',').unwrap_or_default();
        (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3
    };
    let mut with_commas = numbers.map(unquote).filter(|number| number.contains(',')).peekable();
    let example = with_commas.peek().copied();
    let ambiguous = example.filter(|_| with_commas.all(|number| could_group(&number)));
    ensure!(
        ambiguous.is_none(),
        "the comma in {} could mark decimals or thousands; save with decimal points and no thousands separators",
        ambiguous.unwrap_or_default()
    );
    Ok(())
}

/// Parses a text's pieces in parallel and in order. Pieces end at a byte that `ends` accepts, which must be ASCII.
pub(super) fn in_pieces<T: Send + Sync + Copy>(
    mut text: &str,
    ends: fn(u8) -> bool,
    parse: impl Fn(&str) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let end = text.bytes().skip(PIECE_BYTES).position(ends).map_or(text.len(), |past| PIECE_BYTES + past);
        pieces.push(&text[..end]);
        text = &text[end..];
    }
    // Collected in two steps so that the error is the first in the file, whichever thread meets one first.
    let parsed: Vec<_> = pieces.into_par_iter().map(&parse).collect();
    Ok(parsed.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

/// An error about a part of a text, with its line.
pub(super) fn fault(text: &str, part: &str, cause: &str) -> Error {
    let before = &text[..part.as_ptr() as usize - text.as_ptr() as usize];
    let line = 1 + before.matches('\n').count().max(before.matches('\r').count());
    Error::Invalid(format!("line {line}: {:?} {cause}", part.chars().take(60).collect::<String>()))
}
