"""Time `lunatin tile` beside pydelatin and quantized-mesh-encoder, on the same tiles and errors.

    pip install pydelatin quantized-mesh-encoder rasterio
    python benches/tiles.py LUNATIN DEM:MAX_ERROR...

Each DEM must have columns of longitude and rows of latitude. Both sides write terrain with normals and no imagery.
The peers get each tile's own samples, averaged as lunatin averages them, and the bound that lunatin gave its level.
They are not asked to count quantisation or sag, or to match their neighbours, and starting Python is not timed.
"""

import gzip
import json
import math
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio
from numpy.typing import NDArray
from pydelatin import Delatin
from quantized_mesh_encoder.ellipsoid import Ellipsoid
from quantized_mesh_encoder.encode import encode
from quantized_mesh_encoder.extensions import VertexNormalsExtension
from rasterio.warp import transform_bounds

RUNS = 3
Tile = tuple[int, int, int]
# For each level: its heights, the degrees of their north-west corner and of a cell, and its bound.
LEVELS: dict[int, tuple[NDArray[np.float32], float, float, float, float]] = {}


def halve(grid: NDArray[np.float32]) -> NDArray[np.float32]:
    grid = np.pad(grid, [(0, size % 2) for size in grid.shape], mode="edge")
    return (grid[::2, ::2] + grid[1::2, ::2] + grid[::2, 1::2] + grid[1::2, 1::2]) / np.float32(4)


def peer_tile(tile: Tile, radius: float, is_global: bool, folder: Path) -> None:
    z, x, y = tile
    grid, left, top, cell, bound = LEVELS[z]
    width = 180 / 2**z
    west, south, count = -180 + x * width, -90 + y * width, round(width / cell)
    turn = round(360 / cell)
    columns = (math.floor((west - left) / cell + 1e-6) + np.arange(count + 1)) % turn
    rows = math.floor((top - south - width) / cell + 1e-6) + np.arange(count + 1)
    heights = grid.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")
    if not is_global:
        heights[(rows < 0) | (rows >= grid.shape[0])] = 0
        heights[:, columns >= grid.shape[1]] = 0
    mesh = Delatin(heights, max_error=bound)
    places = mesh.vertices.astype(np.float64) * [width / count, width / count, 1] + [west, south, 0]
    body = Ellipsoid(radius, radius)
    normals = VertexNormalsExtension(indices=mesh.triangles, positions=places, ellipsoid=body)
    path = folder / f"{z}/{x}/{y}.terrain"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, np.errstate(all="ignore"):
        bounds = (west, south, west + width, south + width)
        encode(file, places, mesh.triangles, bounds=bounds, ellipsoid=body, extensions=[normals])


def peer(dem: str, tiles: list[Tile], bounds: list[float], radius: float, processes: int, folder: Path) -> None:
    with rasterio.open(dem) as source:
        grid = source.read(1, masked=True).filled(0).astype(np.float32) * np.float32(source.scales[0])
        corners = source.bounds
        if source.crs.is_projected:
            corners = transform_bounds(source.crs, f"+proj=longlat +R={radius}", *corners)
    top, cell = corners[3], (corners[3] - corners[1]) / grid.shape[0]
    left = math.degrees(source.bounds[0] / radius) if source.crs.is_projected else corners[0]
    is_global = grid.shape[1] * cell > 359
    for z in reversed(range(len(bounds))):
        LEVELS[z] = grid, left, top, cell, bounds[z]
        grid, cell = halve(grid), 2 * cell
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        pool.starmap(peer_tile, [(tile, radius, is_global, folder) for tile in tiles], chunksize=2)


def sizes(folder: Path) -> list[int]:
    """Bytes of terrain, as stored and gzipped."""
    tiles = [file.read_bytes() for file in folder.glob("*/*/*.terrain")]
    return [sum(map(len, tiles)), sum(len(gzip.compress(tile, 6)) for tile in tiles)]


def compare(lunatin: str, dem: str, max_error: str, work: Path) -> str:
    cores = len(os.sched_getaffinity(0))
    seconds: list[list[float]] = [[], [], []]
    for run in range(RUNS):
        ours, start = work / f"ours-{run}", time.perf_counter()
        command = [lunatin, "tile", dem, "--max-error", max_error, "--no-imagery", "--json", "-o", str(ours)]
        report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        seconds[0].append(time.perf_counter() - start)
        names = sorted(ours.glob("*/*/*.terrain"))
        tiles = [(int(name.parts[-3]), int(name.parts[-2]), int(name.stem)) for name in names]
        radius = json.loads((ours / "layer.json").read_text())["lunatin"]["radii"][0]
        for times, processes in zip(seconds[1:], [1, cores], strict=True):
            theirs, start = work / f"theirs-{run}-{len(times)}-{processes}", time.perf_counter()
            peer(dem, tiles, [level["tolerance"] for level in report["levels"]], radius, processes, theirs)
            times.append(time.perf_counter() - start)
    our_sizes, best = sizes(ours), [min(times) for times in seconds]
    ratios = [f"{their / our:.2f}×" for their, our in zip(sizes(theirs), our_sizes, strict=True)]
    cells = [Path(dem).name, f"{max_error} m", len(tiles), f"{our_sizes[0] / 1e6:.1f}", *ratios, f"{best[0]:.2f}"]
    return "| " + " | ".join(map(str, [*cells, *(f"{theirs / best[0]:.2f}×" for theirs in best[1:])])) + " |"


if __name__ == "__main__":
    print("| DEM | Bound | Tiles | MB | Fewer bytes | Gzipped | Seconds | Faster than 1 process | Than 1 a core |")
    print("|---|" + "--:|" * 8)
    for case in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as work:
            dem, _, max_error = case.rpartition(":")
            print(compare(sys.argv[1], dem, max_error, Path(work)), flush=True)
