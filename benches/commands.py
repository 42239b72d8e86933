#!/usr/bin/env python3
"""Time every command on terrain.py's synthetic DEMs: commands.py LUNATIN [--calls PROGRAM] [--only TEXT]

Prints Markdown: for the tiny DEMs milliseconds, and for the others nanoseconds and bytes of peak memory for each sample,
from one run of the whole process. Needs GNU time. --calls adds the library's calls, given the program that
`cargo bench --bench calls --no-run` names.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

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
    "render mesh.ltin -o out.png",
    f"tile DEM {BOUND} -o tiles",
    "impact DEM --column 30 --row 8 --crater-diameter 5000 -o out.tif",
]

# Seconds and bytes of peak memory, or nothing for a job that was refused.
Cost = tuple[float, float] | None


def run(command: list[str], folder: Path) -> Cost:
    start = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", "-o", "memory", *command], cwd=folder, capture_output=True, check=False)
    seconds = time.perf_counter() - start
    return None if done.returncode else (seconds, 1024.0 * int((folder / "memory").read_text()))


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.1f}"


def cell(costs: dict[str, Cost]) -> str:
    """The large DEM's figures follow the usual one's, so growth shows as a rise."""
    tiny, usual, large = (costs[size] for size in terrain.SIZES)
    if not (tiny and usual and large):
        return "refused"
    per_sample = [(cost, terrain.SIZES[size] ** 2) for cost, size in ((usual, "usual"), (large, "large"))]
    times = " → ".join(rounded(1e9 * cost[0] / samples) for cost, samples in per_sample)
    memory = " → ".join(rounded(cost[1] / samples) for cost, samples in per_sample)
    return f"{rounded(1e3 * tiny[0])} ms<br>{times} ns<br>{memory} B"


def main(lunatin: Path, calls: Path | None, only: str) -> None:
    commands = [command for command in COMMANDS if only in command or command.endswith("-o mesh.ltin")]
    table: dict[str, dict[str, dict[str, Cost]]] = {}
    for kind in terrain.KINDS:
        for size in terrain.SIZES:
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                dem = str(terrain.write(folder, kind, size))
                words = {command: command.replace("DEM", Path(dem).name).split() for command in commands}
                costs = {command: run([str(lunatin), *words[command]], folder) for command in commands}
                if calls:
                    limits = [str(terrain.MAX_ERROR), str(terrain.INTERVAL)]
                    costs |= json.loads(subprocess.run([calls, dem, *limits], capture_output=True, check=True).stdout)
            for job, cost in costs.items():
                table.setdefault(job, {}).setdefault(kind, {})[size] = cost
    print("| | " + " | ".join(kind.title() for kind in terrain.KINDS) + " |\n|---" + "|--:" * len(terrain.KINDS) + "|")
    for job, kinds in table.items():
        print(f"| `{job}` | " + " | ".join(cell(costs) for costs in kinds.values()) + " |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lunatin", type=lambda name: Path(name).resolve())
    parser.add_argument("--calls", type=Path)
    parser.add_argument("--only", default="", help="run only the commands with this text in them")
    arguments = parser.parse_args()
    main(arguments.lunatin, arguments.calls, arguments.only)
