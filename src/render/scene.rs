//! A mesh placed in space.

use std::borrow::Cow;
use std::sync::OnceLock;

use nalgebra::Rotation3;
use rayon::prelude::*;

use super::horizon::Boxes;
use super::{Camera, Vector};
use crate::dem::{Footprint, ensure_memory, tangent_frame};
use crate::error::ensure;
use crate::export::Frame;
use crate::export::frame::Placement;
use crate::export::mesh::Mesh;
use crate::export::sag;
use crate::sky::Site;
use crate::{Error, Result, Tin};

/// Positions, heights, normals and projections; then strip lists and the tree of boxes while it is built.
const BYTES_PER_VERTEX: u64 = 52;
const BYTES_PER_TRIANGLE: u64 = 48;

/// A mesh that is ready to be drawn any number of times.
///
/// Its axes point east, north and up at the grid's centre, even on a body, where that keeps bounding boxes flat.
pub struct Scene<'a> {
    pub(super) placement: Placement<'a>,
    /// From the frame's axes to the scene's. The origin stays, so on a body it is the body's centre.
    pub(super) turn: Rotation3<f64>,
    pub(super) positions: Vec<Vector>,
    pub(super) heights: Vec<f32>,
    /// Counter-clockwise in grid space.
    pub(super) triangles: Cow<'a, [[u32; 3]]>,
    pub(super) range: [f32; 2],
    boxes: OnceLock<Boxes>,
    normals: OnceLock<Vec<[f32; 3]>>,
}

impl<'a> Scene<'a> {
    /// Places a mesh, with its heights multiplied by `exaggeration`. [`Frame::Local`] is flat; [`Frame::Body`] bends
    /// it round its body, splitting long edges. `None` is [`Frame::default_for`] the mesh's grid.
    pub fn new(tin: &'a Tin, frame: Option<Frame>, exaggeration: f64) -> Result<Self> {
        let frame = frame.unwrap_or(Frame::default_for(tin.grid()));
        ensure!(matches!(frame, Frame::Local | Frame::Body), "a picture is drawn in the local or the body frame");
        let footprint = Footprint::of(tin.grid()).ok().filter(|_| frame == Frame::Body);
        Self::placed(tin, Placement::on(tin.grid(), footprint, frame, exaggeration)?)
    }

    /// Bends a mesh round its body where a footprint puts it, such as [`Footprint::centred`] for a plain grid.
    pub fn on(tin: &'a Tin, footprint: Footprint, exaggeration: f64) -> Result<Self> {
        ensure!(footprint.grid() == tin.grid(), "the footprint is of another grid");
        Self::placed(tin, Placement::on(tin.grid(), Some(footprint), Frame::Body, exaggeration)?)
    }

    fn placed(tin: &'a Tin, placement: Placement<'a>) -> Result<Self> {
        let (vertices, triangles) = (tin.vertices().len() as u64, tin.triangles().len() as u64);
        ensure!(triangles > 0, "the mesh has no triangles");
        let bytes = vertices * BYTES_PER_VERTEX + triangles * BYTES_PER_TRIANGLE;
        ensure_memory(bytes, &format!("drawing {triangles} triangles"))?;

        let mut mesh = Mesh::new(tin, placement);
        if mesh.placement.frame == Frame::Body {
            sag::curve(&mut mesh, tin.guaranteed_error())?;
        }
        let turn = compass(&mesh.placement, tin.grid().centre()).inverse();
        let positions = mesh.positions().map(|position| turn * position).collect();
        let heights: Vec<f32> = (0..mesh.vertex_count()).into_par_iter().map(|i| mesh.vertex(i)[2] as f32).collect();
        let range = heights.iter().fold([f32::MAX, f32::MIN], |[low, high], &z| [low.min(z), high.max(z)]);
        let (Mesh { placement, triangles, .. }, boxes, normals) = (mesh, OnceLock::new(), OnceLock::new());
        Ok(Self { placement, turn, positions, heights, triangles, range, boxes, normals })
    }

    /// Colours and frames the terrain as if its heights had this range, such as its DEM's, so that pictures of several
    /// meshes match.
    pub fn with_range(self, range: [f32; 2]) -> Self {
        Self { range, ..self }
    }

    /// The triangles that are drawn, those that bending adds included.
    pub fn triangle_count(&self) -> usize {
        self.triangles.len()
    }

    /// Where on its world a camera looks, and so whose sky it sees.
    pub fn site(&self, camera: &Camera) -> Result<Site> {
        Site::on(self.footprint()?, camera.place_in(self)?, 0.0)
    }

    pub(super) fn footprint(&self) -> Result<&Footprint> {
        self.placement.footprint.as_ref().ok_or_else(|| Error::invalid("the sky at a time needs the body frame"))
    }

    /// Where a column, row and height are.
    pub(super) fn position(&self, vertex: [f64; 3]) -> Vector {
        self.turn * self.placement.place(vertex)
    }

    /// Turns east, north and up at a column and row into the scene's axes.
    pub(super) fn compass(&self, place: [f64; 2]) -> Rotation3<f64> {
        self.turn * compass(&self.placement, place)
    }

    pub(super) fn is_globe(&self) -> bool {
        self.placement.frame == Frame::Body && self.placement.grid.is_global()
    }

    /// Away from the ground.
    pub(super) fn up(&self, position: Vector) -> Vector {
        if self.placement.frame == Frame::Body { position.normalize() } else { Vector::z() }
    }

    #[inline]
    pub(super) fn corners(&self, [a, b, c]: [u32; 3]) -> [Vector; 3] {
        [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]]
    }

    /// Upward, and twice the triangle's area long.
    #[inline]
    pub(super) fn normal(&self, [a, b, c]: [Vector; 3]) -> Vector {
        (b - a).cross(&(c - a)) * if self.placement.mirrored { -1.0 } else { 1.0 }
    }

    /// The point of the mesh over a column and row.
    pub(super) fn ground(&self, place @ [column, row]: [f64; 2]) -> Option<Vector> {
        let (datum, to_local) = (self.position([column, row, 0.0]), self.compass(place).inverse());
        let height = |&triangle: &[u32; 3]| {
            let [a, b, c] = self.corners(triangle).map(|corner| to_local * (corner - datum));
            let weights = [[b, c], [c, a], [a, b]].map(|[from, to]| from.xy().perp(&to.xy()));
            let weights = Vector::from(weights) / weights.iter().sum::<f64>();
            weights.iter().all(|&weight| weight >= -1e-9).then(|| weights.dot(&Vector::new(a.z, b.z, c.z)))
        };
        // On a whole body the vertical also meets the far side.
        let near = |&height: &f64| self.placement.frame != Frame::Body || height > -self.placement.radius;
        let height = self.triangles.par_iter().filter_map(height).filter(near).max_by(f64::total_cmp)?;
        Some(datum + to_local.inverse() * Vector::z() * height)
    }

    pub(super) fn boxes(&self) -> &Boxes {
        self.boxes.get_or_init(|| Boxes::new(self))
    }

    /// Each vertex's normal: the mean of its triangles', by area.
    pub(super) fn normals(&self) -> &[[f32; 3]] {
        self.normals.get_or_init(|| {
            let mut sums = vec![Vector::zeros(); self.positions.len()];
            for &triangle in self.triangles.iter() {
                let normal = self.normal(self.corners(triangle));
                triangle.into_iter().for_each(|vertex| sums[vertex as usize] += normal);
            }
            sums.iter().map(|sum| sum.normalize().cast().into()).collect()
        })
    }
}

/// From east, north and up at a place to a frame's axes. On a flat map, north is the top of the map.
fn compass(placement: &Placement, place: [f64; 2]) -> Rotation3<f64> {
    let lon_lat = placement.lon_lat(place).filter(|_| placement.frame == Frame::Body);
    lon_lat.map_or(Rotation3::identity(), |lon_lat| Rotation3::from_matrix_unchecked(tangent_frame(lon_lat)))
}
