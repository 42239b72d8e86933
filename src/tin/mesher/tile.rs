//! Meshing one tile of a globe.

use super::curved::Curved;
use super::draft::{Role, Vertex};
use super::goal::Goal;
use super::patch::Patch;
use super::round::Round;
use super::thin::Zeal;
use super::{Effort, Mesher};
use crate::lattice::Point;
use crate::tin::delaunay::Delaunay;
use crate::tin::topology::{Mark, NONE, Topology};
use crate::{Dem, Result};

/// A pyramid has many tiles, so by default a merge that would need repair is passed over: repairs would save one
/// triangle in fifteen, for a quarter more time.
const QUICK: Zeal = Zeal { targets: 1, slack: 1.0, passes: 0, tries: 0 };
/// For each pass, the most that a merge may move the surface, as a mean square in bounds. Larger ones seldom hold.
const PASSES: [f32; 2] = [3.0, 8.0];

impl Curved {
    /// Meshes the inside of a border, with heights that are multiples of `step`. The bound is aimed at both with and
    /// without sag, but is not guaranteed: the sag is approximate, and vertices miss their samples a little.
    ///
    /// Returns the mesh, in which deleted faces and vertices keep their places, and each vertex's height.
    pub fn mesh(
        &self,
        dem: &Dem,
        border: &[(Point, f64)],
        [bound, step]: [f64; 2],
        effort: Effort,
    ) -> Result<(Topology, Vec<f64>)> {
        let goal = Goal::new(&Mesher::within(bound), dem, bound, None);
        let goal = Goal { curved: Some(self), step: Some(step), bound, ..goal };
        let mut mesh = Delaunay::new([self.side; 2], border.iter().map(|vertex| vertex.0).collect())?.mesh;
        mesh.edges.iter_mut().filter(|edge| edge.twin == NONE).for_each(|edge| edge.mark = Mark::Locked);
        let fixed = |&(_, height): &(Point, f64)| Vertex { height, source: NONE, role: Role::Fixed, on_outline: true };
        let mut patch = Patch::new(&goal, mesh, border.iter().map(fixed).collect());
        patch.refine();
        match effort {
            Effort::Default => PASSES.into_iter().for_each(|most| patch.thin_below(QUICK, most)),
            _ => Round::plan(&goal, effort).iter().for_each(|round| round.run(&mut patch)),
        }
        Ok((patch.mesh, patch.vertices.iter().map(|vertex| vertex.height).collect()))
    }
}
