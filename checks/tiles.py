"""Check `lunatin tile` by decoding its pyramids with quantized-mesh-tile, and by sharding under GNU parallel.

    python checks/tiles.py LUNATIN

The DEMs are datasets/moon.tif and synthetic ones.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import numpy as np
import rasterio
from PIL import Image
from pyramid import audit
from rasterio.transform import Affine

MOON = Path(__file__).resolve().parent.parent / "datasets/moon.tif"
LON_LAT = "+proj=longlat +R=1737400"
SOUTH_POLAR = "+proj=stere +lat_0=-90 +R=1737400"


def hills(rows, columns, height):
    """Smooth hills with noise on them."""
    row, column = np.mgrid[:rows, :columns]
    noise = np.random.default_rng(rows).normal(size=(rows, columns))
    return height * (np.sin(row / 7) * np.cos(column / 11) + 0.02 * noise)


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


class Tiles(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def raster(self, name, values, crs, transform, dtype="float32"):
        bands, path = values.reshape(-1, *values.shape[-2:]), self.folder / name
        shape = dict(zip(["count", "height", "width"], bands.shape, strict=True))
        with rasterio.open(path, "w", "GTiff", **shape, dtype=dtype, crs=crs, transform=transform) as out:
            out.write(bands.astype(dtype))
        return path

    def command(self, name, max_error, *words):
        return [str(word) for word in (LUNATIN, "tile", *words, "--max-error", max_error, "-o", self.folder / name)]

    def tile(self, *words):
        return json.loads(subprocess.run([*self.command(*words), "--json"], check=True, stdout=subprocess.PIPE).stdout)

    def audited(self, max_error, *finest_first):
        report = self.tile("tiles", max_error, *reversed(finest_first))
        worst = max(level[0] for level in audit(self.folder / "tiles", max_error, finest_first).values())
        self.assertAlmostEqual(worst, report["max_error"], delta=0.01 * max_error)
        return [level["tiles"] for level in report["levels"]]

    def test_the_bundled_moon(self):
        self.assertEqual(self.audited(800, MOON), [2, 8])

    def test_samples_on_the_sides_the_seam_and_the_poles(self):
        heights = hills(301, 601, 2000)
        heights[:, -1], heights[0], heights[-1] = heights[:, 0], 500, -700
        self.audited(150, self.raster("nodes.tif", heights, LON_LAT, Affine(0.6, 0, -0.3, 0, -0.6, 90.3)))

    def test_the_finer_wins_across_the_seam_round_a_hole_and_over_a_pole(self):
        region = hills(150, 200, 300) - 2500
        region[40:70, 60:90] = np.nan
        dems = [
            self.raster("region.tif", region, LON_LAT, Affine(0.0213, 0, 178.013, 0, -0.0213, 47.007)),
            self.raster("pole.tif", hills(90, 80, 800), SOUTH_POLAR, Affine(3000, 0, -100_100, 0, -3000, 120_100)),
            self.raster("globe.tif", hills(91, 182, 3000), LON_LAT, Affine(360 / 182, 0, 0, 0, -180 / 91, 90)),
        ]
        self.assertEqual(self.audited(60, *dems), [2, 6, 12, 20, 4, 4, 4])

    def test_a_spike_and_a_cliff_are_held_at_every_level(self):
        heights = np.full((400, 300), -3000.0)
        heights[123, 234], heights[300:] = -2500, -2000
        self.audited(2, self.raster("steps.tif", heights, LON_LAT, Affine(0.001, 0, 20.1003, 0, -0.001, -30.2004)))

    def test_walls_of_four_kilometres_are_held_at_every_level(self):
        row, column = np.mgrid[:200, :200]
        heights = np.where(row > 0.37 * column + 110, 1000.0, -3000.0)
        heights[np.hypot(row - 50, column - 100) < 30] = 1000
        heights[(np.random.default_rng(1).random(heights.shape) < 5e-4) & (heights < 0)] = 1000
        heights[100, 100] = 1000
        # The first has that sample on a corner of every level's tiles.
        for crs, place in [
            (LON_LAT, Affine(0.001, 0, -0.1005, 0, -0.001, 0.1005)),
            (LON_LAT, Affine(0.001, 0, 22.4003, 0, -0.001, -33.6204)),
            (SOUTH_POLAR, Affine(60, 0, -5010, 0, -60, 900_020)),
        ]:
            with self.subTest(crs):
                self.audited(10, self.raster("walls.tif", heights, crs, place))
                shutil.rmtree(self.folder / "tiles")

    def test_other_projections(self):
        for name, corner in {
            "tmerc +lon_0=179.9 +k=0.999 +x_0=250000": (230_000, 900_000),
            "sinu +lon_0=30": (400_000, -1_200_000),
            "ortho +lat_0=40 +lon_0=-60": (-20_000, 10_000),
            "laea +lat_0=90": (50_000, 300_000),
            "lcc +lat_1=30 +lat_2=50 +lat_0=40 +lon_0=100": (90_000, 10_000),
            "merc +lat_ts=20": (-900_000, 700_000),
        }.items():
            with self.subTest(name):
                crs, place = f"+proj={name} +R=1737400", Affine(1000, 0, corner[0], 0, -1000, corner[1])
                self.audited(40, self.raster("map.tif", hills(40, 50, 500), crs, place))
                shutil.rmtree(self.folder / "tiles")

    def test_a_tile_with_over_65536_vertices(self):
        noise = np.random.default_rng(1).uniform(-500, 500, (257, 257))
        step = 180 / 2**6 / 256
        self.audited(0.1, self.raster("noise.tif", noise, LON_LAT, Affine(step, 0, -step / 2, 0, -step, 256.5 * step)))
        self.assertGreater(int.from_bytes((self.folder / "tiles/6/64/32.terrain").read_bytes()[88:92], "little"), 65536)

    def test_a_picture_lies_where_it_belongs_and_goes_deeper_than_the_terrain(self):
        colours = np.zeros((3, 400, 400))
        colours[0, :200], colours[2, :, 200:] = 255, 200
        picture = self.raster("picture.tif", colours, LON_LAT, Affine(0.1, 0, 2.5, 0, -0.1, 42.5), "uint8")
        Image.new("RGB", (64, 32), (90, 140, 30)).save(self.folder / "green.jpg", quality=100)
        self.tile("green", 5000, MOON, "--imagery", self.folder / "green.jpg")
        np.testing.assert_allclose(
            Image.open(self.folder / "green/imagery/0/0/0.png").getpixel((0, 0)), (90, 140, 30), atol=2
        )
        self.tile("tiles", 5000, MOON, "--imagery", picture)
        image = Image.open(self.folder / "tiles/imagery/2/4/2.png")
        self.assertEqual(image.size, (256, 256))
        seen = [image.getpixel((x, y)) for y in (125, 130) for x in (125, 130)]
        self.assertEqual(seen, [(255, 0, 0), (255, 0, 200), (0, 0, 0), (0, 0, 200)])
        self.assertGreater(image.getpixel((2, 2))[1], 30, "relief shows round the picture")
        self.assertEqual(len(list(self.folder.glob("tiles/imagery/3/*/*.png"))), 4)

    def test_alpha_shows_the_relief_no_data_in_one_band_is_a_colour_and_a_palette_is_refused(self):
        place, colours = (LON_LAT, Affine(1, 0, 0, 0, -1, 45), "uint8"), np.zeros((4, 45, 45))
        colours[0, :, :], colours[1, :, :], colours[2, :, :5], colours[3, :20] = 200, 30, 9, 255

        def seen(name, picture):
            self.tile(name, 9000, MOON, "--imagery", picture)
            image = Image.open(self.folder / name / "imagery/0/1/0.png")
            return [image.getpixel((40, y)) for y in (75, 115)]

        opaque, clear = seen("alpha", self.raster("alpha.tif", colours, *place))
        self.assertEqual(opaque, (200, 30, 0))
        self.assertGreater(clear[2], 30)
        with rasterio.open(self.raster("zero.tif", colours[:3], *place), "r+") as file:
            file.nodata = 0
        self.assertEqual(seen("zero", file.name), [(200, 30, 0)] * 2)
        with rasterio.open(self.raster("palette.tif", colours[0], *place), "r+") as file:
            file.write_colormap(1, {200: (1, 2, 3, 255)})
        refused = subprocess.run(self.command("palette", 9000, MOON, "--imagery", file.name), capture_output=True)
        self.assertIn(b"palette.tif: it has a palette", refused.stderr)

    def test_a_killed_run_and_shards_give_the_same_bytes(self):
        dem = self.raster("strip.tif", hills(2000, 300, 200), LON_LAT, Affine(0.004, 0, 10, 0, -0.004, 20))
        self.tile("whole", 10, dem)

        with subprocess.Popen(self.command("killed", 10, dem, "--threads", 1), stdout=subprocess.DEVNULL) as run:
            while run.poll() is None and not any(self.folder.glob("killed/8/*/*")):
                time.sleep(0.002)
            run.kill()
        self.assertFalse((self.folder / "killed/layer.json").exists())
        self.assertGreater(self.tile("killed", 10, dem)["kept"], 0)

        shards = ["parallel", "--will-cite", "--quote", *self.command("shards", 10, dem, "--shard", "{}/5")]
        subprocess.run([*shards, ":::", *"12345"], check=True, stdout=subprocess.DEVNULL)
        for name in ("killed", "shards"):
            self.assertTrue(contents(self.folder / name) == contents(self.folder / "whole"), name)


if __name__ == "__main__":
    LUNATIN = sys.argv.pop(1)
    unittest.main()
