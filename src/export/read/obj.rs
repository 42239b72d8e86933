//! Wavefront OBJ: vertices and faces, and nothing else of it.

use super::{CUT_SHORT, Contents, Record};
use crate::error::ensure;
use crate::export::mesh::fan;
use crate::{Error, Result};

pub(super) fn parse(bytes: &[u8]) -> Result<Contents> {
    let text = String::from_utf8_lossy(bytes);
    let (mut contents, mut comments, mut corners) = (Contents::default(), Vec::new(), Vec::new());
    for (number, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
        let bad = |what: &str| Error::Invalid(format!("line {} is not {what}", number + 1));
        let (statement, comment) = line.split_once('#').unwrap_or((line, ""));
        let mut words = statement.split_ascii_whitespace();
        match words.next() {
            Some("v") => {
                let mut coordinate = || words.next().and_then(|word| word.parse().ok()).ok_or_else(|| bad("a vertex"));
                contents.positions.push([coordinate()?, coordinate()?, coordinate()?]);
            }
            Some("f") => {
                corners.clear();
                for word in words {
                    // A corner is vertex/texture/normal, counted from 1, or back from the latest vertex if negative.
                    let index = word.split('/').next().and_then(|index| index.parse::<i32>().ok()).map(i64::from);
                    let index = index.map(|k| if k < 0 { contents.positions.len() as i64 + k } else { k - 1 });
                    corners.push(index.and_then(|k| u32::try_from(k).ok()).ok_or_else(|| bad("a face"))?);
                }
                ensure!(corners.len() >= 3, "{}", bad("a face"));
                contents.triangles.extend(fan(&corners));
            }
            None if contents.positions.is_empty() => comments.push(comment),
            _ => {}
        }
    }
    contents.record = Record::parse(comments.iter().copied())?;
    let promised = comments.iter().find_map(|comment| comment.trim().strip_prefix("faces ")?.parse::<usize>().ok());
    if let Some(promised) = promised.filter(|_| contents.record.is_some()) {
        let found = contents.triangles.len();
        ensure!(found >= promised && text.ends_with('\n'), "{CUT_SHORT}: it stops at face {found} of {promised}");
    }
    // Other programs mostly print what they held in single precision.
    Ok(if contents.record.is_some() { contents } else { contents.in_single_precision() })
}
