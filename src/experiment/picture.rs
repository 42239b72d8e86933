//! Pictures of a trial's terrain.

use serde::Deserialize;

use super::Session;
use super::method::Built;
use super::plan::slug;
use super::subject::Subject;
use super::table::Row;
use super::trial::Trial;
use crate::contour::{Contours, Tree};
use crate::render::{Camera, Scene, Sun, View};
use crate::{Dem, Error, Result, plot};

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub(super) enum Picture {
    Render,
    Wireframe,
    Contours,
    Tree,
    Mesh,
    Error,
    Light,
}

/// How `render` and `wireframe` are seen.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ViewPlan {
    size: Option<[u32; 2]>,
    azimuth: Option<f64>,
    tilt: Option<f64>,
    sun_azimuth: Option<f64>,
    sun_elevation: Option<f64>,
}

impl ViewPlan {
    pub fn view(&self) -> View {
        let (camera, sun) = (Camera::default(), Sun::default());
        let [azimuth, elevation] =
            [self.sun_azimuth.unwrap_or(sun.azimuth), self.sun_elevation.unwrap_or(sun.elevation)];
        View {
            size: self.size.unwrap_or([960, 600]),
            camera: Camera { azimuth: self.azimuth.unwrap_or(camera.azimuth), tilt: self.tilt, ..camera },
            sun: Sun { azimuth, elevation, ..sun },
            background: [255; 3],
            ..View::default()
        }
    }
}

impl Session<'_> {
    /// Writes the trial's pictures, and names each in its row.
    pub(super) fn draw_pictures(
        &self,
        subject: &Subject,
        dem: &Dem,
        trial: &Trial,
        built: &Built,
        row: &mut Row,
    ) -> Result<()> {
        for &picture in &trial.pictures {
            let kind = format!("{picture:?}").to_lowercase();
            let extension =
                if matches!(picture, Picture::Render | Picture::Wireframe | Picture::Light) { "png" } else { "svg" };
            let stem = format!("{}-{}-{kind}", slug(&subject.name), slug(&trial.label));
            let names =
                (1..).map(|k| if k == 1 { format!("{stem}.{extension}") } else { format!("{stem}-{k}.{extension}") });
            let name = names.into_iter().find(|name| !self.draft.join(name).exists()).unwrap_or_default();
            let path = self.draft.join(&name);
            row.set(&format!("{kind}_picture"), name);

            let figure = match picture {
                Picture::Render | Picture::Wireframe => {
                    let view = View { wireframe: picture == Picture::Wireframe, ..self.experiment.view.view() };
                    let tin = built.mesh()?;
                    let scene = Scene::new(&tin, None, subject.exaggeration.unwrap_or(1.0))?;
                    scene.with_range(dem.range()).draw(&view)?.save(path)?;
                    continue;
                }
                Picture::Contours | Picture::Tree => {
                    let levels =
                        trial.settings.levels(dem)?.ok_or_else(|| Error::invalid("it has no contours to draw"))?;
                    let contours = Contours::trace(dem, levels)?;
                    let tree = Tree::new(&contours, trial.settings.containment);
                    match picture {
                        Picture::Tree => plot::tree(&contours, &tree),
                        _ => plot::contours(dem, &contours, &trial.settings.fit(dem, &contours, &tree)),
                    }
                }
                Picture::Light => self.light_map(row)?,
                Picture::Mesh => plot::mesh(&*built.mesh()?)?,
                Picture::Error => plot::error_map(dem, &*built.mesh()?)?,
            };
            figure.titled(&subject.name).save(path)?;
        }
        Ok(())
    }
}
