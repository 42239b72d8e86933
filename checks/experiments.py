"""Runs the quick experiment and every peer on the built-in data. Usage: experiments.py LUNATIN

A peer's mesh or raster that came back flipped, shifted or unscaled would be far outside its bound.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import rasterio
from pydelatin import Delatin

BOUND = 30
# How far past the bound each may go. Draco rounds heights, and Martini checks only the middles of edges.
SLACK = {"delatin": 1, "draco": 1.1, "martini": 3, "sz3": 1, "sperr": 1, "lerc": 1, "jpeg_xl": 1}


def run(plan, results):
    subprocess.run([sys.argv[1], "experiment", plan, "--python", sys.executable, "-o", results], check=True)
    return list(csv.DictReader((results / plan.stem / "runs.csv").open()))


def check_peers(folder):
    plan = folder / "peers.toml"
    plan.write_text(f"""
        datasets = [{{from = "grand_canyon", window = [0, 0, 200, 120]}}]
        repeats = 2
        run = [{{method = {list(SLACK)}, max_error = {BOUND}}}]""")
    rows = {row["method"]: row for row in run(plan, folder)}
    for method, slack in SLACK.items():
        row = rows[method]
        assert 0.8 * BOUND < float(row["max_error"]) <= slack * BOUND + 1e-3 and row["uncovered"] == "0", row
        assert method in ("delatin", "martini") or 0 < int(row["bytes"]) < 200 * 120, row

    with rasterio.open("datasets/grand_canyon.tif") as source:
        dem = source.read(1, out_dtype="f4")[:120, :200]
    triangles = len(Delatin(dem, max_error=BOUND).triangles)
    assert int(rows["delatin"]["triangles"]) == int(rows["draco"]["triangles"]) == triangles
    rounded = np.rint((dem - dem.min()) / (2 * BOUND)) * 2 * BOUND + dem.min()
    assert np.isclose(float(rows["jpeg_xl"]["rmse"]), np.sqrt(np.mean((rounded - dem) ** 2)), rtol=1e-4)


def check_quick(folder):
    rows = run(Path("experiments/quick.toml"), folder)
    bounded = [row for row in rows if row["bound"]]
    assert len(bounded) == 18 and all(float(row["max_error"]) <= float(row["bound"]) for row in bounded)


with tempfile.TemporaryDirectory() as scratch:
    check_peers(Path(scratch))
    check_quick(Path(scratch))
