//! Datasets and experiments, through the command. Downloads come from a server on the loopback interface.
#![cfg(feature = "cli")]

mod fetch;
mod run;

use std::path::Path;
use std::process::Command;

/// Runs the command in a folder that also holds its cache. Returns stdout, or on failure stderr.
fn lunatin(folder: &Path, arguments: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lunatin"));
    command.current_dir(folder).env("LUNATIN_CACHE", "cache").env("NO_PROXY", "127.0.0.1");
    let output = command.args(arguments.split(' ')).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{}", text(output.stderr));
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[track_caller]
fn assert_refused(outcome: Result<String, String>, words: &[&str]) {
    let message = outcome.unwrap_err();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
