//! Holding a coarse tile to the samples between its nodes, without reading them.
//!
//! A sample that is no outlier is near the surface through the averaged cells, so it is enough that the mesh is near
//! that surface wherever there is such a sample. Along a row both are straight from one cell's centre to the next, and
//! only the ends of those pieces need trying.

use rustc_hash::FxHashSet;

use super::mosaic::Mosaic;
use super::quantized::Mesh;
use super::sheet::{Sheet, split};
use super::source::overlap;
use super::witness::{Promise, Witness};
use crate::tin::scan::{Cover, Plane, Scan};

pub(super) struct Between<'a> {
    mosaic: &'a Mosaic<'a>,
    /// How far the mesh may be from the cells' surface.
    limit: f64,
    /// The sheets, by rank, that are averaged and reach the tile.
    ranks: Vec<usize>,
    /// The rank, column and row of the samples that have been called as witnesses.
    called: FxHashSet<(usize, [i64; 2])>,
}

impl<'a> Between<'a> {
    pub fn new(mosaic: &'a Mosaic, bounds: [f64; 4], limit: f64) -> Self {
        let is_averaged = |&rank: &usize| mosaic.sheets[rank].factor > 1 && mosaic.sheets[rank].reaches(bounds);
        Self { mosaic, limit, ranks: (0..mosaic.sheets.len()).filter(is_averaged).collect(), called: <_>::default() }
    }

    /// Adds a witness, at the height of the cells' surface, for the sample at which a face is furthest over the limit.
    pub fn call(&mut self, mesh: &Mesh, face: u32, witnesses: &mut Vec<Witness>) {
        for &rank in &self.ranks {
            if let Some((sample, witness)) = self.furthest(rank, mesh, face)
                && self.called.insert((rank, sample))
            {
                witnesses.push(witness);
            }
        }
    }

    fn furthest(&self, rank: usize, mesh: &Mesh, face: u32) -> Option<([i64; 2], Witness)> {
        let sheet: &Sheet = &self.mosaic.sheets[rank];
        let place = |vertex: u32| sheet.place(mesh.degrees(mesh.topology.point(vertex))).map(|at| sheet.in_samples(at));
        let [mut a, mut b, c] = mesh.topology.face(face).corners.map(|v| (place(v), mesh.height(v as usize)));
        let area = (b.0[0] - a.0[0]) * (c.0[1] - a.0[1]) - (b.0[1] - a.0[1]) * (c.0[0] - a.0[0]);
        if !area.is_normal() {
            return None;
        } else if area < 0.0 {
            (a, b) = (b, a);
        }
        let (scan, plane) =
            (Scan::new([a.0, b.0, c.0], Cover::Closed), Plane::through([a.0, b.0, c.0], [a.1, b.1, c.1]));
        let (mut most, mut found, held) = (self.limit, None, [sheet.samples(0), sheet.samples(1)]);
        for row in overlap(&(scan.rows.start.into()..scan.rows.end.into()), &held[1]) {
            let [first, end] = scan.span(row as f64).map(|column| column as i64);
            let (mut columns, (line, down)) = (overlap(&(first..end), &held[0]), split(sheet.in_cells(row as f64)));
            while !columns.is_empty() {
                let (cell, right) = split(sheet.in_cells(columns.start as f64));
                let piece = columns.start..columns.end.min((cell + 1) * sheet.factor + sheet.factor / 2);
                columns.start = piece.end;
                let [left, next] =
                    [cell, cell + 1].map(|k| sheet.cell(k, line) * (1.0 - down) + sheet.cell(k, line + 1) * down);
                let (start, slope) =
                    (f64::from(left + (next - left) * right), f64::from(next - left) / sheet.factor as f64);
                let surface = |column: i64| start + slope * (column - piece.start) as f64;
                let apart = |column: i64| (plane.at(column as f64, row as f64) - surface(column)).abs();
                if !(apart(piece.start) > most || apart(piece.end - 1) > most) {
                    continue;
                }
                for column in piece.clone() {
                    if apart(column) > most
                        && !sheet.is_outlier([column, row])
                        && let Some(degrees) = sheet.lon_lat([column, row])
                        && !self.mosaic.is_hidden(rank, degrees)
                        && let Some(witness) =
                            Witness::at(mesh.tile, degrees, surface(column) as f32, Promise::Averaged)
                    {
                        (most, found) = (apart(column), Some(([column, row], witness)));
                    }
                }
            }
        }
        found
    }
}
