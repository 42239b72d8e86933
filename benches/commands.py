#!/usr/bin/env python3
"""Time every command on terrain.py's synthetic DEMs: commands.py LUNATIN [--calls PROGRAM] [--only TEXT]

Prints Markdown: for the tiny DEMs milliseconds, and for the others nanoseconds and bytes of peak memory a sample, from
one run of the whole process. Needs GNU time. --calls adds the library's calls, given the program that
`cargo bench --bench calls --no-run` names.
"""

import argparse
import itertools
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio
import terrain

BOUND, INTERVAL = f"--max-error {terrain.MAX_ERROR:g}", f"--interval {terrain.INTERVAL:g}"
# In order: the TIN that later commands read is written by an earlier one.
COMMANDS = [
    "info DEM",
    "convert DEM -o out.tif",
    f"contours DEM {INTERVAL} -o out.geojson",
    f"compress DEM {INTERVAL} -o out.ltin",
    f"compress DEM {BOUND} --effort fast -o out.ply",
    f"compress DEM {BOUND} -o mesh.ltin",
    f"compress DEM --max-error {terrain.INTERVAL / 2:g} {INTERVAL} -o out.ltin",
    "info mesh.ltin",
    "compare DEM mesh.ltin",
    "convert mesh.ltin -o out.glb",
    "convert mesh.ltin -o out.tif",
    f"plot DEM {INTERVAL} -o out.png",
    "plot mesh.ltin -o out.png",
    "render DEM -o out.png",
    "render mesh.ltin -o out.png",
    f"tile DEM {BOUND} -o tiles",
    "impact DEM --column X --row Y --crater-diameter 5000 -o out.tif",
    "experiment fast.toml --dataset DEM",
]
EXPERIMENT = f"""datasets = ["moon"]
repeats = 1
run = [{{ method = "free", effort = "fast", max_error = {terrain.MAX_ERROR} }}]
"""
SKY = "sky --lat -85 --lon 30 --time 2030-01-01 --step 1h -o sky.csv --until"
SKY_ENDS = {"2030-01-01": 1, "2031-01-01": 8_761, "2040-01-01": 87_649}

# Seconds, and bytes of peak memory.
Cost = tuple[float, float]


def run(command: list[str], folder: Path) -> Cost:
    start = time.perf_counter()
    subprocess.run(["time", "-f", "%M", "-o", "memory", *command], cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - start, 1024.0 * int((folder / "memory").read_text())


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.1f}"


def cell(costs: dict[str, Cost]) -> str:
    """The large DEM's figures follow the usual one's, so growth shows as a rise."""
    tiny, usual, large = (costs[size] for size in terrain.SIZES)
    per_sample = [(cost, terrain.SIZES[size] ** 2) for cost, size in ((usual, "usual"), (large, "large"))]
    times = " → ".join(rounded(1e9 * cost[0] / samples) for cost, samples in per_sample)
    memory = " → ".join(rounded(cost[1] / samples) for cost, samples in per_sample)
    return f"{rounded(1e3 * tiny[0])} ms<br>{times} ns<br>{memory} B"


def measure(lunatin: str, calls: Path | None, commands: list[str], dem: Path) -> dict[str, Cost]:
    with rasterio.open(dem) as file:
        row, column = np.argwhere(file.read_masks(1))[0]
    (dem.parent / "fast.toml").write_text(EXPERIMENT)
    names = {"DEM": dem.name, "X": str(column), "Y": str(row)}
    costs = {job: run([lunatin, *(names.get(word, word) for word in job.split())], dem.parent) for job in commands}
    if calls:
        limits = [str(terrain.MAX_ERROR), str(terrain.INTERVAL)]
        costs |= json.loads(subprocess.run([calls, dem, *limits], capture_output=True, check=True).stdout)
    return costs


def main(lunatin: str, calls: Path | None, only: str) -> None:
    commands = [command for command in COMMANDS if only in command or command.endswith("-o mesh.ltin")]
    table: dict[str, dict[str, dict[str, Cost]]] = {}
    for kind, size in itertools.product(terrain.KINDS, terrain.SIZES):
        with tempfile.TemporaryDirectory() as folder:
            for job, cost in measure(lunatin, calls, commands, terrain.write(Path(folder), kind, size)).items():
                table.setdefault(job, {}).setdefault(kind, {})[size] = cost
    print("| | " + " | ".join(kind.title() for kind in terrain.KINDS) + " |\n|---" + "|--:" * len(terrain.KINDS) + "|")
    for job, kinds in table.items():
        print(f"| `{job}` | " + " | ".join(cell(costs) for costs in kinds.values()) + " |")

    print("\n| `sky`: times | Milliseconds | Peak memory, MiB |\n|--:|--:|--:|")
    for end, count in SKY_ENDS.items():
        with tempfile.TemporaryDirectory() as folder:
            seconds, memory = run([lunatin, *SKY.split(), end], Path(folder))
        print(f"| {count:,} | {rounded(1e3 * seconds)} | {rounded(memory / 2**20)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lunatin", type=lambda name: str(Path(name).resolve()))
    parser.add_argument("--calls", type=Path)
    parser.add_argument("--only", default="", help="run only the commands with this text in them")
    arguments = parser.parse_args()
    main(arguments.lunatin, arguments.calls, arguments.only)
