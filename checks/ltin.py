#!/usr/bin/env python3
"""Check that docs/ltin.md and docs/ltin-georeference.md specify the .ltin file: ltin.py LUNATIN

The decoder in ltin_decoder/, written from those pages alone, must give the golden files' meshes, and for fresh files
the mesh that the same options write as PLY.
"""

import json
import math
import struct
import subprocess
import sys
import tempfile
import zlib
from itertools import cycle
from pathlib import Path

from ltin_decoder import decode, in_order

ROOT = Path(__file__).resolve().parent.parent


def check_golden(path):
    h, contours, triangles = decode(path.read_bytes())
    lines = [f"bound {h.bound}"]
    lines += [f"contour {height} {json.dumps(closed)} {line}" for height, closed, line in contours]
    lines += [f"triangle {triangle}" for triangle in triangles]
    expected = path.with_suffix(".txt").read_text().splitlines()
    if expected[0].startswith("crc32"):
        text = "".join(line + "\n" for line in lines)
        assert expected == [f"crc32 {zlib.crc32(text.encode()):08x}"], path
    else:
        # As values, since languages differ in the last digit of a double that is halfway between two.
        for ours, theirs in zip(lines, expected, strict=True):
            assert values(ours) == values(theirs), f"{path}: {ours} is not {theirs}"
    print(f"{path.name}: {len(triangles)} triangles")


def values(line):
    kind, rest = line.replace(", ", ",").split(" ", 1)
    return kind, [json.loads(word) for word in rest.split()]


def read_ply(path):
    head, body = path.read_bytes().split(b"end_header\n", 1)
    size = 24 * int(head.split(b"element vertex ")[1].split()[0])
    vertices = [list(vertex) for vertex in struct.iter_unpack("<3d", body[:size])]
    return in_order([vertices[i] for i in face[1:]] for face in struct.iter_unpack("<B3i", body[size:]))


def check_fresh(lunatin, folder, label, command):
    ltin, ply = folder / "fresh.ltin", folder / "fresh.ply"
    subprocess.check_output([lunatin, *command, "-o", ltin])
    subprocess.check_output([lunatin, *command, "--frame", "grid", "-o", ply])
    h, _, triangles = decode(ltin.read_bytes())
    assert triangles == read_ply(ply), f"{label}: the meshes differ"
    info = json.loads(subprocess.check_output([lunatin, "info", ltin, "--json"]))
    for key, value in (h.georeference | dict(columns=h.columns, rows=h.rows, guaranteed_error=h.bound)).items():
        assert info[key] == value, f"{label}: {key} is {value}, not {info[key]}"
    print(f"{label}: {len(triangles)} triangles")


def holed_grid():
    """Synthetic hills as an ASCII grid, with a ragged margin, an island, and holes that meet at a corner."""

    def sample(x, y):
        missing = x + 2 * y < 7 or 3 <= math.hypot(x - 15, y - 8) < 4.5 or (x, y) in [(4, 12), (6, 14)]
        return "-9999" if missing else f"{1000 * math.sin(x / 3) * math.cos(y / 4) + 40 * math.sin(x * y):.3f}"

    rows = "".join(" ".join(sample(x, y) for x in range(23)) + "\n" for y in range(18))
    return "ncols 23\nnrows 18\nxllcorner 365190.25\nyllcorner 4026630\ncellsize 30.1\nNODATA_value -9999\n" + rows


METHODS = [
    "--interval 500 --base 0.25",
    "--interval 500 --max-error 200",
    "--max-error 200 --effort fast",
    "--max-error 200 --effort best",
    "--max-error 200 --heights-on-dem",
    "--max-error 600 --minimize bytes",
    "--max-error 20 --minimize bytes",
    "--max-error 0",
]
PLACES = ["", "--crs EPSG:32612", "--crs EPSG:3031", "--extent 0,0,2.3,0.9 --body 252100", "--pixel-size 5 --body mars"]


def main(lunatin):
    golden = sorted((ROOT / "tests/golden").glob("*.v1.ltin"))
    assert golden
    for path in golden:
        check_golden(path)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        holed, moon = folder / "holed.asc", ROOT / "datasets/moon.tif"
        holed.write_text(holed_grid())
        for i, (method, place) in enumerate(zip(METHODS, cycle(PLACES))):
            for dem, part in (moon, f"--window {120 * i},{60 * i},{17 + i},{24 - i}"), (holed, place):
                flags = f"{part} {method}".split()
                check_fresh(lunatin, folder, " ".join([dem.name, *flags]), ["compress", dem, *flags])


if __name__ == "__main__":
    main(sys.argv[1])
