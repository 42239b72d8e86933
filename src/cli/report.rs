//! What a command prints: lines for people, or one JSON object.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use lunatin::{Error, Result};
use serde::Serialize;
use serde_json::{Map, Value, json};

/// The two forms of a command's result, built side by side.
#[derive(Default)]
pub struct Report {
    text: String,
    json: Map<String, Value>,
}

impl Report {
    /// Adds a line of text.
    pub fn line(&mut self, text: impl Display) -> &mut Self {
        self.text += text.to_string().trim_end();
        self.text.push('\n');
        self
    }

    /// Adds a labelled line of text.
    pub fn row(&mut self, label: &str, text: impl Display) -> &mut Self {
        self.line(format_args!("{label:<14} {text}"))
    }

    /// Adds a key to the JSON object.
    pub fn key(&mut self, key: &str, value: impl Serialize) -> &mut Self {
        self.json.insert(key.into(), json!(value));
        self
    }

    pub fn print(self, as_json: bool) -> Result<()> {
        let text = if as_json { format!("{}\n", Value::Object(self.json)) } else { self.text };
        match std::io::stdout().write_all(text.as_bytes()) {
            // A reader such as `head` may leave early.
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::Io { path: "stdout".into(), cause }),
            _ => Ok(()),
        }
    }
}

/// A whole number with thousands separators.
pub fn count(number: impl TryInto<u64>) -> String {
    indicatif::HumanCount(number.try_into().unwrap_or(u64::MAX)).to_string()
}
