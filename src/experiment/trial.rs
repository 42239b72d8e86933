//! A `[[run]]`, and the trials that it stands for: one for each combination of its parameters.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::measure::Measure;
use super::picture::Picture;
use super::plan::OneOrMore;
use super::table::{Row, round_to, text_of};
use crate::contour::Containment;
use crate::error::ensure;
use crate::tin::{Effort, Minimize};
use crate::{Dem, Error, Result};

pub(super) const MAX_TRIALS: usize = 100_000;
/// The keys that any run may have.
const COMMON: [&str; 5] = ["side", "label", "datasets", "measure", "pictures"];
/// Parameters that name a variant of a method, where the others are swept along an axis.
const VARIANTS: [&str; 5] = ["effort", "minimize", "heights_on_dem", "extremes", "containment"];

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub(super) enum Method {
    Grid,
    Subsampled,
    Contours,
    Free,
    Both,
    Delatin,
    Martini,
    Draco,
    Sz3,
    Sperr,
    Lerc,
    JpegXl,
}

impl Method {
    pub fn is_peer(self) -> bool {
        !matches!(self, Self::Grid | Self::Subsampled | Self::Contours | Self::Free | Self::Both)
    }

    /// The parameters that it needs, and those that it may also have.
    fn parameters(self) -> [&'static [&'static str]; 2] {
        match self {
            Self::Grid => [&[], &["threads"]],
            Self::Subsampled => [&["step"], &["threads"]],
            Self::Contours => [&[], &["interval", "points", "extremes", "containment", "threads"]],
            Self::Free => [&["max_error"], &["effort", "minimize", "heights_on_dem", "threads"]],
            Self::Both => [&["max_error", "interval"], &["effort", "minimize", "heights_on_dem", "threads"]],
            _ => [&["max_error"], &[]],
        }
    }
}

/// Where the vertex inside each leaf ring comes from.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub(super) enum Extremes {
    None,
    #[default]
    Spline,
    Global,
    True,
}

/// A plain number, or a percentage such as "0.5%".
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(super) enum Amount {
    Plain(f64),
    Share(f64),
}

impl TryFrom<Value> for Amount {
    type Error = String;

    fn try_from(value: Value) -> std::result::Result<Self, String> {
        let percent = value.as_str().and_then(|text| text.strip_suffix('%')?.trim().parse::<f64>().ok());
        let is_usable = |number: &f64| number.is_finite() && *number >= 0.0;
        let share = percent.filter(is_usable).map(|percent| Self::Share(percent / 100.0));
        let wrong = || format!("{value} is not a number from 0 up, nor a percentage such as \"0.5%\"");
        share.or(value.as_f64().filter(is_usable).map(Self::Plain)).ok_or_else(wrong)
    }
}

impl Amount {
    /// A share is of the range of heights, and is rounded to two digits.
    pub fn metres(self, dem: &Dem) -> f64 {
        match self {
            Self::Plain(metres) => metres,
            Self::Share(share) => round_to(2, share * (f64::from(dem.range()[1]) - f64::from(dem.range()[0]))),
        }
    }
}

/// One value of each parameter.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Settings {
    pub method: Method,
    pub interval: Option<Amount>,
    /// The most vertices, from which the interval is found.
    pub points: Option<Amount>,
    pub max_error: Option<Amount>,
    #[serde(default)]
    pub effort: Effort,
    #[serde(default)]
    pub minimize: Minimize,
    #[serde(default)]
    pub heights_on_dem: bool,
    #[serde(default)]
    pub extremes: Extremes,
    #[serde(default)]
    pub containment: Containment,
    pub step: Option<usize>,
    pub side: Option<usize>,
    pub threads: Option<u16>,
}

#[derive(Deserialize)]
pub(super) struct Sweep {
    label: Option<String>,
    #[serde(default)]
    datasets: OneOrMore<String>,
    measure: Option<OneOrMore<Measure>>,
    #[serde(default)]
    pictures: OneOrMore<Picture>,
    #[serde(flatten)]
    parameters: Map<String, Value>,
}

#[derive(Clone, Debug)]
pub(super) struct Trial {
    pub label: String,
    pub datasets: OneOrMore<String>,
    pub measures: Vec<Measure>,
    pub pictures: Vec<Picture>,
    pub settings: Settings,
    /// The settings as they were written.
    pub given: Map<String, Value>,
}

impl Sweep {
    pub fn expand(&self) -> Result<Vec<Trial>> {
        let mut combinations = vec![Map::new()];
        for (key, values) in &self.parameters {
            let values = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
            ensure!(!values.is_empty(), "`{key}` has no values");
            ensure!(!values.contains(&Value::Null), "`{key}` must be finite");
            ensure!(combinations.len() * values.len() <= MAX_TRIALS, "it has over {MAX_TRIALS} combinations");
            let with = |given: &Map<_, _>, value: &Value| {
                given.clone().into_iter().chain([(key.clone(), value.clone())]).collect()
            };
            combinations =
                combinations.iter().flat_map(|given| values.iter().map(|value| with(given, value))).collect();
        }
        combinations.into_iter().map(|given| self.trial(given)).collect()
    }

    fn trial(&self, given: Map<String, Value>) -> Result<Trial> {
        let settings = Settings::deserialize(&given).map_err(Error::invalid)?;
        let ([needed, allowed], method) = (settings.method.parameters(), text_of(&given["method"]));
        let keys = [needed, allowed, &COMMON].concat();
        for key in given.keys().filter(|key| *key != "method") {
            ensure!(keys.contains(&key.as_str()), "the method {method} takes no `{key}`; it takes {}", keys.join(", "));
        }
        for key in needed {
            ensure!(given.contains_key(*key), "the method {method} needs `{key}`");
        }
        ensure!(settings.interval.is_none() || settings.points.is_none(), "give `interval` or `points`, not both");
        ensure!(settings.step != Some(0), "`step` must be at least 1");
        ensure!(settings.side.is_none_or(|side| side >= 2), "`side` must be at least 2");
        ensure!(settings.threads.is_none_or(|threads| (1..=1024).contains(&threads)), "`threads` must be 1 to 1024");

        let variant = |key: &&str| {
            given.get(*key).map(|value| if value.is_string() { text_of(value) } else { format!("{key}={value}") })
        };
        let usual = [method].into_iter().chain(VARIANTS.iter().filter_map(variant)).collect::<Vec<_>>().join(" ");
        let fill =
            |label: String, (key, value): (&String, &Value)| label.replace(&format!("{{{key}}}"), &text_of(value));
        Ok(Trial {
            label: given.iter().fold(self.label.clone().unwrap_or(usual), fill),
            datasets: self.datasets.clone(),
            measures: self.measure.clone().map_or(vec![Measure::Bytes], |measures| measures.0),
            pictures: self.pictures.0.clone(),
            settings,
            given,
        })
    }
}

impl Trial {
    pub fn is_for(&self, dataset: &str) -> bool {
        self.datasets.admits(dataset)
    }

    pub fn wants(&self, measure: Measure) -> bool {
        self.measures.contains(&measure)
    }

    /// Its parameters, for a person.
    pub fn describe(&self) -> String {
        let word = |(key, value): (&String, _)| {
            if key == "method" { text_of(value) } else { format!("{key}={}", text_of(value)) }
        };
        self.given.iter().map(word).collect::<Vec<_>>().join(" ")
    }

    /// The start of its row. Amounts are left to the method, which knows them in metres.
    pub fn row(&self, dataset: &str) -> Row {
        let mut row = Row::default();
        row.set("dataset", dataset).set("label", &self.label);
        let is_amount = |key: &str| ["interval", "points", "max_error"].contains(&key);
        self.given.iter().filter(|(key, _)| !is_amount(key)).for_each(|(key, value)| _ = row.set(key, value));
        row
    }
}
