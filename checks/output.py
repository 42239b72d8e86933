"""Check mesh and contour files with trimesh and GDAL.

    python checks/output.py LUNATIN

The DEMs are datasets/moon.tif and synthetic ones.
"""

import json
import subprocess
import sys
import tempfile
import unittest
from collections import deque
from pathlib import Path

import numpy as np
import rasterio
import trimesh
from rasterio.transform import Affine
from rasterio.warp import transform

MOON = Path(__file__).resolve().parent.parent / "datasets/moon.tif"
RADIUS = 1_737_400
LON_LAT = f"+proj=longlat +R={RADIUS}"
GEOCENTRIC = f"+proj=geocent +R={RADIUS}"
# Like a NAC model: 2 m samples, thousands of kilometres from the map's origin.
FAR = (f"+proj=eqc +lat_ts=20 +lon_0=180 +R={RADIUS}", Affine(2, 0, -4_300_000, 0, -2, 610_000))
POLAR = (f"+proj=stere +lat_0=-90 +R={RADIUS}", Affine(500, 0, -20_000, 0, -500, 10_000))
UTM = ("EPSG:32612", Affine(30, 0, 376_230, 0, -30, 4_012_590))
SUMMIT = (40, 25)


def run(*command):
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def hill():
    """A round hill at SUMMIT, 100 m high."""
    row, column = np.mgrid[:60, :90]
    return 100 * np.exp(-((column - SUMMIT[0]) ** 2 + (row - SUMMIT[1]) ** 2) / 300)


class Output(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def dem(self, heights, crs, place):
        path, (height, width) = self.folder / "dem.tif", heights.shape
        with rasterio.open(path, "w", "GTiff", width, height, 1, crs, place, "float32", np.nan) as file:
            file.write(heights.astype("f4"), 1)
        return path

    def lunatin(self, *arguments):
        return json.loads(run(PROGRAM, *arguments, "--json"))

    def mesh(self, dem, extension, *flags, interval=10):
        """What trimesh loads, z up, and the report."""
        path = self.folder / f"mesh.{extension}"
        report = self.lunatin("compress", dem, "--interval", interval, "-o", path, *flags)
        mesh = trimesh.load_mesh(path, process=False)
        if extension == "glb":
            mesh = trimesh.Trimesh(mesh.vertices[:, [0, 2, 1]] * [1, -1, 1], mesh.faces, process=False)
        if extension == "stl":
            corners, faces = np.unique(mesh.vertices, axis=0, return_inverse=True)
            mesh = trimesh.Trimesh(corners, faces.reshape(-1, 3), process=False)
        self.assertEqual((len(mesh.faces), report["bytes"]), (report["triangles_written"], path.stat().st_size))
        return mesh, report

    def test_counts_and_upward_faces(self):
        dem = self.dem(hill(), *POLAR)
        for extension in ("ply", "obj", "stl", "glb"):
            for frame in ("grid", "map", "local", "body"):
                with self.subTest(extension=extension, frame=frame):
                    mesh, report = self.mesh(dem, extension, "--frame", frame)
                    self.assertEqual(len(mesh.vertices), report["vertices_written"])
                    up = mesh.triangles_center if frame == "body" else [0, 0, 1]
                    self.assertTrue(((mesh.triangles_cross * up).sum(1) > 0).all())

    def test_frames_agree_with_proj_far_from_the_origin(self):
        crs, place = FAR
        dem, path = self.dem(hill(), crs, place), self.folder / "grid.glb"
        row, column = np.mgrid[:60, :90].reshape(2, -1)
        on_map = np.column_stack([*(place * (column + 0.5, row + 0.5)), hill().ravel()])
        for frame, expected in (("map", on_map), ("body", np.transpose(transform(crs, GEOCENTRIC, *on_map.T)))):
            self.lunatin("convert", dem, "--frame", frame, "-o", path)
            found = trimesh.load_mesh(path, process=False).vertices[:, [0, 2, 1]] * [1, -1, 1]
            # Stored from the frame's own origin, these would be a quarter of a metre out.
            np.testing.assert_allclose(np.sort(found, axis=0), np.sort(expected, axis=0), rtol=0, atol=1e-4)

    def test_exaggeration_scales_heights_alone(self):
        dem = self.dem(hill(), *UTM)
        plain, tall = (self.mesh(dem, "ply", "--exaggeration", times)[0] for times in (1, 7))
        np.testing.assert_allclose(tall.vertices, plain.vertices * [1, 1, 7])

    def test_a_solid_holds_the_volume_under_its_surface(self):
        holed = hill()
        holed[20:28, 30:36] = holed[:9, :14] = np.nan
        for heights in (hill(), holed):
            dem = self.dem(heights, *UTM)
            surface, _ = self.mesh(dem, "ply")
            above_floor = surface.triangles_center[:, 2] - surface.bounds[0, 2] + 50
            solid, _ = self.mesh(dem, "stl", "--solid", "--thickness", 50)
            self.assertTrue(solid.is_volume)
            self.assertAlmostEqual(solid.volume / (surface.triangles_cross[:, 2] / 2 @ above_floor), 1, 5)

    def assert_globe(self, mesh, extension):
        self.assertTrue(mesh.is_watertight and mesh.is_winding_consistent)
        self.assertEqual(mesh.euler_number, 2)
        self.assertAlmostEqual(mesh.volume / (4 / 3 * np.pi * RADIUS**3), 1, 2)
        inward = (mesh.triangles_cross * mesh.triangles_center).sum(1) <= 0
        # Single precision steps by 0.125 m here, and can turn over a sliver that is thinner than that.
        thinnest = 0 if extension in ("ply", "obj") else 0.25
        widths = 2 * mesh.area_faces / mesh.edges_unique_length[mesh.faces_unique_edges].max(1)
        flat = np.abs((mesh.face_normals * mesh.triangles_center).sum(1)) / RADIUS
        self.assertTrue((widths * flat <= thinnest)[inward].all() and (thinnest or not inward.any()))

    def test_the_moon_is_watertight(self):
        for extension in ("ply", "stl", "glb"):
            with self.subTest(extension=extension):
                mesh, report = self.mesh(MOON, extension, interval=1000)
                self.assert_globe(mesh, extension)
                self.assertLess(report["total_error"], 1100)

    def test_samples_on_the_seam_and_the_poles(self):
        latitude, longitude = np.radians(np.mgrid[90:-91:-3, 0:361:3])
        heights = 3000 * np.sin(5 * longitude) * np.sin(4 * latitude) * np.cos(latitude)
        dem = self.dem(heights, LON_LAT, Affine(3, 0, -1.5, 0, -3, 91.5))
        self.assert_globe(self.mesh(dem, "obj", interval=700)[0], "obj")

    def test_the_reported_cache_misses_are_the_files(self):
        mesh, report = self.mesh(MOON, "glb", "--window", "300,100,300,200", interval=500)
        cache, misses = deque(maxlen=16), 0
        for index in mesh.faces.ravel().tolist():
            if index not in cache:
                cache.append(index)
                misses += 1
        self.assertAlmostEqual(report["cache_misses_per_triangle"], misses / len(mesh.faces))
        self.assertLess(misses / len(mesh.faces), 0.8)

    def test_gdal_puts_contours_in_their_place_on_their_body(self):
        lines, moved = self.folder / "lines.geojson", self.folder / "moved.geojson"
        degrees = Affine(0.01, 0, 200, 0, -0.01, 40)
        lunar = [(*grid, LON_LAT) for grid in (FAR, POLAR, (LON_LAT, degrees))]
        earthly = [(*grid, "+proj=longlat +datum=WGS84") for grid in (UTM, ("EPSG:4326", degrees))]
        for crs, place, lon_lat in lunar + earthly:
            with self.subTest(crs=crs):
                self.lunatin("contours", self.dem(hill(), crs, place), "--interval", 30, "-o", lines)
                # PROJ refuses to go from one body to another, so this fails unless the body is right.
                moved.unlink(missing_ok=True)
                run("ogr2ogr", "-t_srs", lon_lat, "-lco", "COORDINATE_PRECISION=12", moved, lines)
                rings = {f["properties"]["height"]: f for f in json.loads(moved.read_text())["features"]}
                top, below = rings[90], rings[60]
                self.assertEqual(
                    [top["properties"][key] for key in ("closed", "ground", "parent", "leaf")],
                    [True, "high", below["id"], True],
                )
                x, y = transform(lon_lat, crs, *np.transpose(top["geometry"]["coordinates"]))
                x = np.mod(x, 360) if place is degrees else np.array(x)
                column, row = ~place * (x, np.array(y))
                distances = np.hypot(column - 0.5 - SUMMIT[0], row - 0.5 - SUMMIT[1])
                np.testing.assert_allclose(distances, np.sqrt(300 * np.log(100 / 90)), atol=0.03)

    def test_gdal_opens_a_mesh_as_a_raster_in_its_place(self):
        dem, raster = self.dem(hill(), *POLAR), self.folder / "mesh.tif"
        self.mesh(dem, "glb")
        self.lunatin("convert", self.folder / "mesh.glb", "-o", raster)
        with rasterio.open(dem) as source, rasterio.open(raster) as result:
            self.assertEqual((result.transform, result.crs.to_dict()), (source.transform, source.crs.to_dict()))
            self.assertLessEqual(np.abs(result.read(1) - source.read(1)).max(), 10.001)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    PROGRAM = Path(sys.argv.pop(1)).resolve()
    unittest.main(warnings="ignore")
