//! The figures that are maps.

use super::axis::amount;
use super::figure::{Figure, Mark};
use super::key::{Key, Symbol};
use super::labels;
use super::lines::Lines;
use super::shade::{Relief, block_size, fold_blocks};
use super::view::View;
use super::{BLUE, Colour, HEIGHT, INK, PAPER, VERMILION, count};
use crate::contour::{Contours, Extreme, Ground};
use crate::export::mesh::{edges, outline};
use crate::export::relief::{RELIEF, ramp};
use crate::{Dem, Result, Tin, measure};

/// Blue where the mesh is too low and red where it is too high, equally dark at equal errors.
pub(super) const DIVERGING: [Colour; 7] =
    [[16, 60, 125], [58, 128, 190], [164, 202, 226], [247, 247, 245], [246, 186, 150], [208, 92, 66], [120, 14, 34]];
/// [`RELIEF`], light enough for dark lines to show on all of it.
const PALE_RELIEF: [Colour; 5] = [[132, 164, 220], [160, 204, 222], [204, 226, 204], [246, 232, 184], [255, 246, 228]];
/// No-data on the error map, where white means no error.
pub(super) const GREY: Colour = [170; 3];
const YELLOW: Colour = [255, 221, 51];
/// More peaks and pits than this are dots, since triangles would hide the map.
const MOST_POINTERS: usize = 2500;

/// Contours over the DEM's hillshade, open and closed in two colours, with some heights and the leaves' peaks and pits.
pub fn contours(dem: &Dem, contours: &Contours, extremes: &[Extreme]) -> Figure {
    let view = View::new(dem.grid());
    let relief = Relief::of_dem(dem, &view);
    let grey = |(_, light): (f64, f32)| [(92.0 + 118.0 * light).min(250.0) as u8; 3];
    let mut panel = view.panel(|place| relief.at(place).map_or(PAPER, grey));

    let mut layers = [Lines::new(VERMILION, 0.0), Lines::new(BLUE, 0.0)];
    for line in contours.iter() {
        let points = line.points().chain(line.points().next().filter(|_| line.is_closed()));
        layers[usize::from(line.is_closed())].add(points.map(|point| view.pixel(point)));
    }
    let width = (0.17 * view.area() / layers.iter().map(Lines::length).sum::<f64>()).clamp(0.25, 2.2);
    layers.iter_mut().for_each(|lines| lines.width = width as f32);
    panel.lines.extend(layers);

    let closed = contours.closed_count();
    let mut entries = vec![
        (Symbol::Line(VERMILION), format!("Open ({})", count(contours.len() - closed))),
        (Symbol::Line(BLUE), format!("Closed ({})", count(closed))),
    ];
    // Together the marks cover about the same share of the map, however many there are.
    let radius = (0.04 * view.area() / extremes.len() as f64).sqrt().min(26.0);
    for (ground, name, colour) in [(Ground::High, "Peak", INK), (Ground::Low, "Pit", YELLOW)] {
        let places =
            extremes.iter().filter(|extreme| extreme.ground == ground).map(|e| [e.column as f64, e.row as f64]);
        let (up, text) = (ground == Ground::High, format!("{name} ({})", count(places.clone().count())));
        if extremes.len() <= MOST_POINTERS {
            panel.marks.extend(places.map(|place| Mark::pointer(view.at(place), radius.max(10.0) as i32, up, colour)));
            entries.push((Symbol::Pointer(up, colour), text));
        } else {
            let mut dots = Lines::new(colour, radius.min(4.5) as f32);
            let half = dots.width / 2.0;
            places.map(|place| view.pixel(place)).for_each(|[x, y]| dots.add([[x - half, y], [x + half, y]]));
            panel.lines.push(dots);
            entries.push((Symbol::Dot(colour), text));
        }
    }
    // Dots are too many to keep clear of.
    let pointed = if extremes.len() <= MOST_POINTERS { extremes } else { &[] };
    panel.marks.extend(labels::heights(dem, contours, pointed, &view));
    entries.extend(no_data(relief.has_gaps(), PAPER));
    let subject = format!("contours every {} m", contours.levels().interval());
    Figure::new(subject, vec![panel], Key { entries, bar: None })
}

/// The DEM, coloured by height and lit from the top left.
pub fn hillshade(dem: &Dem) -> Figure {
    let view = View::new(dem.grid());
    let subject = format!("grid of {} × {} samples", count(dem.columns()), count(dem.rows()));
    shaded(subject, &view, &Relief::of_dem(dem, &view))
}

/// The mesh as [`hillshade`] draws a DEM. Given the DEM, it has the same colours and light, to hold beside that figure.
pub fn mesh_hillshade(tin: &Tin, dem: Option<&Dem>) -> Result<Figure> {
    let view = View::new(tin.grid());
    let mut relief = Relief::of_tin(tin, &view)?;
    if let Some(dem) = dem {
        tin.grid().ensure_same(dem.grid())?;
        let model = Relief::of_dem(dem, &view);
        (relief.range, relief.exaggeration) = (model.range, model.exaggeration);
    }
    Ok(shaded(mesh_subject(tin), &view, &relief))
}

/// Every edge of the mesh, over its heights.
pub fn mesh(tin: &Tin) -> Result<Figure> {
    let view = View::new(tin.grid());
    let relief = Relief::of_tin(tin, &view)?;
    let mut panel = view.panel(|place| relief.at(place).map_or(PAPER, |(height, _)| ramp(&PALE_RELIEF, height)));
    let mut wires = Lines::new(INK, 0.0);
    // An inner edge runs both ways, and is drawn as it rises.
    let falling = outline(tin.triangles(), tin.vertices().len()).into_iter().filter(|[a, b]| a > b);
    for edge in tin.triangles().iter().flat_map(|&triangle| edges(triangle)).filter(|[a, b]| a < b).chain(falling) {
        wires.add(edge.map(|end| tin.vertex(end)).map(|[column, row, _]| view.pixel([column, row])));
    }
    wires.width = (0.24 * view.area() / wires.length()).min(1.6) as f32;
    panel.lines.push(wires);
    let entries = [(Symbol::Line(INK), "Edge".into())].into_iter().chain(no_data(relief.has_gaps(), PAPER)).collect();
    Ok(Figure::new(mesh_subject(tin), vec![panel], Key { entries, bar: Some((HEIGHT, relief.range, &PALE_RELIEF)) }))
}

/// The mesh's height less the DEM's at every sample. Where samples share a pixel, it shows the worst of them.
pub fn error_map(dem: &Dem, tin: &Tin) -> Result<Figure> {
    let view = View::new(dem.grid());
    let errors = measure::error_map(dem, tin)?;
    let block = block_size(&view, f64::ceil);
    let add = |(worst, squares, samples): (f32, f32, u32), error: f32| {
        (if error.abs() > worst.abs() { error } else { worst }, squares + error * error, samples + 1)
    };
    let (size, blocks) = fold_blocks(view.samples(), block, errors.heights(), (0.0, 0.0, 0), add);
    let (worst, squares, samples) = blocks.iter().fold((0f64, 0f64, 0f64), |(worst, squares, samples), block| {
        (worst.max(block.0.abs().into()), squares + f64::from(block.1), samples + f64::from(block.2))
    });

    let reach = Some(worst.max(tin.guaranteed_error().unwrap_or(0.0))).filter(|&reach| reach > 0.0).unwrap_or(1.0);
    let panel = view.panel(|place| {
        let [x, y] = [0, 1].map(|k| (((place[k] + 0.5) / block[k] as f64) as usize).min(size[k] - 1));
        let (error, _, samples) = blocks[y * size[0] + x];
        if samples == 0 { GREY } else { ramp(&DIVERGING, 0.5 + f64::from(error) / reach / 2.0) }
    });
    let pooled = format!("Each pixel shows the worst of {} × {} samples", block[0], block[1]);
    let entries = no_data(blocks.iter().any(|block| block.2 == 0), GREY);
    let entries = entries.into_iter().chain((block != [1, 1]).then_some((Symbol::Nothing, pooled))).collect();
    let subject = format!("largest error {} m, RMSE {} m", amount(worst), amount((squares / samples).sqrt()));
    Ok(Figure::new(subject, vec![panel], Key { entries, bar: Some(("Mesh − DEM (m)", [-reach, reach], &DIVERGING)) }))
}

fn shaded(subject: String, view: &View, relief: &Relief) -> Figure {
    // Level ground has the bar's own colour; slopes are darkened, or lifted toward white.
    let lit = |(height, light): (f64, f32)| {
        ramp(&RELIEF, height).map(f32::from).map(|level| match light {
            ..1.0 => level * (0.22 + 0.78 * light),
            _ => level + (255.0 - level) * (light - 1.0) * 0.9,
        } as u8)
    };
    let panel = view.panel(|place| relief.at(place).map_or(PAPER, lit));
    let light = match relief.exaggeration {
        1.0 => "Lit from the top left".into(),
        times => format!("Lit from the top left, slopes × {times}"),
    };
    let entries = no_data(relief.has_gaps(), PAPER).into_iter().chain([(Symbol::Nothing, light)]).collect();
    Figure::new(subject, vec![panel], Key { entries, bar: Some((HEIGHT, relief.range, &RELIEF)) })
}

fn mesh_subject(tin: &Tin) -> String {
    format!("mesh of {} vertices and {} triangles", count(tin.vertices().len()), count(tin.triangles().len()))
}

pub(super) fn no_data(present: bool, colour: Colour) -> Option<(Symbol, String)> {
    present.then(|| (Symbol::Swatch(colour), "No data".into()))
}
