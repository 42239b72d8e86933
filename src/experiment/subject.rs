//! The DEMs of an experiment.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::craters::CraterField;
use super::datasets::{Source, Store};
use crate::dem::{DemFile, Grid, Options, Part, Window};
use crate::error::ensure;
use crate::{Dem, Error, Result};

/// An entry of `datasets`. Plain text is its `from` alone.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Subject {
    /// A name in the catalogue, or a path if it has a dot or a slash.
    from: String,
    /// A synthetic DEM, in place of `from`.
    pub craters: CraterField,
    pub name: String,
    pub optional: bool,
    /// Of pictures.
    pub exaggeration: Option<f64>,
    window: Option<[usize; 4]>,
    bounds: Option<[f64; 4]>,
    band: Option<usize>,
    no_data: Option<f64>,
    height_scale: Option<f64>,
    height_offset: Option<f64>,
    pixel_size: Option<f64>,
    #[serde(skip)]
    path: Option<PathBuf>,
}

impl Subject {
    pub fn new(entry: toml::Value, folder: &Path) -> Result<Self> {
        let mut subject = match entry {
            toml::Value::String(from) => Self { from, ..Self::default() },
            table => {
                Self::deserialize(table).map_err(|cause| Error::Invalid(format!("a dataset: {}", cause.message())))?
            }
        };
        if !subject.craters.is_empty() {
            ensure!(subject.from.is_empty() && !subject.name.is_empty(), "`craters` takes a `name` and no `from`");
            return subject.craters.check().map(|()| subject);
        }
        ensure!(!subject.from.is_empty(), "a dataset needs `from`: a name in the catalogue, or a path");
        ensure!(subject.window.is_none() || subject.bounds.is_none(), "a dataset takes `window` or `bounds`, not both");
        subject.path = subject.from.contains(['.', '/', '\\']).then(|| folder.join(&subject.from));
        if subject.name.is_empty() {
            subject.name = Path::new(&subject.from).file_stem().unwrap_or_default().to_string_lossy().into();
        }
        Ok(subject)
    }

    /// How to get it, if it is not at hand.
    pub fn lack(&self, store: &Store) -> Result<Option<String>> {
        if !self.craters.is_empty() {
            return Ok(None);
        }
        if let Some(path) = &self.path {
            return Ok((!path.is_file()).then(|| format!("there is no file {}", path.display())));
        }
        let dataset = store.catalogue.get(&self.from)?;
        let at_hand = matches!(dataset.source, Source::Bundled { .. }) || !store.candidates(dataset).is_empty();
        Ok((!at_hand).then(|| dataset.how_to_get()))
    }

    /// Refuses a file of the user's whose header cannot be read.
    pub fn check(&self) -> Result<()> {
        self.path.as_deref().map_or(Ok(()), |path| self.header(path)?.ensure_fits())
    }

    fn header(&self, path: &Path) -> Result<DemFile> {
        let Self { band, no_data, height_scale, height_offset, .. } = *self;
        let window =
            self.window.map(|[column, row, columns, rows]| Part::Window(Window { column, row, columns, rows }));
        let (part, pixel_size) = (window.or(self.bounds.map(Part::Bounds)), self.pixel_size.map(|metres| [metres; 2]));
        let part = part.unwrap_or_default();
        let options = Options { part, band, no_data, height_scale, height_offset, pixel_size, ..Options::default() };
        DemFile::open(path, &options).map_err(|error| match error {
            Error::File { path, cause } if cause.ends_with("--band") => {
                Error::File { path, cause: cause.replace("--band", "{ from = \"...\", band = N }") }
            }
            other => other,
        })
    }

    /// The DEM, and its credit or its file's name.
    pub fn open(&self, store: &Store) -> Result<(Dem, String)> {
        if !self.craters.is_empty() {
            return Ok((self.craters.to_dem()?, "Synthetic: the craters of `lunatin impact` on a level plain".into()));
        }
        let read = |path: &Path| self.header(path)?.read();
        if let Some(path) = &self.path {
            return Ok((read(path)?, self.from.clone()));
        }
        let dataset = store.catalogue.get(&self.from)?;
        let dem = store.with_file(dataset, read)?.ok_or_else(|| Error::Invalid(dataset.how_to_get()))?;
        Ok((dem, dataset.credit.clone()))
    }
}

/// The square in the middle of a DEM, if that is large enough.
pub(super) fn middle(dem: &Dem, side: usize) -> Result<Option<Cow<'_, Dem>>> {
    let (Some(left), Some(top)) = (dem.columns().checked_sub(side), dem.rows().checked_sub(side)) else {
        return Ok(None);
    };
    let heights = (0..side).map(|row| &dem.row(top / 2 + row)[left / 2..][..side]).collect::<Vec<_>>().concat();
    let georef = dem.grid().georef.shifted((left / 2) as f64, (top / 2) as f64);
    Ok(Some(Cow::Owned(Dem::on_grid(Grid { columns: side, rows: side, georef }, heights)?)))
}
