//! Lit perspective pictures. A grid is drawn as its full mesh, so one renderer serves both forms.
//!
//! Triangles are rasterised into a buffer of which one is nearest, and each sample is then shaded once. Shadows come
//! from the mesh's own horizon toward the Sun, so they need no shadow map and are as sharp near the eye as far from it.
//!
//! ```
//! use lunatin::render::{Scene, Sun, View};
//! use lunatin::{Dem, Tin};
//!
//! let dem = Dem::from_fn(60, 40, |x, y| 4.0 * (x as f32 / 6.0).sin() * (y as f32 / 6.0).cos())?;
//! let tin = Tin::from_grid(&dem)?;
//! let view = View { size: [320, 200], sun: Sun { elevation: 10.0, ..Sun::default() }, ..View::default() };
//! let picture = Scene::new(&tin, None, 1.0)?.draw(&view)?;
//! assert_ne!(picture.pixel(160, 100), view.background);
//! # Ok::<(), lunatin::Error>(())
//! ```

mod air;
mod ball;
mod camera;
mod heavens;
mod horizon;
mod points;
mod raster;
mod scene;
mod shade;

use std::io::Write;
use std::path::Path;
use std::time::Instant;

pub use camera::Camera;
pub use scene::Scene;

use crate::error::ensure;
use crate::export::relief::png;
use crate::output::write_whole;
use crate::sky::Time;
use crate::{Error, Result};

type Vector = nalgebra::Vector3<f64>;
/// Red, green and blue in proportion to light, with white at 1.
type Light = nalgebra::Vector3<f32>;

/// The most pixels along a picture's side.
pub const MAX_SIDE: u32 = 16_000;

/// Where the light comes from, as seen from the place that the camera looks at. Angles are degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sun {
    /// Clockwise from north.
    pub azimuth: f64,
    /// Above the horizontal.
    pub elevation: f64,
    /// The disc's width, which softens the edges of shadows; zero for a point.
    pub diameter: f64,
}

impl Default for Sun {
    fn default() -> Self {
        Self { azimuth: 260.0, elevation: 25.0, diameter: 0.533 }
    }
}

/// The ground's colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Colouring {
    /// From blue at the lowest height to sand at the highest
    #[default]
    Height,
    /// One grey
    Grey,
}

/// Everything about a picture but the terrain.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// Width and height in pixels, each up to [`MAX_SIDE`].
    pub size: [u32; 2],
    /// Where it is seen from.
    pub camera: Camera,
    /// Where it is lit from.
    pub sun: Sun,
    /// When it is seen. The true Sun and sky then replace `sun` and `background`; the scene must be in the body frame
    /// of the Moon or of Earth.
    pub time: Option<Time>,
    /// Whether the terrain casts shadows.
    pub shadows: bool,
    /// Whether the mesh's edges are drawn.
    pub wireframe: bool,
    /// Whether normals are blended across edges, which hides the facets.
    pub smooth: bool,
    /// Whether each pixel is the mean of four samples.
    pub antialias: bool,
    /// The ground's colour.
    pub colouring: Colouring,
    /// Red, green and blue where there is no terrain.
    pub background: [u8; 3],
}

impl Default for View {
    fn default() -> Self {
        Self {
            size: [1600, 1000],
            camera: Camera::default(),
            sun: Sun::default(),
            time: None,
            shadows: true,
            wireframe: false,
            smooth: false,
            antialias: true,
            colouring: Colouring::default(),
            background: [0; 3],
        }
    }
}

impl View {
    /// Refuses what [`Scene::draw`] would for any terrain, so that a caller can fail before loading one.
    pub fn check(&self) -> Result<()> {
        let Sun { azimuth, elevation, diameter } = self.sun;
        ensure!(
            self.size.iter().all(|side| (1..=MAX_SIDE).contains(side)),
            "a picture's side is 1 to {MAX_SIDE} pixels"
        );
        ensure!(azimuth.is_finite(), "the Sun's azimuth must be a finite number of degrees");
        ensure!((-90.0..=90.0).contains(&elevation), "the Sun's elevation must be from −90° to 90°, not {elevation}°");
        ensure!((0.0..=20.0).contains(&diameter), "the Sun's diameter must be from 0° to 20°, not {diameter}°");
        self.camera.check()
    }
}

/// Rows of sRGB pixels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    size: [u32; 2],
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Every pixel, row by row from the top.
    pub fn pixels(&self) -> &[[u8; 3]] {
        &self.pixels
    }

    /// One pixel, counted from the top left corner.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 3] {
        self.pixels[(y * self.size[0] + x) as usize]
    }

    /// Writes a PNG file, and returns its size in bytes.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<u64> {
        check_name(&path)?;
        write_whole(path.as_ref(), |out| out.write_all(&png(self.pixels.as_flattened(), self.size)?))
    }
}

/// Refuses a name that [`Picture::save`] would.
pub fn check_name(path: impl AsRef<Path>) -> Result<()> {
    match path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        true => Ok(()),
        false => Err(Error::invalid("a picture's name must end in .png").in_file(path)),
    }
}

impl Scene<'_> {
    /// The seconds that one frame takes on all threads: the whole terrain at 1280 × 720, lit, with one sample a pixel
    /// and no shadows. Scenes of one grid with one [range](Self::with_range) get the same camera.
    pub fn time_frame(&self) -> Result<f64> {
        let view = View { size: [1280, 720], shadows: false, antialias: false, ..View::default() };
        let start = Instant::now();
        std::hint::black_box(self.draw(&view)?);
        Ok(start.elapsed().as_secs_f64())
    }
}
