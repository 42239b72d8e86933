//! Labels as one kind of tree, whether written in PVL (PDS3, ISIS) or XML (PDS4, GML, GDAL's sidecars).

use quick_xml::events::Event;

use crate::dem::read::sample::metres_in;
use crate::error::ensure;
use crate::{Error, Result};

/// The longest label that is read. ISIS reserves 64 kB, and the longest archive labels are a few times that.
pub(super) const MAX_BYTES: u64 = 4 << 20;
const MAX_DEPTH: usize = 64;

/// An object, group or element with its children, or a keyword or attribute with its values.
#[derive(Debug, Default)]
pub(super) struct Label {
    pub name: String,
    /// Sequences and sets are flattened.
    pub values: Vec<String>,
    pub unit: Option<String>,
    pub children: Vec<Label>,
}

impl Label {
    fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Parses the Parameter Value Language up to its `END`, and ignores what follows. A text that is `whole` may
    /// lack the `END`.
    pub fn from_pvl(mut text: &str, whole: bool) -> Result<Self> {
        let mut open = vec![Self::default()];
        loop {
            skip(&mut text);
            let (key, rest) = text.split_at(text.find(|c: char| c <= ' ' || "=;".contains(c)).unwrap_or(text.len()));
            let (upper, before) = (key.to_ascii_uppercase(), text);
            if upper == "END" || text.is_empty() || text.starts_with('\0') {
                let ended = (upper == "END" && (whole || !rest.is_empty())) || (whole && open.len() == 1);
                ensure!(ended, "the label is cut short, or over {MAX_BYTES} bytes long");
                break;
            }
            text = rest;
            skip(&mut text);
            let mut keyword = Self::new(key);
            let assigned = text.strip_prefix('=');
            if let Some(rest) = assigned {
                text = rest;
                keyword
                    .parse_values(&mut text)
                    .ok_or_else(|| Error::Invalid(format!("the label is cut short in {key}")))?;
            }
            match upper.as_str() {
                "OBJECT" | "GROUP" | "BEGIN_OBJECT" | "BEGIN_GROUP" => enter(&mut open, Self::new(keyword.value()))?,
                "END_OBJECT" | "END_GROUP" | "ENDOBJECT" | "ENDGROUP" => leave(&mut open),
                _ if assigned.is_some() => open.last_mut().expect("the root stays").children.push(keyword),
                // Archives hold stray words, such as an SFDU marker or the rest of a value that lacks its quotes.
                _ => ensure_progress(before, text)?,
            }
        }
        Ok(root(open))
    }

    fn parse_values(&mut self, text: &mut &str) -> Option<()> {
        let mut depth = 0usize;
        loop {
            skip(text);
            let first = text.chars().next()?;
            let rest = &text[first.len_utf8()..];
            match first {
                '(' | '{' => (depth, *text) = (depth + 1, rest),
                ')' | '}' => (depth, *text) = (depth.saturating_sub(1), rest),
                ',' => *text = rest,
                '<' => self.unit = Some(until(text, rest, '>')?.into()),
                '"' | '\'' => self.values.push(until(text, rest, first)?.into()),
                _ => self.values.push(bare(text, depth > 0)),
            }
            skip(text);
            if depth == 0 && !text.starts_with('<') {
                return Some(());
            }
        }
    }

    /// Parses XML. Names lose their namespace, and attributes become children.
    pub fn from_xml(text: &str) -> Result<Self> {
        let damaged = |cause: &dyn std::fmt::Display| Error::Invalid(format!("the XML is damaged: {cause}"));
        let mut reader = quick_xml::Reader::from_str(text.trim_start());
        reader.config_mut().expand_empty_elements = true;
        let (mut open, mut content) = (vec![Self::default()], String::new());
        loop {
            match reader.read_event().map_err(|cause| damaged(&cause))? {
                Event::Start(tag) => {
                    let mut element = Self::new(tag.local_name().as_ref());
                    for attribute in tag.attributes().with_checks(false).flatten() {
                        let values = vec![attribute.value.to_string()];
                        element.children.push(Self { values, ..Self::new(attribute.key.local_name().as_ref()) });
                    }
                    element.unit = element.text("unit").map(Into::into);
                    content.clear();
                    enter(&mut open, element)?;
                }
                Event::Text(part) => content += part.as_ref(),
                Event::GeneralRef(name) => {
                    let entity = format!("&{};", &*name);
                    content += &quick_xml::escape::unescape(&entity).map_err(|cause| damaged(&cause))?;
                }
                Event::End(_) => {
                    open.last_mut().expect("the root stays").values.push(std::mem::take(&mut content).trim().into());
                    leave(&mut open);
                }
                Event::Eof if open.len() > 1 => return Err(Error::invalid("the XML is cut short")),
                Event::Eof => return Ok(root(open)),
                _ => {}
            }
        }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// The children of a name, in any letter case.
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.is(name))
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        self.all(name).next()
    }

    /// The first descendant of a name; a child comes before any deeper one.
    pub fn find(&self, name: &str) -> Option<&Self> {
        self.get(name).or_else(|| self.children.iter().find_map(|child| child.find(name)))
    }

    pub fn require(&self, name: &str) -> Result<&Self> {
        self.find(name).ok_or_else(|| Error::Invalid(format!("the label has no {name}")))
    }

    pub fn value(&self) -> &str {
        self.values.first().map_or("", |value| value.trim())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.find(name).map(Self::value)
    }

    /// A number, unless it is absent or marked as not applicable.
    pub fn number(&self, name: &str) -> Result<Option<f64>> {
        let blank =
            |text: &&str| ["", "N/A", "NA", "UNK", "NULL", "NONE"].iter().any(|no| no.eq_ignore_ascii_case(text));
        let Some(text) = self.text(name).filter(|text| !blank(text)) else { return Ok(None) };
        // Some labels put the unit inside the quotes.
        let number = text.split('<').next().and_then(|text| text.trim().parse().ok());
        number.map(Some).ok_or_else(|| Error::Invalid(format!("the label's {name} is {text:?}, not a number")))
    }

    /// A whole number that must be there, unless it has a default.
    pub fn count(&self, name: &str, default: Option<usize>) -> Result<usize> {
        let Some(number) = self.number(name)? else {
            return default.ok_or_else(|| Error::Invalid(format!("the label has no {name}")));
        };
        ensure!(number.fract() == 0.0 && (0.0..1e15).contains(&number), "the label's {name} of {number} is absurd");
        Ok(number as usize)
    }

    /// A length in metres, where `unit` is the metres in one that states no unit.
    pub fn length(&self, name: &str, unit: f64) -> Result<Option<f64>> {
        let stated = self.find(name).and_then(|keyword| metres_in(keyword.unit.as_ref()?));
        // Scaling in decimal keeps 1737.4 km at exactly 1,737,400 m.
        let metres = |number: f64| match stated.unwrap_or(unit) {
            1000.0 => format!("{number}e3").parse().unwrap_or(number),
            unit => number * unit,
        };
        Ok(self.number(name)?.map(metres))
    }
}

fn enter(open: &mut Vec<Label>, label: Label) -> Result<()> {
    ensure!(open.len() <= MAX_DEPTH, "the label nests more than {MAX_DEPTH} deep");
    open.push(label);
    Ok(())
}

fn leave(open: &mut Vec<Label>) {
    if let [.., parent, child] = &mut open[..] {
        parent.children.push(std::mem::take(child));
        open.pop();
    }
}

fn root(mut open: Vec<Label>) -> Label {
    (1..open.len()).for_each(|_| leave(&mut open));
    open.swap_remove(0)
}

fn ensure_progress(before: &str, after: &str) -> Result<()> {
    ensure!(after.len() < before.len(), "the label has no END, or holds binary data");
    Ok(())
}

/// Passes over white space and comments.
fn skip(text: &mut &str) {
    loop {
        *text = text.trim_start_matches(|c: char| c.is_whitespace() || c == ';');
        let end = match text.as_bytes() {
            [b'/', b'*', ..] => "*/",
            [b'#', ..] => "\n",
            _ => return,
        };
        *text = text[1..].split_once(end).map_or("", |(_, rest)| rest);
    }
}

fn until<'a>(text: &mut &'a str, rest: &'a str, end: char) -> Option<&'a str> {
    let inside;
    (inside, *text) = rest.split_once(end)?;
    Some(inside)
}

/// A value without quotes. Outside a list it runs to the end of its line, where ISIS continues it after a hyphen.
fn bare(text: &mut &str, in_list: bool) -> String {
    let mut value = String::new();
    loop {
        let ends = |&(i, c): &(usize, char)| {
            "\r\n<;".contains(c)
                || (in_list && ",)}".contains(c))
                || ["/*", " #"].iter().any(|m| text[i..].starts_with(m))
        };
        let (part, rest) = text.split_at(text.char_indices().find(ends).map_or(text.len(), |(i, _)| i));
        let continued = part.strip_suffix('-').filter(|part| !part.is_empty() && rest.starts_with(['\r', '\n']));
        value += continued.unwrap_or(part.trim_end());
        *text = rest.trim_start();
        if continued.is_none() {
            return value;
        }
    }
}
