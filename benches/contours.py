#!/usr/bin/env python3
"""Time the contour method beside its peers: contours.py LUNATIN DEM...

Prints Markdown. Each DEM, which must have no gaps, is run at about 20 and 50 levels. lunatin and gdal_contour are timed
as whole processes that write a file. contourpy and Triangle are timed inside a running Python, from opening the DEM to
triangles in memory; they find no tree or peaks, and measure no error. Each time is the least of three.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import contourpy
import numpy as np
import rasterio
import triangle


def least(job: Callable[[], object]) -> float:
    return min(timeit.repeat(job, number=1, repeat=3))


def run(*command: object) -> bytes:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True).stdout


def python_peers(dem: Path, interval: float) -> None:
    with rasterio.open(dem) as file:
        heights = file.read(1, out_dtype="float32") * np.float32(file.scales[0])
    # Triangle cannot take the repeated points of a level that passes through samples.
    levels = interval * np.arange(heights.min() // interval, heights.max() // interval + 1) + 0.1
    bottom, right = np.subtract(heights.shape, 1)
    points, segments = [np.array([[0.0, 0], [right, 0], [0, bottom], [right, bottom]])], []
    tracer = contourpy.contour_generator(z=heights, line_type="ChunkCombinedOffset")
    lines: list[Any] = tracer.multi_lines(levels)
    for [places], [starts] in lines:
        if places is None:
            continue
        heads, tails = starts[:-1], starts[1:] - 1
        is_ring = np.all(places[heads] == places[tails], axis=1)
        is_new, leads_on = np.full(len(places), True), np.full(len(places), True)
        is_new[tails[is_ring]], leads_on[tails] = False, False
        numbers = sum(map(len, points)) + is_new.cumsum() - 1
        numbers[tails[is_ring]] = numbers[heads[is_ring]]
        segments.append(np.stack([numbers[leads_on], np.roll(numbers, -1)[leads_on]], axis=1))
        points.append(places[is_new])
    triangle.triangulate({"vertices": np.concatenate(points), "segments": np.concatenate(segments)}, "pc")


def gdal_contour(dem: Path, interval: float, output: Path) -> None:
    with rasterio.open(dem) as file:
        stored = interval / file.scales[0]
    output.unlink(missing_ok=True)
    run("gdal_contour", "-f", "GeoJSON", "-a", "height", "-i", stored, dem, output)


def main(lunatin: str, dems: list[Path], folder: Path) -> None:
    print("| DEM | Interval, m | Vertices | `.ltin` bits a vertex | `compress`, s | contourpy + Triangle ", end="")
    print("| `contours`, s | gdal_contour |\n|---" + "|--:" * 7 + "|")
    ratios: list[tuple[float, float]] = []
    for dem in dems:
        about = json.loads(run(lunatin, "info", dem, "--json"))
        for levels in (20, 50):
            interval = float(f"{(about['max'] - about['min']) / levels:.2g}")
            compress = partial(run, lunatin, "compress", dem, "--interval", interval)
            packed = json.loads(compress("-o", folder / "mesh.ltin", "--json"))
            meshing = least(partial(compress, "--frame", "grid", "-o", folder / "mesh.ply"))
            lines = folder / "lines.geojson"
            tracing = least(partial(run, lunatin, "contours", dem, "--interval", interval, "-o", lines))
            peers = least(partial(python_peers, dem, interval)), least(partial(gdal_contour, dem, interval, lines))
            ratios.append((peers[0] / meshing, peers[1] / tracing))
            print(f"| {dem.stem} | {interval:g} | {packed['vertices']:,} | {packed['bits_per_vertex']:.1f} ", end="")
            print(f"| {meshing:.3f} | {ratios[-1][0]:.1f}× | {tracing:.3f} | {ratios[-1][1]:.1f}× |", flush=True)
    means = [statistics.geometric_mean(column) for column in zip(*ratios, strict=True)]
    print(f"| Geometric mean | | | | | **{means[0]:.1f}×** | | **{means[1]:.1f}×** |")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], [Path(name) for name in sys.argv[2:]], Path(scratch))
