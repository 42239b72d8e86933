#!/usr/bin/env python3
"""Check `lunatin impact` with PROJ, and against a real crater: impact.py LUNATIN [COPERNICUS.tif [PROFILE.csv]]

Craters are made in level synthetic grids in several projections. PROJ measures each sample's distance along the ground,
and height must depend on that alone. With the DEM of Copernicus, its mean profile is compared with the model's, and
with PROFILE.csv it is written for `cargo test`.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import rasterio
from rasterio.warp import transform

MOON = "+R=1737400"
EARTH = "+datum=WGS84"
# The body, the projection, the point of impact, and map units from one sample to the next along x and y.
GRIDS = [
    (MOON, f"+proj=eqc {MOON}", (-20, 72), (130, 40)),
    (MOON, f"+proj=longlat {MOON}", (181, -55), (0.0025, 0.0015)),
    (MOON, f"+proj=stere +lat_0=-90 {MOON}", (40, -89.98), (40, 40)),
    (MOON, f"+proj=merc +lon_0=12 +lat_ts=10 {MOON}", (30, 50), (60, 60)),
    (MOON, f"+proj=tmerc +lat_0=20 +lon_0=12 +k=0.9996 {MOON}", (14, -31), (40, 40)),
    (MOON, f"+proj=sinu +lon_0=20 {MOON}", (35, 25), (40, 40)),
    (MOON, f"+proj=ortho +lat_0=40 +lon_0=-60 {MOON}", (-45, 30), (40, 40)),
    (EARTH, "EPSG:5070", (-110.0, 44.0), (40, 40)),
    (EARTH, "EPSG:32612", (-113.9, 36.2), (40, 40)),
    (EARTH, "EPSG:32755", (149.1, -42.0), (40, 40)),
    (EARTH, "EPSG:3857", (25.0, 65.0), (90, 90)),
    (EARTH, "EPSG:3395", (-70.0, -50.0), (60, 60)),
]
SIDE = 200
COPERNICUS = (-20.08, 9.62)


def strike(lunatin, dem, place, diameter, output):
    flags = [f"--lon={place[0]}", f"--lat={place[1]}", f"--crater-diameter={diameter}", "--json"]
    return json.loads(subprocess.check_output([lunatin, "impact", dem, *flags, "-o", output]))


def polar_samples(path, body, centre):
    """Each sample's distance and bearing from a place, and its height."""
    with rasterio.open(path) as dem:
        rows, columns = np.indices(dem.shape).reshape(2, -1)
        around = f"+proj=aeqd +lon_0={centre[0]} +lat_0={centre[1]} {body}"
        x, y = np.array(transform(dem.crs, around, *(dem.transform * (columns + 0.5, rows + 0.5))))
        return np.hypot(x, y), np.degrees(np.arctan2(x, y)) % 360, dem.read(1).ravel().astype(float)


def write_level(path, **profile):
    with rasterio.open(path, "w", **profile | dict(driver="GTiff", count=1, dtype="float32")) as dem:
        dem.write(np.zeros(dem.shape, "float32"), 1)


def check_roundness(lunatin, folder):
    for body, crs, place, (across, down) in GRIDS:
        (x,), (y,) = transform(f"+proj=longlat +over {body}", crs, [place[0]], [place[1]])
        grid = rasterio.Affine(across, 0, x - 0.45 * SIDE * across, 0, -down, y + 0.55 * SIDE * down)
        write_level(folder / "level.tif", width=SIDE, height=SIDE, crs=crs, transform=grid)
        crater = strike(lunatin, folder / "level.tif", place, 1500, folder / "crater.tif")
        distance, _, height = polar_samples(folder / "crater.tif", body, place)
        bowl = crater["rim_height"] - crater["crater_depth"] * (1 - (distance / 750) ** 2)
        error = abs(height - bowl)[distance < 745].max()
        print(f"{error:6.3f} m from the bowl: {crs}")
        assert error < (0.01 if body == MOON else 2.0)


def measure(path):
    """A crater's dimensions, from the highest point on each of 72 bearings; and its mean height in each kilometre."""
    distance, bearing, height = polar_samples(path, MOON, COPERNICUS)
    km, sector = distance / 1e3, bearing // 5
    near_rim = (km > 40) & (km < 56)
    crests = [max(zip(height[ring], km[ring], strict=True)) for k in range(72) for ring in [near_rim & (sector == k)]]
    crest, radius = np.mean(crests, axis=0)
    floor, plain = np.median(height[(km > 15) & (km < 25)]), np.median(height[(km > 75) & (km < 80)])
    dimensions = {"diameter": 2e3 * radius, "depth": crest - floor, "rim height": crest - plain}
    dimensions["peak height"] = height[km < 15].max() - floor
    return dimensions, [height[km // 1 == ring].mean() - plain for ring in range(80)]


def compare_copernicus(lunatin, folder, dem, profile_path=None):
    with rasterio.open(dem) as real:
        write_level(folder / "level.tif", width=real.width, height=real.height, crs=real.crs, transform=real.transform)
    strike(lunatin, folder / "level.tif", COPERNICUS, 96_000, folder / "model.tif")
    (real, real_profile), (model, model_profile) = measure(dem), measure(folder / "model.tif")
    for name in real:
        difference = model[name] - real[name]
        print(f"{name:12} real {real[name]:6.0f} m, model {model[name]:6.0f} m, {100 * difference / real[name]:+.0f}%")
    print(f"mean profiles differ by {np.sqrt(np.mean(np.subtract(real_profile, model_profile) ** 2)):.0f} m RMS")
    assert abs(model["depth"] / real["depth"] - 1) < 0.15
    if profile_path:
        rows = [f"{1000 * ring + 500},{height:.0f}\n" for ring, height in enumerate(real_profile)]
        Path(profile_path).write_text("distance,height\n" + "".join(rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        check_roundness(sys.argv[1], Path(name))
        if len(sys.argv) > 2:
            compare_copernicus(sys.argv[1], Path(name), *sys.argv[2:])
