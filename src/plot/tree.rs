//! The containment tree as a figure.

use std::cmp::Reverse;

use super::axis::{Axis, Scale};
use super::figure::{Figure, Mark, Panel};
use super::key::{Key, Symbol};
use super::{BLUE, HEIGHT, INK, PAPER, VERMILION, count};
use crate::contour::{Contours, Ground, Tree};
use crate::export::relief::{RELIEF, ramp};

/// As many leaves as can be told apart across a page.
const MOST_BRANCHES: usize = 60;
const TREE_WIDTH: i32 = 2900;
const BARS_WIDTH: i32 = 680;

#[derive(Clone, Default)]
struct Node {
    /// The rings directly inside, the deepest nest first.
    children: Vec<usize>,
    depth: usize,
    /// Rings on the longest way down to a leaf, itself included.
    reach: usize,
    shown: bool,
    /// Across the figure, in leaves.
    place: f64,
}

/// Which ring lies in which, from the whole DEM at the top down to the leaves, beside the count of rings at each depth.
///
/// Of a tree with more than 60 leaves, the longest branches are drawn and the legend says so; the counts are of all.
pub fn tree(contours: &Contours, tree: &Tree) -> Figure {
    let root = contours.len();
    let parent = |ring: usize| tree.parent(ring).unwrap_or(root);
    let mut nodes = vec![Node::default(); root + 1];
    (0..root).filter(|&line| contours.line(line).is_closed()).for_each(|ring| nodes[parent(ring)].children.push(ring));
    let mut rings = nodes[root].children.clone();
    let mut next = 0;
    while let Some(&ring) = rings.get(next) {
        nodes[ring].depth = nodes[parent(ring)].depth + 1;
        rings.extend(&nodes[ring].children);
        next += 1;
    }
    let importance = |nodes: &[Node], ring: usize| Reverse((nodes[ring].reach, contours.line(ring).points().len()));
    for &ring in rings.iter().rev().chain([&root]) {
        let mut children = std::mem::take(&mut nodes[ring].children);
        children.sort_by_key(|&child| importance(&nodes, child));
        nodes[ring].reach = 1 + children.first().map_or(0, |&child| nodes[child].reach);
        nodes[ring].children = children;
    }

    // A branch runs from a fork down the deepest nests to a leaf. None outranks the one that it forks from.
    let starts_branch = |&ring: &usize| parent(ring) == root || nodes[parent(ring)].children[0] != ring;
    let mut branches: Vec<usize> = rings.iter().copied().filter(starts_branch).collect();
    branches.sort_by_key(|&ring| importance(&nodes, ring));
    let shown = branches.len().min(MOST_BRANCHES);
    for &start in &branches[..shown] {
        let mut below = Some(start);
        while let Some(ring) = below {
            nodes[ring].shown = true;
            below = nodes[ring].children.first().copied();
        }
    }
    let drawn = spread(&mut nodes, root);

    let depths = nodes[root].reach;
    let tall = (240 * depths).clamp(720, 2200) as i32;
    let row = f64::from(tall) / depths as f64;
    let level = |depth: f64| ((depth + 0.5) * row) as i32;
    let column = f64::from(TREE_WIDTH) / (shown + 1) as f64;
    let at = |node: &Node| (((node.place + 1.0) * column) as i32, level(node.depth as f64));
    let radius = (0.4 * column.min(row)).clamp(3.0, 30.0) as i32;
    let heights = rings.iter().map(|&ring| contours.line(ring).height());
    let range = heights.clone().reduce(f64::min).zip(heights.reduce(f64::max));
    let is_high = |ring: usize| contours.line(ring).ground() == Some(Ground::High);

    let depth_axis = |label, scale| Axis::new(label, [depths as f64 - 0.5, -0.5], scale, 12);
    let across = Axis::new("Branches, the deepest first", [0.0, 1.0], Scale::Bare, 1);
    let mut branching = Panel::new((TREE_WIDTH, tall), [across, depth_axis("Depth of nesting", Scale::Whole)]);
    let mut symbols = vec![];
    for &ring in &drawn {
        let (from, to, fork) = (at(&nodes[parent(ring)]), at(&nodes[ring]), level(nodes[ring].depth as f64 - 0.5));
        let (colour, width) = (if is_high(ring) { VERMILION } else { BLUE }, (radius as u32 / 2).clamp(3, 8));
        branching.marks.push(Mark::Line(vec![from, (from.0, fork), (to.0, fork)], [120; 3], 3));
        let straight = from.0 == to.0 && parent(ring) != root;
        branching.marks.push(Mark::Line(vec![if straight { from } else { (to.0, fork) }, to], colour, width));
        let share = range
            .filter(|(low, high)| high > low)
            .map(|(low, high)| (contours.line(ring).height() - low) / (high - low));
        let fill = ramp(&RELIEF, share.unwrap_or(0.5));
        symbols.push(match nodes[ring].children[..] {
            [] => Mark::pointer(to, radius * 3 / 2, is_high(ring), fill),
            _ => Mark::Disc(to, radius, fill),
        });
    }
    let (x, y) = at(&nodes[root]);
    branching.marks.extend(symbols.into_iter().chain([Mark::bar((x - 18, y - 18), (x + 18, y + 18), INK, 0)]));

    let mut tallies = vec![[0usize; 2]; depths];
    rings.iter().for_each(|&ring| tallies[nodes[ring].depth][usize::from(!is_high(ring))] += 1);
    // Bars start at half a ring, so that a single ring has a length.
    let ends =
        [0.5, 1.5 * tallies.as_flattened().iter().fold(8, |most, &tally| most.max(tally)) as f64].map(f64::log10);
    let mut bars =
        Panel::new((BARS_WIDTH, tall), [Axis::new("All rings", ends, Scale::Powers, 3), depth_axis("", Scale::Bare)]);
    let thickness = (0.36f64).min(60.0 / row);
    for (depth, tally) in tallies.iter().enumerate() {
        for (rings, colour, side) in [(tally[0], VERMILION, -thickness), (tally[1], BLUE, thickness)] {
            let length = (((rings as f64).log10() - ends[0]) / (ends[1] - ends[0]) * f64::from(BARS_WIDTH)) as i32;
            let corners = [(0, level(depth as f64)), (length, level(depth as f64 + side))];
            bars.marks.extend((rings > 0).then(|| Mark::bar(corners[0], corners[1], colour, 0)));
        }
    }

    let mut entries = vec![
        (Symbol::Swatch(INK), "Whole DEM".into()),
        (Symbol::Line(VERMILION), "Ring around high ground".into()),
        (Symbol::Line(BLUE), "Ring around low ground".into()),
        (Symbol::Pointer(true, PAPER), "Leaf with a peak".into()),
        (Symbol::Pointer(false, PAPER), "Leaf with a pit".into()),
    ];
    if shown < branches.len() {
        entries.push((Symbol::Nothing, format!("The {shown} longest of {} branches are drawn", count(branches.len()))));
    }
    let subject = {
        let counted = |number, one, many| format!("{} {}", count(number), if number == 1 { one } else { many });
        format!(
            "containment tree of {} with {}",
            counted(rings.len(), "ring", "rings"),
            counted(branches.len(), "leaf", "leaves")
        )
    };
    Figure::new(
        subject,
        vec![branching, bars],
        Key { entries, bar: range.map(|range| (HEIGHT, range.into(), &RELIEF[..])) },
    )
}

/// Puts the shown leaves side by side and each ring midway over its children. Returns the shown rings, parents first.
fn spread(nodes: &mut [Node], root: usize) -> Vec<usize> {
    let (mut order, mut stack, mut leaves) = (Vec::new(), vec![root], 0.0);
    while let Some(node) = stack.pop() {
        order.push(node);
        stack.extend(nodes[node].children.iter().rev().filter(|&&child| nodes[child].shown));
        if nodes[node].children.is_empty() && node != root {
            nodes[node].place = leaves;
            leaves += 1.0;
        }
    }
    for &node in order.iter().rev() {
        let mut places =
            nodes[node].children.iter().filter(|&&child| nodes[child].shown).map(|&child| nodes[child].place);
        if let Some(first) = places.next() {
            nodes[node].place = (first + places.next_back().unwrap_or(first)) / 2.0;
        }
    }
    order.split_off(1)
}
