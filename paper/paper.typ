#import "results.typ": *

#set document(title: "Compressing lunar terrain into triangle meshes with a guaranteed error", date: none)
#set page(paper: "a4", margin: (x: 2cm, y: 2.1cm), numbering: "1")
#set text(size: 10pt)
#set par(justify: true)
#set heading(numbering: "1.1")
#set figure(gap: 6pt)
#show figure: set block(above: 14pt, below: 14pt)
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: set text(size: 9pt)
#show table: set text(size: 9pt)
#show table: set par(justify: false)

#let paper = read-table("kim-park", "runs.csv")
#let versus = read-table("grid-tin", "runs.csv")
#let all-stages = read-table("stages", "runs.csv")
#let stages = all-stages.filter(row => row.crater_error == "")
#let shadows = read-table("shadows", "runs.csv")
#let scaling = read-table("scaling", "runs.csv")
#let ratios = read-table("rate-distortion", "ratios.csv") + read-table("stages", "ratios.csv")
#let cases = read-table("rate-distortion", "cases.csv")
#let machine = about("rate-distortion")

#let rasters = "SZ3 or SPERR or LERC or JPEG XL"
#let mean(column, of, to, at: "bound") = one(ratios, column: column, of: of, to: to, at: at)
#let ratio(..which) = short(mean(..which).ratio)
#let half = pick(paper, label: "half")
#let on-earth(row) = row.dataset in ("havasupai", "powell", "grand_canyon", "st_helens")

#align(center)[
  #text(size: 17pt, weight: "bold")[Compressing lunar terrain into triangle meshes\ with a guaranteed error]

  lunatin #machine.version
]

#pad(x: 1.2cm)[
  *Abstract.* Kim and Park turn an elevation grid into a mesh of its contours, peaks and pits, and report that the mesh
  has half the grid's points. We reproduce their method on terrestrial and lunar grids. On the terrestrial ones, half
  holds at contour intervals of #span(column(half.filter(on-earth), "interval")) m, and the largest error is about one
  interval. The method is a weak compressor, so we add a mesher that spends the whole error bound, and a file format for
  its meshes. At the same bound it needs #ratio("triangles", "Delatin", "lunatin default") times fewer triangles than
  greedy insertion, or #ratio("triangles", "Delatin", "lunatin best") with more effort. Its files are
  #ratio("bytes", "Delatin + Draco", "lunatin smallest") times smaller than Draco's and
  #ratio("bytes", rasters, "lunatin smallest") times smaller than those of the best of four raster codecs. That last gain
  vanishes on terrain that is rough at every sample, and when the measure is RMSE.
]

= Method

A digital elevation model (DEM) is a grid of heights. A triangulated irregular network (TIN) stands for it with fewer
points. Every error here is the vertical distance between the two, taken at every sample.

== Contours, peaks and pits

Kim and Park @kim have five steps: trace contours by marching squares; sort them into open lines and rings; nest the
rings in a containment tree; estimate a peak or pit inside each leaf of the tree with the multilevel B-splines of Lee,
Wolberg and Shin; and build the constrained Delaunay triangulation of it all. @contours to @mesh show these steps. Since
every contour is kept as edges, each triangle lies between two neighbouring levels, and so does the ground under it. The
error is therefore at most one interval.

Lunar heights are integers and intervals are round, so samples often lie exactly on a level. We count such a sample as
above the level, and put each crossing strictly inside its grid edge, on a fine integer lattice. Contours then never
touch, and every geometric test is exact.

#figure(chart("kim-park", "central_peaks-detail-contours", width: 92%), caption: [
  Open and closed contours round the central peaks of Copernicus, with the fitted peaks and pits. This and the next two
  figures redraw the original's figures 2 and 4.
]) <contours>
#figure(chart("kim-park", "central_peaks-detail-tree", width: 80%), caption: [The containment tree of those rings.])
#figure(chart("kim-park", "central_peaks-detail-mesh", width: 92%), caption: [Their constrained Delaunay mesh.]) <mesh>

== Errata and gaps in the original

We read a text copy of the paper, without its figures; ours follow its captions.

+ The last B-spline basis function is printed as $B_3(t) = (1 - t^3) slash 6$. It is $t^3 slash 6$: only then do the
  four sum to 1.
+ The surface's double sum has $k$ as both its indices. The second is $l$.
+ The tree is said to need the bounding rectangle of each _open_ contour. It needs those of the closed ones.
+ One rectangle inside another is necessary for one ring to lie in another, and not sufficient: a bent ring's rectangle
  holds the rings in its bay. We confirm each candidate on the rings themselves.
+ The multilevel algorithm has no stopping rule, and the paper does not say which points are fitted. A leaf ring has one
  height, so a fit to it alone is flat. We add the nearest points of the contours around it.
+ The one result, half the points, comes with no interval and no error, and can be had on any terrain by choosing the
  interval.

== The fewest triangles within a bound

Greedy insertion adds the worst sample to a Delaunay triangulation until the bound holds; Delatin @delatin is our peer
for it. It leaves most of the bound unused, since vertices sit on the surface, never move and never leave. Our _free_
mesher starts by insertion and then takes up that slack with local moves, each kept only if every sample stays within the
bound. A vertex takes a new height or moves a little way, an edge is flipped, or an edge is collapsed and its
neighbours are adjusted to repair the error. A guard stops thin triangles, which hold few samples, from cutting through
the ground between them. Three efforts stop at different points of this work; the longest also lets the mesh walk at
random within the bound, which frees it where descent has stuck. A third method, _contours + bound_, keeps
simplified contours as edges and adds the vertices that the bound needs.

The file codes positions as a k-d tree, and predicts each height from the vertices around it. The decoder rebuilds the
constrained Delaunay triangulation, so the file holds only the edges that differ from it. The mesher can be set to
favour bytes, by annealing toward coarser places and more Delaunay edges, with coarser heights.
Where that mesh would still need a large share of the
samples, it keeps them all and rounds their heights. Such a file is a raster in all but name.

= Results

Every number and figure is read from the project's `results/` folder, which `experiments/reproduce.sh` regenerates.
Times are medians on #machine.cpu with #machine.threads threads; the peers use one. The lunar grids are LROC's GLD100
(a crater, a mare and highlands) and LOLA's `ldem_4` (the whole Moon) and `shoemaker` (a polar slope). We could not find
the original's two DEMs: `havasupai` and `powell` are SRTM data cut to the quadrangles of those names.

#let notes = ("kim-park", "grid-tin", "stages", "rate-distortion", "shadows", "scaling").map(name => about(name).notes)
#if notes.flatten() != () [
  *Notes on this run.* #notes.flatten().dedup().map(note => upper(note.first()) + note.slice(1)).join(". ").
]

== Kim and Park reproduced

@half-table gives the interval at which the mesh has half the grid's points, and @half the whole curves. The count falls
about in inverse proportion to the interval, and passes the grid's own count when the interval is small. On the rough
`ldem_4`, half the points cost an RMSE of #num(one(half, dataset: "ldem_4").rmse) m. In @pictures the meshes keep the
large forms and lose the texture between contours, most of all on level ground.

#figure(caption: [The interval at which Kim and Park's mesh has half the grid's points.], ruled(
  ([DEM], [Samples], [Points], [Interval (m)], [Levels], [Largest error (m)], [RMSE (m)], [Build (ms)]),
  half.map(row => (
    raw(row.dataset), count(row.samples), count(row.vertices), num(row.interval), count(row.levels),
    num(row.max_error), num(row.rmse), short(1000 * row.build_seconds),
  )),
)) <half-table>

#figure(chart("kim-park", "points", width: 88%), caption: [The original's figure 6, redrawn.])
#figure(chart("kim-park", "half", width: 94%), caption: [The share of points against the interval and the error.]) <half>

#let pictured = half.filter(row => row.render_picture != "")
#figure(kind: image, caption: [Grids, and their meshes with half the points, after the original's figures 3 and 5. Heights in
  `copernicus` are exaggerated.], grid(
  columns: (auto, 4.8cm, 4.8cm),
  align: horizon + center,
  column-gutter: 8pt,
  [], ..([Grid], [Mesh]).map(pad.with(bottom: 4pt)),
  ..pictured.map(row => (
    [#raw(row.dataset)\ #text(size: 9pt)[every #num(row.interval) m]],
    ..(one(paper, dataset: row.dataset, label: "grid"), row).map(of => image(file("kim-park", of.render_picture))),
  )).flatten(),
)) <pictures>

== Grid against TIN

#let at-five(label) = pick(versus, label: label).filter(row => calc.abs(row.bound_percent - 5) < 1)
#let shares(label, key) = span(column(at-five(label), key + "_vs_grid"), show-as: percent)

We compare both meshes with the grid stored without loss, at a bound of about a twentieth of the height range. Kim and
Park's mesh has #shares("Kim and Park", "vertices") of the grid's points and #shares("Kim and Park", "bytes") of its
bytes. The free mesh has #shares("free mesh", "vertices") and #shares("free mesh", "bytes"). One software renderer draws
the free mesh in #shares("free mesh", "draw_seconds") of the grid's time; shading the pixels costs both the same, which
sets a floor. The mesh loads in #shares("free mesh", "decode_seconds") of the grid's time, and a query for one height
takes #shares("free mesh", "query_seconds"). Dense meshes lose to the grid on both (@speed).

#figure(chart("grid-tin", "speed", width: 94%), caption: [
  Loading, query and drawing time of each mesh, as shares of the grid's. Under the line the mesh is quicker.
]) <speed>

== What each stage is worth

#let stage(label) = pick(stages, label: label)
#let boxes = stage("leaf splines, rectangles only")
#let gain(column, label) = percent(1 - 1 / mean(column, "no peaks", label).ratio)

Peaks and pits are the paper's main idea, and they matter little to the mesh as a whole (@stage-table). Against leaving each leaf flat, its
splines cut the error in peak height by #gain("peak_error", "leaf splines") and the mesh's RMSE by
#gain("rmse", "leaf splines"). Even the true extremes, read from the DEM, cut the RMSE by only
#gain("rmse", "true peaks"). One global spline cuts the error in peak height by #gain("peak_error", "global spline"), and
takes #ratio("fit_seconds", "global spline", "leaf splines") times as long as the leaves' own. Rectangles alone give
#span(boxes.map(row => row.wrong_parents / row.closed), show-as: percent) of the rings a wrong parent, but miss at most
#percent(calc.max(..boxes.map(row => row.missed_leaves / (row.leaves + row.missed_leaves)))) of the leaves. What remains
is terracing: #span(column(stage("leaf splines"), "flat_share"), show-as: percent) of the triangles have all three corners
on one contour, and are level.

#let craters(label) = span(column(pick(all-stages, label: label).filter(row => row.crater_error != ""), "crater_error"))

Two synthetic fields of modelled craters have pits and central peaks that are known from a formula. There the error in
their height is #craters("no peaks") intervals with flat leaves, and #craters("leaf splines") with the splines.

#let variants = ("no peaks", "leaf splines", "global spline")
#figure(caption: [The stages at about #count(stages.first().levels) levels: the RMSE of peak heights, in intervals, and that of the mesh, in metres.], ruled(
  ([DEM], [Leaves], [Missed by rectangles], [Peaks: none], [Peaks: leaf splines], [Peaks: global spline],
    [Mesh: none], [Mesh: leaf splines], [Mesh: true peaks]),
  stage("leaf splines").map(row => {
    let of(label) = one(stages, dataset: row.dataset, label: label)
    (
      raw(row.dataset), count(row.leaves), count(one(boxes, dataset: row.dataset).missed_leaves),
      ..variants.map(label => short(of(label).peak_error)),
      ..("no peaks", "leaf splines", "true peaks").map(label => num(of(label).rmse, digits: 4)),
    )
  }),
)) <stage-table>

== Rate and distortion

#let lost = pick(cases, column: "bytes", of: rasters).filter(row => row.ratio < 1)
#let rough = pick(cases, column: "bytes", of: rasters, dataset: "ldem_4")

The peers are the meshers Delatin and Martini @martini, Draco @draco on Delatin's mesh, and the raster codecs SZ3 @sz3,
SPERR @sperr, LERC and JPEG XL. Each one's output is decoded, and its errors are measured by the code that measures ours.
@ratio-table gives geometric means over #machine.datasets.len() lunar grids and three bounds, and @triangles and @bytes
the curves; of `ldem_4` we take a quarter. _Smallest_ is the best effort, set to favour bytes; in
#pick(read-table("rate-distortion", "runs.csv"), label: "lunatin smallest").filter(row => row.point_share > 0.99).len() cases it kept every sample.

The gain is in the largest error. Spending the bound raises the RMSE: Delatin's is
#percent(mean("rmse", "Delatin", "lunatin default").ratio) of ours at the same bound. At equal RMSE the gain in triangles
falls to #ratio("triangles", "Delatin", "lunatin best", at: "rmse"), and the better of SZ3 and SPERR needs
#percent(mean("bytes", "SZ3 or SPERR", "lunatin smallest", at: "rmse").ratio) of our bytes, over the
#count(mean("bytes", "SZ3 or SPERR", "lunatin smallest", at: "rmse").cases) cases that their curves reach (@rmse). At equal bounds a
raster codec is smaller in #lost.len() of #mean("bytes", rasters, "lunatin smallest").cases cases; on `ldem_4` the best
one needs #span(column(rough, "ratio"), show-as: percent) of our bytes. @slope shows the error in slope, which a mesh of
large facets does not bound.

#let line(what, column, of, to, at: "bound", name: none) = {
  let row = mean(column, of, "lunatin " + to, at: at)
  (what, if name == none { of } else { name }, to, if at == "bound" [bound] else [RMSE], num(row.ratio),
    span((row.least, row.greatest)), [#count(row.losses) of #count(row.cases)])
}
#let efforts = ("fast", "default", "best")
#figure(caption: [The peer's figure over ours. Above 1 we win.], ruled(
  text-columns: 4,
  ([Measure], [Peer], [Ours], [At equal], [Mean], [Range], [Losses]),
  (
    ..efforts.map(effort => line([Triangles], "triangles", "Delatin", effort)),
    ..efforts.map(effort => line([Triangles], "triangles", "Delatin", effort, at: "rmse")),
    line([Triangles], "triangles", "Martini", "default"),
    ..efforts.map(effort => line([Building time], "build_seconds", "Delatin", effort)),
    line([Building time], "build_seconds", "Martini", "default"),
    line([Slope error], "slope_error", "Delatin", "default"),
    line([Bytes], "bytes", "Delatin + Draco", "smallest"),
    line([Bytes], "bytes", rasters, "smallest", name: [Best raster codec]),
    line([Bytes], "bytes", "SZ3 or SPERR", "smallest", at: "rmse"),
    line([Decoding to a mesh], "decode_seconds", "Delatin + Draco", "smallest"),
    line([Decoding to a grid], "to_grid_seconds", "SZ3", "smallest"),
  ),
)) <ratio-table>

#figure(chart("rate-distortion", "triangles", width: 94%), caption: [Triangles against the measured largest error. Martini does not
  keep its bound.]) <triangles>
#figure(chart("rate-distortion", "bytes", width: 94%), caption: [File size against the measured largest error.]) <bytes>
#figure(chart("rate-distortion", "bytes-rmse", width: 94%), caption: [The same files against RMSE.]) <rmse>
#figure(chart("rate-distortion", "slope", width: 94%), caption: [The same files' error in slope.]) <slope>

== Shadows

#let polar = pick(shadows, dataset: shadows.first().dataset, label: "free mesh")
#let (fine, coarse) = (polar.first(), polar.last())

Near the poles the Sun is low, and a small error in height moves a shadow far. We light the grid and its meshes by the
true Sun through one lunar day (@shadows). On #raw(fine.dataset), a bound of #short(fine.bound) m changes the lit area by
at most #short(fine.lit_area_error)% of the whole, and a bound of #short(coarse.bound) m by
#short(coarse.lit_area_error)%. Single places fare worse: even at the finer bound, one sample's lit share of the day is
wrong by #short(fine.lit_fraction_error) percentage points. Landing sites should be chosen on the grid.

#figure(chart("shadows", "shadows", width: 92%), caption: [The light on each mesh against the grid's.]) <shadows>

== Scaling

#let exponent(label, x, y) = {
  let (first, .., last) = pick(scaling, label: label)
  num(calc.ln(last.at(y) / first.at(y)) / calc.ln(last.at(x) / first.at(x)), digits: 2)
}
#let (contoured, free) = ("Kim and Park", "free mesh, default")
#let speedup(label) = short(one(scaling, label: label, threads: 1).build_seconds / one(scaling, label: label, threads: 2).build_seconds)
#let largest = pick(scaling, label: free).last()

From the smallest grid in @samples to the largest, time grows as the number of samples to the power
#exponent(contoured, "samples", "build_seconds") for Kim and Park's mesh and #exponent(free, "samples", "build_seconds")
for the free mesh. The latter takes #short(largest.build_seconds) s and #count(largest.peak_memory) MB for
#short(largest.samples / 1e6) million samples. Contour time grows as the number of levels to the power
#exponent("Kim and Park, by levels", "levels", "build_seconds"). A second thread makes the two meshers
#speedup("Kim and Park, by threads") and #speedup("free mesh, by threads") times as fast, and changes no byte of output.

#figure(chart("scaling", "samples"), caption: [Squares from the lunar near side, at an interval of
  #count(one(scaling, label: contoured).interval) m and a bound of #count(largest.bound) m.]) <samples>

= Limits

- The guarantee holds at the samples, in grid space. It says nothing of the true ground between them.
- GLD100 resolves less than its sample spacing, so it is smoother than its grid, which favours every lossy method.
  `ldem_4` is the opposite case. Mean ratios depend on this mix, so read the ranges too.
- The mesher and the file format were tuned on the grids that they are measured on here.
- Times come from one machine with #machine.threads threads. They compare a parallel program with serial peers called
  from Python, and slow runs were timed once. Drawing times are a software renderer's.
- A raster codec gives back a grid, which must still be meshed to be drawn. A mesh of the same size is not the same
  product.

#show bibliography: set text(size: 9pt)
#bibliography("references.yml", title: "References")
