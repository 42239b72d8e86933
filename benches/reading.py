#!/usr/bin/env python3
"""Time reading beside GDAL, and windows of very large files: reading.py LUNATIN DEM

DEM is a 16-bit elevation grid of some millions of samples, which GDAL rewrites in each format. Prints Markdown.

lunatin's time is the whole `lunatin info` process, which reads every sample as a 32-bit height, marks no-data and
finds the range. GDAL's is only opening the file and reading it as 32-bit floats, inside a running Python, with all
cores allowed. Each is the least of several runs, with the file in the page cache.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil

RUNS, SECONDS = 3, 0.7
LOSSLESS = {"reversible": True, "quality": 100}
FORMATS: list[tuple[str, str, str, str, dict[str, Any]]] = [
    ("GeoTIFF, uncompressed", "plain.tif", "GTiff", "int16", {}),
    ("GeoTIFF, Deflate", "deflate.tif", "GTiff", "int16", {"tiled": True, "compress": "deflate", "predictor": 2}),
    (
        "GeoTIFF, Deflate, float",
        "float.tif",
        "GTiff",
        "float32",
        {"tiled": True, "compress": "deflate", "predictor": 3},
    ),
    ("GeoTIFF, LZW", "lzw.tif", "GTiff", "int16", {"compress": "lzw", "predictor": 2}),
    ("GeoTIFF, Zstandard", "zstd.tif", "GTiff", "int16", {"tiled": True, "compress": "zstd", "predictor": 2}),
    ("GeoTIFF, LERC", "lerc.tif", "GTiff", "int16", {"tiled": True, "compress": "lerc"}),
    ("PDS4", "pds4.xml", "PDS4", "int16", {}),
    ("ISIS3, tiled", "isis.cub", "ISIS3", "float32", {"tiled": True}),
    ("JPEG 2000, tiled", "tiled.jp2", "JP2OpenJPEG", "int16", LOSSLESS),
    ("JPEG 2000, one tile", "one.jp2", "JP2OpenJPEG", "int16", {**LOSSLESS, "blockxsize": 8192, "blockysize": 8192}),
    ("PNG", "grey.png", "PNG", "uint16", {}),
    ("ESRI ASCII grid", "grid.asc", "AAIGrid", "int16", {}),
    ("XYZ", "points.xyz", "XYZ", "int16", {}),
    ("USGS DEM", "usgs.dem", "USGSDEM", "int16", {}),
]
TEXT, TEXT_SIDE = ("AAIGrid", "XYZ", "USGSDEM"), 1536
# The layout of LOLA's global 118 m product.
BIG_COLUMNS, BIG_ROWS, SIDE = 92_160, 46_080, 2048


def least(job: Callable[[], object]) -> float:
    """The least wall time of some runs, in milliseconds."""
    times: list[float] = []
    while len(times) < RUNS or sum(times) < SECONDS:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def info(*arguments: object) -> None:
    subprocess.run([sys.argv[1], "info", *map(str, arguments)], check=True, capture_output=True)


def peak_mebibytes(*arguments: object) -> float:
    """From GNU time, because a child of this process would inherit its peak."""
    command = ["time", "-f", "%M", sys.argv[1], "info", *map(str, arguments)]
    return int(subprocess.run(command, check=True, capture_output=True).stderr.split()[-1]) / 1024


def gdal_read(path: Path) -> None:
    with rasterio.Env(GDAL_NUM_THREADS="ALL_CPUS"), rasterio.open(path) as dataset:
        dataset.read(1, out_dtype="float32")


def pds3_label(data: Path, columns: int, rows: int) -> Path:
    label = data.with_suffix(".lbl")
    label.write_text(
        f'PDS_VERSION_ID = PDS3\nRECORD_TYPE = FIXED_LENGTH\nRECORD_BYTES = {2 * columns}\n^IMAGE = "{data.name}"\n'
        f"OBJECT = IMAGE\nLINES = {rows}\nLINE_SAMPLES = {columns}\nSAMPLE_TYPE = LSB_INTEGER\nSAMPLE_BITS = 16\n"
        "END_OBJECT = IMAGE\nEND\n"
    )
    return label


def whole_files(folder: Path) -> None:
    with rasterio.open(sys.argv[2]) as dataset:
        heights = dataset.read(1).astype("<i2")
    rows, columns = heights.shape
    # A UTM grid, which every one of the formats can state.
    place = {"crs": "EPSG:26912", "transform": rasterio.Affine(30, 0, 365_175, 0, -30, 4_026_615)}
    files = []
    for title, name, driver, dtype, options in FORMATS:
        source = folder / "source.tif"
        part = heights[:TEXT_SIDE, :TEXT_SIDE] if driver in TEXT else heights
        with rasterio.open(source, "w", "GTiff", *part.shape[::-1], 1, dtype=dtype, **place) as dataset:
            dataset.write((part.astype("i4") + (32768 if dtype == "uint16" else 0)).astype(dtype), 1)
        rasterio.shutil.copy(source, folder / name, driver=driver, **options)
        files.append((f"{title}, {TEXT_SIDE}²" if driver in TEXT else title, folder / name))
    heights.tofile(folder / "pds3.img")
    np.resize(heights, (3601, 3601)).astype(">i2").tofile(folder / "N36W113.hgt")
    files[6:6] = [("PDS3", pds3_label(folder / "pds3.img", columns, rows)), ("SRTM, 3601²", folder / "N36W113.hgt")]
    print(f"| Format, {columns} × {rows} | lunatin, ms | GDAL {rasterio.__gdal_version__}, ms | GDAL ÷ lunatin |")
    print("|---|--:|--:|--:|")
    for title, path in files:
        ours, theirs = least(partial(info, path)), least(partial(gdal_read, path))
        print(f"| {title} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f} |", flush=True)


def windows(folder: Path) -> None:
    """Synthetic files of 8.5 GB that are holes on disk, except for the rows of the window."""
    column, row = 60_000, 40_000
    patch = np.random.default_rng(1).integers(-9000, 9000, (SIDE, SIDE), dtype="<i2")
    tiff, raw = folder / "big.tif", folder / "big.img"
    with rasterio.open(tiff, "w", "GTiff", BIG_COLUMNS, BIG_ROWS, 1, dtype="int16", bigtiff="yes", blockysize=1):
        pass
    with rasterio.open(tiff, "r+") as dataset:
        dataset.write(patch, 1, window=((row, row + SIDE), (column, column + SIDE)))
    with raw.open("wb") as file:
        file.truncate(2 * BIG_COLUMNS * BIG_ROWS)
        for index, line in enumerate(patch):
            os.pwrite(file.fileno(), line.tobytes(), 2 * ((row + index) * BIG_COLUMNS + column))
    print(f"\n| {SIDE}² window of {BIG_COLUMNS:,} × {BIG_ROWS:,} | File, GB | Time, ms | Peak memory, MiB |")
    print("|---|--:|--:|--:|")
    for title, data, path in [("BigTIFF", tiff, tiff), ("PDS3", raw, pds3_label(raw, BIG_COLUMNS, BIG_ROWS))]:
        arguments = (path, "--window", f"{column},{row},{SIDE},{SIDE}")
        size, milliseconds = data.stat().st_size / 1e9, least(partial(info, *arguments))
        print(f"| {title} | {size:.1f} | {milliseconds:.1f} | {peak_mebibytes(*arguments):.0f} |")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        whole_files(Path(scratch))
        windows(Path(scratch))
