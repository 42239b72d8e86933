#!/usr/bin/env python3
"""Write the synthetic DEMs that commands.py times: terrain.py FOLDER

Four kinds in three sizes, as Float32 GeoTIFFs on the Moon. Every size is cut from ground of the same statistics, so the
work for each sample is the same in all three.
"""

import sys
from pathlib import Path

import numpy as np
import rasterio
from numpy.typing import NDArray

KINDS = ("smooth", "noisy", "sparse", "thin")
# Samples along the side of a square DEM.
SIZES = {"tiny": 64, "usual": 1200, "large": 3795}
THIN_ROWS = 16
# Metres: the standard deviation of the heights, and the bound and interval that suit it.
RELIEF, MAX_ERROR, INTERVAL = 500.0, 15.0, 200.0


def field(shape: tuple[int, int], slope: float, seed: int) -> NDArray[np.float32]:
    """Unit-variance noise whose amplitude falls with frequency to the power `slope`, for waves under 256 samples."""
    side = 1024
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(side), np.fft.fftfreq(side)))
    white = np.fft.rfft2(np.random.default_rng(seed).standard_normal((side, side)))
    tile = np.fft.irfft2(white * np.hypot(frequency, 1 / 256) ** -slope)
    tile = ((tile - tile.mean()) / tile.std()).astype(np.float32)
    # The tile is periodic. A long row climbs through it, so as to see all of it.
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    climb = columns * shape[0] / side if shape[0] == THIN_ROWS else 0 * columns
    below, share = np.divmod(rows + climb, 1)
    at = below.astype(int)
    blend = tile[at % side, columns % side] * (1 - share) + tile[(at + 1) % side, columns % side] * share
    return np.asarray(blend, dtype=np.float32)


def heights(kind: str, side: int) -> NDArray[np.float32]:
    shape = (THIN_ROWS, side * side // THIN_ROWS) if kind == "thin" else (side, side)
    ground = RELIEF * field(shape, 1.7 if kind == "noisy" else 3.0, seed=1)
    if kind == "sparse":
        islands = field(shape, 2.5, seed=2)
        ground[islands < np.quantile(islands, 0.9)] = np.nan
    return ground


def write(folder: Path, kind: str, size: str) -> Path:
    path, ground = folder / f"{kind}-{size}.tif", heights(kind, SIZES[size])
    rows, columns = ground.shape
    # 30 m between samples; the longest strip spans a quarter of the equator at 3 m.
    degrees = 1e-4 if kind == "thin" else 1e-3
    place = {"crs": "+proj=longlat +R=1737400", "transform": rasterio.Affine(degrees, 0, 10, 0, -degrees, 5)}
    with rasterio.open(path, "w", "GTiff", columns, rows, 1, dtype="float32", nodata=np.nan, **place) as file:
        file.write(ground, 1)
    return path


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for name in KINDS:
        for scale in SIZES:
            print(write(Path(sys.argv[1]), name, scale))
