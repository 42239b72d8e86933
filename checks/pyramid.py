"""Audit a tile pyramid against its DEMs, with other people's readers: quantized-mesh-tile for tiles, GDAL for DEMs.

    python checks/pyramid.py DIR MAX_ERROR DEM...

Name the finest DEM first. It prints each level's largest errors, and fails if a promise is broken.
"""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import rasterio
from matplotlib.tri import Triangulation
from quantized_mesh_tile.terrain import TerrainTile
from rasterio.warp import transform

STEPS = 32767


def ray(lon, lat):
    lon, lat = np.radians(lon), np.radians(lat)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def dot(a, b):
    return np.einsum("...i,...i", a, b)


def decode(folder, z, x, y, radius):
    width = 180 / 2**z
    west, south = -180 + x * width, -90 + y * width
    tile = TerrainTile(west=west, south=south, east=west + width, north=south + width)
    tile.fromFile(str(folder / f"{z}/{x}/{y}.terrain"), hasLighting=True)
    lon, lat, height = np.array(tile.getVerticesCoordinates()).T
    return SimpleNamespace(
        corner=np.array([west, south]),
        width=width,
        uv=np.array([tile.u, tile.v]).T,
        height=height,
        step=(tile.header["maximumHeight"] - tile.header["minimumHeight"]) / STEPS,
        xyz=ray(lon, lat) * (radius + height[:, None]),
        faces=np.array(tile.indices).reshape(-1, 3),
        sides=[tile.westI, tile.southI, tile.eastI, tile.northI],
        normals=np.array(tile.vLight),
        header=tile.header,
    )


def check_shape(tile):
    a, b, c = tile.uv[tile.faces].transpose(1, 0, 2)
    areas = (b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]
    assert areas.min() > 0 and areas.sum() == 2 * STEPS**2, "the triangles do not cover the tile once"
    for k, listed in enumerate(tile.sides):
        assert sorted(listed) == list(np.flatnonzero(tile.uv[:, k % 2] == k // 2 * STEPS)), "a side's list is wrong"
    centre = [tile.header["boundingSphereCenter" + axis] for axis in "XYZ"]
    assert np.linalg.norm(tile.xyz - centre, axis=1).max() <= tile.header["boundingSphereRadius"] + 1e-3
    assert dot(tile.normals, tile.xyz).min() > -0.02 * np.linalg.norm(tile.xyz[0]), "a normal points down"


def check_sides(tiles, z):
    poles = {1: [], 3: []}
    for (x, y), tile in tiles.items():
        for own, other in [(2, tiles.get(((x + 1) % 2 ** (z + 1), y))), (3, tiles.get((x, y + 1)))]:
            if other:
                here, there = tile.sides[own], other.sides[own - 2]
                assert np.array_equal(tile.uv[here, 1 - own % 2], other.uv[there, 1 - own % 2]), f"crack at {x}_{y}_{z}"
                assert np.abs(tile.height[here] - other.height[there]).max() <= max(tile.step, other.step)
                assert np.abs(tile.normals[here] - other.normals[there]).max() < 0.02, f"crease at {x}_{y}_{z}"
        for side, row in [(1, 0), (3, 2**z - 1)]:
            poles[side] += [(height, tile.step) for height in tile.height[tile.sides[side]] if y == row]
    for heights, steps in (np.array(pole).T for pole in poles.values() if pole):
        assert np.ptp(heights) <= steps.max(), f"a pole of level {z} has several heights"


def errors(tile, lon, lat, height, radius):
    """The larger of each sample's errors: interpolated on the map, and where its ray meets the mesh in space."""
    uv = np.clip((np.stack([lon, lat], axis=1) - tile.corner) / tile.width * STEPS, 1e-7, STEPS - 1e-7)
    mesh = Triangulation(*tile.uv.T, tile.faces)
    face = mesh.get_trifinder()(*uv.T)
    assert face.min() >= 0
    plane = mesh.calculate_plane_coefficients(tile.height)[face]
    worst = np.abs(dot(plane[:, :2], uv) + plane[:, 2] - height)
    rays, left = ray(lon, lat), np.arange(len(lon))
    for _ in range(30):
        corners = tile.xyz[tile.faces[face[left]]]
        # Positive inside each edge. The ray goes on to the face beyond the edge that it is furthest outside.
        sides = dot(np.cross(corners, np.roll(corners, -1, axis=1)), rays[left, None]) / radius**2
        normal = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        hit = (sides.min(axis=1) >= -1e-15) & (sides.sum(axis=1) > 1e-14)
        distance = dot(normal[hit], corners[hit, 0]) / dot(normal[hit], rays[left[hit]])
        worst[left[hit]] = np.maximum(worst[left[hit]], np.abs(distance - radius - height[left[hit]]))
        face[left] = mesh.neighbors[face[left], sides.argmin(axis=1)]
        left = left[~hit & (face[left] >= 0)]
    return worst


def winning_samples(dems, radius):
    """Each DEM's longitudes, latitudes and heights, but for samples that one before it covers."""
    degrees, finer = f"+proj=longlat +R={radius}", []
    for path in dems:
        with rasterio.open(path) as dem:
            grid = dem.read(1, masked=True).astype(float).filled(np.nan) * dem.scales[0]
            grid += dem.offsets[0] if abs(dem.offsets[0]) < radius / 2 else dem.offsets[0] - radius
            rows, columns = np.nonzero(np.isfinite(grid))
            lon, lat = dem.transform @ (columns + 0.5, rows + 0.5)
            if dem.crs.is_projected:
                lon, lat = np.array(transform(dem.crs, degrees, lon, lat))
            lon, wins = (lon + 180) % 360 - 180, np.abs(lat) < 90 - 1e-9
            for crs, place, valid in finer:
                turns = [transform(degrees, crs, lon, lat)] if crs.is_projected else [(lon, lat), (lon + 360, lat)]
                for x, y in turns:
                    column, row = np.floor(np.clip(np.nan_to_num(~place @ (np.array(x), np.array(y))), -1, 1e9)).astype(
                        int
                    )
                    inside = (column >= 0) & (row >= 0) & (column < valid.shape[1]) & (row < valid.shape[0])
                    wins[inside] &= ~valid[row[inside], column[inside]]
            finer.append((dem.crs, dem.transform, np.isfinite(grid)))
            yield lon[wins], lat[wins], grid[rows, columns][wins]


def audit(folder, max_error, dems):
    """Returns, for each level, its largest error where it is the deepest, its largest anywhere, and Cesium's."""
    folder = Path(folder)
    layer = json.loads((folder / "layer.json").read_text())
    radius = layer["lunatin"]["radii"][0]
    assert (layer["format"], layer["projection"]) == ("quantized-mesh-1.0", "EPSG:4326")
    lon, lat, height = np.concatenate([np.array(dem) for dem in winning_samples(dems, radius)], axis=1)
    is_held, levels = np.zeros(len(lon), bool), {}
    for z, ranges in reversed(list(enumerate(layer["available"]))):
        spans = [(range(r["startX"], r["endX"] + 1), range(r["startY"], r["endY"] + 1)) for r in ranges]
        listed = sorted((x, y) for xs, ys in spans for x in xs for y in ys)
        assert listed == sorted((int(file.parent.name), int(file.stem)) for file in folder.glob(f"{z}/*/*"))
        tiles = {(x, y): decode(folder, z, x, y, radius) for x, y in listed}
        check_sides(tiles, z)
        keys = ((lon + 180) / 180 * 2**z).astype(int) * 2**z + ((lat + 90) / 180 * 2**z).astype(int)
        order = np.argsort(keys, kind="stable")
        keys, deepest, anywhere = keys[order], 0, 0
        for (x, y), tile in tiles.items():
            check_shape(tile)
            within = order[slice(*np.searchsorted(keys, [x * 2**z + y, x * 2**z + y + 1]))]
            for part in np.array_split(within, len(within) // 200_000 + 1) if len(within) else []:
                error = errors(tile, lon[part], lat[part], height[part], radius)
                deepest, anywhere = max(deepest, error[~is_held[part]].max(initial=0)), max(anywhere, error.max())
            is_held[within] = True
        levels[z] = deepest, anywhere, 2 * np.pi * radius / 4 / 65 / 2 / 2**z
    assert is_held.all()
    for z, (deepest, anywhere, assumed) in levels.items():
        assert deepest <= max_error and anywhere <= assumed, f"level {z} breaks its bound: {levels}"
    return levels


if __name__ == "__main__":
    print("level  where deepest   anywhere  Cesium assumes")
    for z, figures in sorted(audit(sys.argv[1], float(sys.argv[2]), sys.argv[3:]).items()):
        print("{:5} {:14.3f} {:10.2f} {:15.2f}".format(z, *figures))
