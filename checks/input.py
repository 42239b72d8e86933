#!/usr/bin/env python3
"""Check reading and GeoTIFF writing against GDAL: input.py LUNATIN

GDAL (in rasterio) writes a small synthetic grid in many formats and variants. lunatin converts each to GeoTIFF, and
GDAL must find in the result the heights, no-data, place and body that it finds in its own file.
"""

import itertools
import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
from numpy.typing import NDArray
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.warp import transform as project

ROWS, COLUMNS = 70, 90
WINDOW = (13, 21, 60, 45)
MOON = "+R=1737400"
EQUIRECTANGULAR = f"+proj=eqc +lat_ts=20 +lon_0=180 {MOON}"
METRES = Affine(100, 0, 40_000, 0, -100, 250_000)
DEGREES = Affine(0.25, 0, -30, 0, -0.125, 40)
TILES = {"tiled": True, "blockxsize": 32, "blockysize": 16}
PROJECTIONS = [
    f"+proj=stere +lat_0=-90 +lon_0=30 {MOON}",
    f"+proj=stere +lat_0=90 +lat_ts=80 +lon_0=-45 {MOON}",
    "+proj=stere +lat_0=90 +k=0.99 +a=3396190 +b=3376200",
    "+proj=eqc +lon_0=10 +R=3396190",
    "+proj=sinu +lon_0=40 +R=470000",
    f"+proj=ortho +lat_0=23 +lon_0=-47 {MOON}",
    f"+proj=tmerc +lon_0=12 +k=0.9996 {MOON}",
    f"+proj=merc +lon_0=12 +lat_ts=10 {MOON}",
    f"+proj=lcc +lat_0=35 +lat_1=30 +lat_2=45 +lon_0=5 {MOON}",
]
EARTH_AND_RARE = [
    *(f"EPSG:{code}" for code in (32612, 3031, 3413, 3857, 2227, 27700)),
    "+proj=aea +lat_0=23 +lat_1=29.5 +lat_2=45.5 +lon_0=-96 +x_0=500 +datum=NAD83 +units=us-ft",
    *(
        f"+proj={name} +lat_0=40 +lon_0=20 {MOON}"
        for name in ("laea", "aeqd", "gnom", "stere", "sterea", "cass", "poly")
    ),
    *(f"+proj={name} +lon_0=20 {MOON}" for name in ("moll", "robin", "mill", "cea", "merc")),
    f"+proj=eqc +lat_0=5 +x_0=1000 +y_0=-2000 {MOON} +units=km",
]


@dataclass
class Case:
    """A file for GDAL to write."""

    name: str
    driver: str = "GTiff"
    dtype: str = "int16"
    crs: str | None = EQUIRECTANGULAR
    transform: Affine = METRES
    options: dict[str, Any] = field(default_factory=dict)
    nodata: float | None = None
    bands: int = 1
    rows: int = ROWS
    scale: tuple[float, float] = (1, 0)
    edit: Callable[[Any], object] | None = None


def mask_corner(dataset: Any) -> None:
    dataset.write_mask(np.add.outer(np.arange(ROWS), np.arange(COLUMNS)) > 50)


def cases() -> Iterator[Case]:
    types = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64"]
    for dtype, order, predictor in itertools.product(types, ["little", "big"], [1, 2, 3]):
        if predictor < 3 or dtype.startswith("float"):
            options = {"endianness": order, "predictor": predictor, "compress": "deflate"}
            yield Case("a.tif", dtype=dtype, options=options, nodata=7)
    codecs = ["none", "lzw", "deflate", "zstd", "packbits", "lerc", "lerc_deflate", "lerc_zstd"]
    for codec, layout, dtype in itertools.product(codecs, [TILES, {"blockysize": 8}], ["int16", "float32"]):
        options = {"compress": codec, "bigtiff": "yes" if dtype == "int16" else "no", **layout}
        yield Case("a.tif", dtype=dtype, options=options, nodata=7 if dtype == "int16" else np.nan)
    for (codec, predictor), interleave in itertools.product(
        [("none", 1), ("lzw", 2), ("zstd", 3), ("lerc", 1)], ["pixel", "band"]
    ):
        options = {"compress": codec, "predictor": predictor, "interleave": interleave, **TILES}
        yield Case("a.tif", dtype="float32", bands=3, options=options)
    for dtype, bands, error in itertools.product(
        ["int8", "uint8", "uint16", "int32", "uint32", "float32", "float64"], [1, 3], [0, 2.5]
    ):
        yield Case("a.tif", dtype=dtype, bands=bands, options={"compress": "lerc", "max_z_error": error}, nodata=7)
    for dtype, bits in [("uint8", 7), ("uint16", 12), ("uint32", 20), ("float32", 16)]:
        yield Case("a.tif", dtype=dtype, options={"nbits": bits})
    yield Case("a.tif", options={"sparse_ok": True, **TILES}, nodata=-9999)
    yield Case("a.tif", options={"blockysize": ROWS}, scale=(0.25, -300))
    yield Case("a.tif", edit=mask_corner)
    yield Case("a.tif", edit=lambda dataset: dataset.update_tags(AREA_OR_POINT="Point"))
    yield Case("a.tif", transform=METRES * Affine.rotation(25))
    yield Case("a.tif", transform=Affine(100, 0, 0, 0, 50, 0))
    yield Case("a.tif", options={"profile": "baseline", "tfw": True}, scale=(2, 5), nodata=7)
    yield Case("a.tif", "COG", options={"blocksize": 32})
    for crs in [f"+proj=longlat {MOON}", "+proj=longlat +a=3396190 +b=3376200", "EPSG:4326", "IAU_2015:30100"]:
        yield Case("a.tif", crs=crs, transform=DEGREES)
        yield Case("a.asc", "AAIGrid", crs=crs, transform=DEGREES)
    for crs in PROJECTIONS + EARTH_AND_RARE:
        yield Case("a.tif", crs=crs, transform=Affine.scale(0.001) * METRES if "=km" in crs else METRES)
    for crs in PROJECTIONS + EARTH_AND_RARE[:7]:
        yield Case("a.asc", "AAIGrid", "float32", crs, nodata=-9999.9)
    for crs in [PROJECTIONS[0], *PROJECTIONS[3:7], PROJECTIONS[8]]:
        yield Case("a.cub", "ISIS3", crs=crs)
        yield Case("a.xml", "PDS4", crs=crs)
    yield Case("a.xml", "PDS4", crs=f"+proj=longlat {MOON}", transform=Affine(0.25, 0, -30, 0, -0.25, 40))
    for dtype in ["uint8", "uint16", "int16", "float32"]:
        yield Case("a.cub", "ISIS3", dtype, options=TILES, bands=2, scale=(0.5, 10))
        yield Case("a.lbl", "ISIS3", dtype, options={"data_location": "external"})
    yield Case("a.lbl", "ISIS3", options={"data_location": "geotiff"})
    for dtype, interleave in zip(["uint8", "int32", "float64"], ["BSQ", "BIL", "BIP"], strict=True):
        yield Case("a.xml", "PDS4", dtype, options={"interleave": interleave}, bands=3, nodata=7, scale=(0.5, 10))
    yield Case("a.xml", "PDS4", options={"image_format": "geotiff"})
    lossless = {"reversible": True, "quality": 100}
    for dtype, size in itertools.product(["uint8", "uint16", "int16"], [1024, 32]):
        yield Case("a.jp2", "JP2OpenJPEG", dtype, options={**lossless, "blockxsize": size, "blockysize": size})
    yield Case("a.jp2", "JP2OpenJPEG", crs="EPSG:4326", transform=DEGREES, options={**lossless, "geojp2": False})
    for coding in [lossless, {"quality": 30}]:
        # One tile that is tall enough to be decoded in strips.
        yield Case("a.jp2", "JP2OpenJPEG", rows=2400, options={**coding, "blockysize": 4096})
    yield Case("a.j2k", "JP2OpenJPEG", bands=2, options={**lossless, "codec": "J2K"}, scale=(0.5, 0))
    yield Case("a.png", "PNG", "uint16", nodata=7, scale=(0.1, -500))
    yield Case("a.png", "PNG", "uint8", bands=3)
    yield Case("a.xyz", "XYZ", "float32", None)
    yield Case("a.xyz", "XYZ", "float32", None, Affine(100, 0, 0, 0, 50, 0))
    yield Case("a.csv", "XYZ", crs=None, options={"column_separator": ",", "add_header_line": True})
    yield Case("a.dem", "USGSDEM", crs="EPSG:26912", transform=Affine(30, 0, 365_175, 0, -30, 4_026_615))
    yield Case("a.dem", "USGSDEM", crs="EPSG:4326", transform=DEGREES, nodata=-32767)


def write(case: Case, path: Path) -> None:
    values = np.random.default_rng(1).uniform(10, 120, (case.bands, case.rows, COLUMNS))
    if np.dtype(case.dtype).itemsize > 1 and "nbits" not in case.options:
        values *= 200
    if np.dtype(case.dtype).kind != "u":
        values[:, ::3] *= -1
    if case.nodata is not None:
        values[:, :35, 30:70] = case.nodata
    profile = {"width": COLUMNS, "height": case.rows, "count": case.bands, "dtype": case.dtype, "nodata": case.nodata}
    direct = case.driver == "GTiff"
    first = path if direct else path.with_name("source.tif")
    options = case.options if direct else {}
    with rasterio.open(first, "w", "GTiff", crs=case.crs, transform=case.transform, **profile, **options) as dataset:
        dataset.write(values.astype(case.dtype))
        dataset.scales, dataset.offsets = ([value] * case.bands for value in case.scale)
        if case.edit:
            case.edit(dataset)
    if not direct:
        rasterio.shutil.copy(first, path, driver=case.driver, **case.options)


def read(path: Path, band: int) -> tuple[NDArray[np.float64], Affine, CRS | None]:
    with rasterio.open(path) as dataset:
        stored = dataset.read(band, masked=True).astype("f8").filled(np.nan)
        return stored * dataset.scales[band - 1] + dataset.offsets[band - 1], dataset.transform, dataset.crs


def lon_lat(crs: CRS, transform: Affine, pixels: list[tuple[float, float]]) -> NDArray[np.float64]:
    """Longitudes and latitudes on the system's own body."""
    shape = {key: value for key, value in crs.to_dict().items() if key in ("R", "a", "b", "rf", "ellps", "datum")}
    xs, ys = zip(*(transform * pixel for pixel in pixels), strict=True)
    lon, lat = project(crs, CRS.from_dict(proj="longlat", **shape), xs, ys)
    return np.array([np.unwrap(lon, period=360), lat])


def check(lunatin: str, case: Case, folder: Path) -> None:
    def run(*arguments: object) -> str:
        command = [lunatin, *map(str, arguments), "--band", str(case.bands)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        return result.stdout

    path, output = folder / case.name, folder / "out.tif"
    write(case, path)
    heights, transform, crs = read(path, case.bands)
    for column, row, columns, rows in [(0, 0, COLUMNS, case.rows), WINDOW]:
        run("convert", path, "-o", output, "--window", f"{column},{row},{columns},{rows}")
        ours, our_transform, our_crs = read(output, 1)
        np.testing.assert_allclose(ours, heights[row : row + rows, column : column + columns], rtol=1e-6)
        expected = transform * Affine.translation(column, row)
        assert (~our_transform * expected).almost_equals(Affine.identity(), 1e-6), f"{our_transform} is not {expected}"
    if not crs:
        assert not our_crs, f"invented {our_crs}"
        return
    report = json.loads(run("info", path, "--json"))
    corners = [(0.0, 0.0), (COLUMNS, 0), (0, case.rows), (COLUMNS, case.rows)]
    truth = lon_lat(crs, transform, corners)
    for stated in (our_crs, CRS.from_wkt(report["wkt"])):
        assert stated, "no coordinate system"
        np.testing.assert_allclose(lon_lat(stated, transform, corners), truth, atol=1e-7, err_msg=stated.to_proj4())
        assert f",{report['radii'][0]:.0f}"[:-1] in stated.to_wkt(), f"{report['radii']} is not in {stated}"
    assert f",{report['radii'][0]:.0f}"[:-1] in crs.to_wkt(), f"{report['radii']} is not in {crs}"
    if report["bounds_in_degrees"]:
        turns = (np.array(report["bounds"]) - [*truth.min(1), *truth.max(1)]) / 360
        np.testing.assert_allclose(turns, turns.round(), atol=1e-8, err_msg="bounds")


def main() -> int:
    warnings.simplefilter("ignore")
    count = faults = 0
    for case in cases():
        count += 1
        with tempfile.TemporaryDirectory() as folder:
            try:
                check(sys.argv[1], case, Path(folder))
            except AssertionError as fault:
                faults += 1
                print(f"{case.driver} {case.dtype} {case.crs} {case.options}: {str(fault).strip()}\n")
    print(f"{count} files written by GDAL {rasterio.__gdal_version__}, {faults} with faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
