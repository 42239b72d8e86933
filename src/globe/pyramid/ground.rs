//! The grid that one tile is meshed and shaded from.

use super::mosaic::Mosaic;
use super::quantized::STEPS;
use super::source::Source;
use crate::globe::tile::Tile;
use crate::tin::mesher::curved::Curved;

/// Nodes outside the tile on each side.
const RIM: f64 = 3.0;
/// The fewest nodes across a tile. With fewer, the body would not be round.
const LEAST_NODES: f64 = 64.0;
/// Nodes for each sample of a projected source, along each axis.
const OVERSAMPLING: f64 = 1.25;

/// Heights on a longitude-latitude grid over a tile and a little beyond, with rows from the south. Its nodes are the
/// finest source's own samples or cells, if that has such a grid.
pub(super) struct Ground {
    pub tile: Tile,
    /// The longitude of each column, and the latitude of each row.
    pub degrees: [Vec<f64>; 2],
    /// Degrees from one column to the next, and from one row to the next.
    pub step: [f64; 2],
    /// NaN where there is no data.
    pub heights: Vec<f32>,
}

impl Ground {
    pub fn new(tile: Tile, mosaic: &Mosaic, finest: &Source) -> Self {
        let (bounds, width) = (tile.bounds(), tile.width());
        let cell = f64::from(1u32 << finest.depth.saturating_sub(tile.level));
        let sheet = mosaic.sheets.iter().find(|sheet| std::ptr::eq(sheet.source, finest) && sheet.reaches(bounds));
        let lattice = |axis: usize| {
            if let Some((node, axes)) = sheet.and_then(|sheet| sheet.degrees_at(axis, 0)).zip(finest.axes) {
                let step = axes.step[axis].abs() * cell;
                return (node, step / (LEAST_NODES * step / width).ceil());
            }
            // Near a pole a tile is much narrower than it is high.
            let shrink = [bounds[1].abs().min(bounds[3].abs()).to_radians().cos(), 1.0][axis];
            let nodes = OVERSAMPLING * width * shrink / (finest.spacing * cell);
            let step = width / nodes.ceil().max([LEAST_NODES / 4.0, LEAST_NODES][axis]);
            (bounds[axis] + step / 2.0, step)
        };
        let lattices = [lattice(0), lattice(1)];
        let degrees = [0, 1].map(|axis| {
            let (node, step) = lattices[axis];
            let [start, end] = [bounds[axis], bounds[axis + 2]].map(|side| (side - node) / step);
            ((start - RIM).ceil() as i64..=(end + RIM).floor() as i64)
                .map(|k| node + k as f64 * step)
                .collect::<Vec<_>>()
        });
        let heights = mosaic.heights(&degrees[0], &degrees[1]);
        Self { tile, degrees, step: lattices.map(|lattice| lattice.1), heights }
    }

    pub fn size(&self) -> [usize; 2] {
        [self.degrees[0].len(), self.degrees[1].len()]
    }

    /// The column or row at some degrees.
    pub fn nodes(&self, axis: usize, degrees: f64) -> f64 {
        (degrees - self.degrees[axis][0]) / self.step[axis]
    }

    /// The format's lattice over the tile, on a sphere.
    pub fn lattice(&self, radius: f64) -> Curved {
        let bounds = self.tile.bounds();
        let corners = [0, 2].map(|side| [0, 1].map(|axis| self.nodes(axis, bounds[side + axis])));
        Curved::new(STEPS, corners, self.step.map(f64::to_radians), self.degrees[1][0].to_radians(), radius)
    }
}
