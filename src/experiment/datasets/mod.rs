//! The catalogue of public DEMs, and the folders where they are kept.
//!
//! ```
//! use lunatin::experiment::datasets::Store;
//!
//! let store = Store::default();
//! let canyon = store.open(store.catalogue.get("grand_canyon")?)?;
//! assert_eq!(canyon.map(|dem| dem.range()), Some([479.0, 2347.0]));
//! # Ok::<(), lunatin::Error>(())
//! ```

mod download;
mod store;
mod tiles;

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use store::Store;
pub use tiles::Tiles;

use crate::error::ensure;
use crate::{Dem, Error, Result};

/// The most bytes in a catalogue or an experiment's file.
const MAX_TOML_BYTES: u64 = 1 << 20;

/// Datasets by name. The default is `datasets/catalogue.toml`, which is built in.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    #[serde(rename = "dataset")]
    datasets: Vec<Dataset>,
}

/// One DEM of a catalogue.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Dataset {
    /// What commands and experiments call it.
    pub name: String,
    /// The name of the file to open.
    pub file: String,
    /// What it shows.
    pub about: String,
    /// Who made it.
    pub credit: String,
    /// Where it comes from.
    pub source: Source,
}

/// Where a dataset comes from.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub enum Source {
    /// It is built in.
    Bundled {
        /// The file's checksum.
        sha256: String,
    },
    /// Files that are kept as they come.
    Files(Vec<Download>),
    /// Tiles that are put together.
    Tiles(Tiles),
    /// How to make an equivalent. Resampling does not give the same bytes twice, so there is no checksum.
    Recipe(String),
}

/// A file on the web.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Download {
    /// What it is saved as, if not the dataset's own file name.
    pub name: Option<String>,
    /// Its address.
    pub url: String,
    /// Its checksum.
    pub sha256: String,
}

impl Default for Catalogue {
    fn default() -> Self {
        toml::from_str(include_str!("../../../datasets/catalogue.toml")).expect("the built-in catalogue is valid")
    }
}

impl Catalogue {
    /// Reads a catalogue of your own.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let catalogue: Self = read_toml(path.as_ref())?;
        catalogue.check().map_err(|error| error.in_file(path))?;
        Ok(catalogue)
    }

    fn check(&self) -> Result<()> {
        for (index, dataset) in self.datasets.iter().enumerate() {
            let name = &dataset.name;
            ensure!(self.datasets[..index].iter().all(|other| !other.is_called(name)), "{name} is listed twice");
            for file in dataset.checked_files().iter().map(|file| file.0).chain([&*dataset.file]) {
                ensure!(Path::new(file).file_name() == Some(file.as_ref()), "{file:?} is not a plain file name");
            }
            match &dataset.source {
                Source::Bundled { .. } => {
                    ensure!(dataset.bundled().is_some(), "{} is not built in", dataset.file);
                }
                Source::Files(_) => {
                    let listed = dataset.checked_files().iter().any(|file| file.0 == dataset.file);
                    ensure!(listed, "none of the files of {name} is saved as {}", dataset.file);
                }
                Source::Tiles(tiles) => tiles.check()?,
                Source::Recipe(_) => {}
            }
        }
        Ok(())
    }

    /// Every dataset.
    pub fn datasets(&self) -> &[Dataset] {
        &self.datasets
    }

    /// The dataset of a name, in any letter case. Its file's name without the extension serves too.
    pub fn get(&self, name: &str) -> Result<&Dataset> {
        self.datasets.iter().find(|dataset| dataset.is_called(name)).ok_or_else(|| {
            let names: Vec<_> = self.datasets.iter().map(|dataset| &*dataset.name).collect();
            Error::Invalid(format!("no dataset is called {name:?}; the catalogue has {}", names.join(", ")))
        })
    }
}

impl Dataset {
    fn is_called(&self, name: &str) -> bool {
        let stem = Path::new(&self.file).file_stem().unwrap_or_default();
        self.name.eq_ignore_ascii_case(name) || stem.eq_ignore_ascii_case(name)
    }

    /// The names and checksums of the files that are verified byte for byte.
    fn checked_files(&self) -> Vec<(&str, &str)> {
        match &self.source {
            Source::Bundled { sha256 } => vec![(&self.file, sha256)],
            Source::Files(files) => {
                files.iter().map(|f| (&**f.name.as_ref().unwrap_or(&self.file), &*f.sha256)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn bundled(&self) -> Option<&'static [u8]> {
        match (&self.source, &*self.file) {
            (Source::Bundled { .. }, "moon.tif") => Some(include_bytes!("../../../datasets/moon.tif")),
            (Source::Bundled { .. }, "grand_canyon.tif") => Some(include_bytes!("../../../datasets/grand_canyon.tif")),
            _ => None,
        }
    }

    /// What a user who lacks it should do.
    pub fn how_to_get(&self) -> String {
        match &self.source {
            Source::Recipe(recipe) => {
                let recipe = recipe.replace('\n', "\n    ");
                format!("it is resampled, so make it and name its folder with --data. {recipe}")
            }
            _ => format!("run `lunatin fetch {}`, or name a folder that has {} with --data", self.name, self.file),
        }
    }
}

/// The SHA-256 of a DEM's heights as little-endian 32-bit floats, row by row, whatever file they came from.
/// No-data counts as the bits `7FC00000`.
pub fn sample_checksum(dem: &Dem) -> String {
    let mut hash = Sha256::new();
    for heights in dem.heights().chunks(1 << 12) {
        let bits = |&height: &f32| if height.is_nan() { 0x7FC0_0000 } else { (height + 0.0).to_bits() }.to_le_bytes();
        hash.update(heights.iter().map(bits).collect::<Vec<_>>().as_flattened());
    }
    hex(&hash.finalize())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn ensure_checksum(found: &str, listed: &str) -> Result<()> {
    ensure!(found.eq_ignore_ascii_case(listed), "the checksum is {found}, and the catalogue's is {listed}");
    Ok(())
}

fn ensure_bytes(bytes: &[u8], listed: &str) -> Result<()> {
    ensure_checksum(&hex(&Sha256::digest(bytes)), listed)
}

/// Reads TOML in UTF-8, or in UTF-16 with a byte-order mark.
pub(super) fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || {
        let size = path.metadata().map_err(|cause| Error::io(path, cause))?.len();
        ensure!(size <= MAX_TOML_BYTES, "a TOML file may have {MAX_TOML_BYTES} bytes, and this has {size}");
        let bytes = std::fs::read(path).map_err(|cause| Error::io(path, cause))?;
        let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(!damaged, "this is not UTF-8 text, as TOML must be");
        toml::from_str(&text).map_err(|cause| Error::invalid(cause.to_string().trim_end()))
    };
    read().map_err(|error| error.in_file(path))
}
