//! The colour of each sample, and of each pixel.

use std::sync::LazyLock;

use rayon::prelude::*;

use super::camera::{Lens, toward};
use super::heavens::Heavens;
use super::horizon::Boxes;
use super::raster::{Raster, SKY, STRIP_ROWS};
use super::{Colouring, Light, Picture, Scene, Vector, View};
use crate::Result;
use crate::dem::ensure_memory;
use crate::export::relief::{RELIEF, ramp};
use crate::sky::Sky;

/// Light that reaches shadows, which keeps their shape readable.
const AMBIENT: f64 = 0.07;
/// How bright level ground is made, whatever the Sun's height, as a camera's exposure would.
const LEVEL_GROUND: f64 = 0.72;
/// The Sun's height, as a sine, below which the exposure rises no further.
const LOW_SUN: f64 = 0.14;
const GREY: f32 = 0.42;
/// Half an edge's width, in pixels; and its limit as a share of the triangle, or a fine mesh would be all ink.
const WIRE: f64 = 0.55;
const WIRE_SHARE: f64 = 0.07;
const ALBEDO_STEPS: usize = 1024;
const SRGB_STEPS: usize = 1 << 14;

static TO_SRGB: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let encode = |light: f64| if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    (0..=SRGB_STEPS).map(|step| (255.0 * encode(step as f64 / SRGB_STEPS as f64)).round() as u8).collect()
});

pub(super) fn from_srgb(colour: [u8; 3]) -> Light {
    let decode = |level: f32| if level <= 0.040_45 { level / 12.92 } else { ((level + 0.055) / 1.055).powf(2.4) };
    colour.map(|level| decode(f32::from(level) / 255.0)).into()
}

struct Shader<'a> {
    scene: &'a Scene<'a>,
    lens: &'a Lens,
    view: &'a View,
    /// Samples along a pixel's side.
    samples: usize,
    sun: Vector,
    exposure: f64,
    albedos: Vec<Light>,
    boxes: Option<&'a Boxes>,
    normals: Option<&'a [[f32; 3]]>,
    heavens: Option<&'a Heavens<'a>>,
}

/// What the samples of one triangle share.
#[derive(Default)]
struct Facet {
    index: Option<u32>,
    vertices: [u32; 3],
    corners: [Vector; 3],
    /// Normals of the planes through the eye and each edge. A ray's products with them are its barycentric weights.
    edges: [Vector; 3],
    normal: Vector,
    from_below: bool,
}

impl Scene<'_> {
    /// Draws the scene. The pixels are the same for any number of threads.
    ///
    /// # Errors
    /// A value of the view is out of range, or the camera looks at a place with no data.
    pub fn draw(&self, view: &View) -> Result<Picture> {
        view.check()?;
        let samples = 1 + usize::from(view.antialias);
        let lens = view.camera.lens(self, view.size.map(|pixels| pixels as usize * samples))?;
        let Some(time) = view.time else {
            let background = from_srgb(view.background);
            return self.draw_over(&Shader::new(self, &lens, view, None), |_, _| background);
        };
        let heavens = Heavens::new(self, &lens, samples, Sky::new(self.site(&view.camera)?, time))?;
        let view = View { sun: heavens.sun, ..view.clone() };
        let shader = Shader::new(self, &lens, &view, Some(&heavens));
        self.draw_over(&shader, |sample, ground| heavens.backdrop(sample, ground, |direct| shader.expose(direct)))
    }

    /// Draws the terrain over a backdrop, which gives the light at each of the lens's samples, and may keep a
    /// light for the rest of a pixel's.
    fn draw_over(
        &self,
        shader: &Shader,
        backdrop: impl Fn([usize; 2], &mut Option<Light>) -> Light + Sync,
    ) -> Result<Picture> {
        let Shader { view, lens, .. } = *shader;
        let [width, height] = view.size.map(|pixels| pixels as usize);
        ensure_memory(6 * (width * height) as u64, &format!("a picture of {width} × {height} pixels"))?;
        let (raster, to_srgb) = (Raster::new(self, lens), &*TO_SRGB);
        let (samples, mut pixels) = (shader.samples, vec![[0; 3]; width * height]);
        let strips = pixels.par_chunks_mut(width * STRIP_ROWS / samples).enumerate();
        strips.for_each_init(Vec::new, |nearest, (strip, pixels)| {
            raster.draw(strip, nearest);
            let mut facet = Facet::default();
            for (y, row) in pixels.chunks_mut(width).enumerate() {
                for (x, pixel) in row.iter_mut().enumerate() {
                    let (mut sum, mut sunlight, mut kept) = (Light::zeros(), Seen::default(), None);
                    for [right, down] in [[0, 0], [1, 1], [1, 0], [0, 1]].into_iter().take(samples * samples) {
                        let [x, y] = [x * samples + right, y * samples + down];
                        let sample = [x, strip * STRIP_ROWS + y];
                        sum += match nearest[y * lens.size[0] + x].1 {
                            SKY => backdrop(sample, &mut kept),
                            index => shader.shade(index, sample, &mut facet, &mut sunlight),
                        };
                    }
                    let scale = SRGB_STEPS as f32 / (samples * samples) as f32;
                    *pixel = [0, 1, 2].map(|k| to_srgb[((sum[k] * scale + 0.5) as usize).min(SRGB_STEPS)]);
                }
            }
        });
        Ok(Picture { size: view.size, pixels })
    }
}

impl<'a> Shader<'a> {
    fn new(scene: &'a Scene, lens: &'a Lens, view: &'a View, heavens: Option<&'a Heavens>) -> Self {
        let sun = toward(view.sun.azimuth, view.sun.elevation);
        // From afar, a whole body has ground under every height of the Sun.
        let level = if scene.is_globe() && view.camera.distance.is_none() { 0.5 } else { sun.z.max(LOW_SUN) };
        let albedo = |step: usize| match view.colouring {
            Colouring::Height => from_srgb(ramp(&RELIEF, step as f64 / (ALBEDO_STEPS - 1) as f64)),
            Colouring::Grey => Light::repeat(GREY),
        };
        Self {
            scene,
            lens,
            view,
            samples: lens.size[0] / view.size[0] as usize,
            sun: lens.compass * sun,
            exposure: LEVEL_GROUND / level,
            albedos: (0..ALBEDO_STEPS).map(albedo).collect(),
            boxes: view.shadows.then(|| scene.boxes()),
            normals: view.smooth.then(|| scene.normals()),
            heavens,
        }
    }

    /// The brightness of ground that gets a share of full sunlight. It rolls off toward white instead of clipping.
    #[inline]
    fn expose(&self, direct: f64) -> f64 {
        let lit = self.exposure * direct;
        lit / (1.0 + 0.25 * lit) * 1.18
    }

    fn facet(&self, index: u32) -> Facet {
        let vertices = self.scene.triangles[index as usize];
        let corners = self.scene.corners(vertices);
        let [a, b, c] = [self.lens.see(corners[0]), self.lens.see(corners[1]), self.lens.see(corners[2])];
        let normal = self.scene.normal(corners).normalize();
        let from_below = normal.dot(&(corners[0] - self.lens.eye)) > 0.0;
        Facet {
            index: Some(index),
            vertices,
            corners,
            edges: [b.cross(&c), c.cross(&a), a.cross(&b)],
            normal,
            from_below,
        }
    }

    /// The light from a triangle at a sample. `seen` is how much Sun the pixel's samples so far have had.
    #[inline]
    fn shade(&self, index: u32, sample: [usize; 2], facet: &mut Facet, seen: &mut Seen) -> Light {
        if facet.index != Some(index) {
            *facet = self.facet(index);
        }
        let ray = self.lens.ray(sample);
        let products = Vector::new(facet.edges[0].dot(&ray), facet.edges[1].dot(&ray), facet.edges[2].dot(&ray));
        // Snapping lets a triangle take samples that are a hair outside it.
        let weights = (products * products.sum().signum()).map(|weight| weight.max(f64::MIN_POSITIVE));
        let weights = weights / weights.sum();
        let blend = |values: [Vector; 3]| values[0] * weights.x + values[1] * weights.y + values[2] * weights.z;

        let normal = self.normals.map_or(facet.normal, |normals| {
            blend(facet.vertices.map(|vertex| Light::from(normals[vertex as usize]).cast())).normalize()
        });
        let mut direct = if facet.from_below { 0.0 } else { normal.dot(&self.sun).max(0.0) };
        let point = blend(facet.corners);
        if direct > 0.0 {
            let mut showing = self.heavens.map_or(1.0, |heavens| heavens.risen(point));
            if let Some(boxes) = self.boxes.filter(|_| showing > 0.0) {
                let radius = self.view.sun.diameter.to_radians() / 2.0;
                showing = showing.min(seen.or(|| boxes.sunlight(self.scene, point, self.sun, radius)));
            }
            direct *= showing;
        }
        let brightness = match self.heavens {
            Some(heavens) => heavens.illuminate(point, normal, self.expose(direct)),
            None => Light::repeat((self.expose(direct) + AMBIENT * normal.dot(&self.scene.up(point)).powi(2)) as f32),
        };

        let height = |k: usize| f64::from(self.scene.heights[facet.vertices[k] as usize]) * weights[k];
        let [low, high] = self.scene.range.map(f64::from);
        let share = if high > low { (height(0) + height(1) + height(2) - low) / (high - low) } else { 0.5 };
        let light =
            self.albedos[((share * ALBEDO_STEPS as f64) as usize).min(ALBEDO_STEPS - 1)].component_mul(&brightness);
        if !self.view.wireframe {
            return light;
        }
        // Ink is dark on lit ground and pale in shadow.
        let ink = if f64::from(brightness.y) > 3.0 * AMBIENT { light * 0.08 } else { light + Light::repeat(0.04) };
        light.lerp(&ink, self.wire(facet, products) as f32)
    }

    /// How much of a sample the triangle's edges cover.
    fn wire(&self, facet: &Facet, products: Vector) -> f64 {
        let cover = |k: usize| {
            let per_sample = facet.edges[k].xy().norm();
            let (distance, altitude) = (products[k].abs() / per_sample, products.sum().abs() / per_sample);
            let reach = (WIRE * self.samples as f64).min(WIRE_SHARE * altitude);
            (reach + 0.5 - distance).min(2.0 * reach).clamp(0.0, 1.0)
        };
        cover(0).max(cover(1)).max(cover(2))
    }
}

/// The sunlight at a pixel's first two samples, which are its opposite corners. If they agree, the others do too.
#[derive(Default)]
struct Seen([Option<f64>; 2]);

impl Seen {
    #[inline]
    fn or(&mut self, find: impl FnOnce() -> f64) -> f64 {
        match &mut self.0 {
            [Some(first), Some(second)] if first == second => *first,
            [Some(_), Some(_)] => find(),
            [slot @ None, _] | [_, slot] => *slot.insert(find()),
        }
    }
}
