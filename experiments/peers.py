"""Runs other people's compressors for `lunatin experiment --python`, which has a copy of this file built in.

It answers lines of JSON on stdin. The DEM is dem.npy in the folder that is its argument, and what a peer decodes to
goes there as bare arrays, for lunatin to measure. Each peer has its strongest usual settings, and one thread.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

PACKAGES = ["DracoPy", "imagecodecs", "numpy", "pydelatin", "pymartini", "pysz"]
# Draco's heights are rounded to this share of the bound, so its error may pass the bound by half of that.
DRACO_STEP = 0.2

Array = Any
Mesh = tuple[Array, Array]
Result = TypeVar("Result")


class Run:
    """One peer on one DEM. A method returns heights, or a mesh in columns, rows and metres."""

    def __init__(self, dem: Array, bound: float, repeats: int, patience: float) -> None:
        self.dem, self.bound, self.repeats, self.patience = dem, bound, repeats, patience
        self.seconds: dict[str, list[float]] = {}
        self.size: int | None = None

    def timed(self, name: str, job: Callable[[], Result]) -> Result:
        seconds = self.seconds[name] = []
        while True:
            start = time.perf_counter()
            result = job()
            seconds.append(time.perf_counter() - start)
            if len(seconds) == self.repeats or sum(seconds) >= self.patience:
                return result

    def through_file(self, encode: Callable[[], Any], decode: Callable[[Any], Result]) -> Result:
        packed = self.timed("encode", encode)
        self.size = len(packed)
        return self.timed("decode", lambda: decode(packed))

    def delatin(self) -> Mesh:
        from pydelatin import Delatin

        def build() -> Mesh:
            mesh = Delatin(self.dem, max_error=self.bound)
            return mesh.vertices, mesh.triangles

        vertices, triangles = self.timed("build", build)
        # Its y runs up from the last row.
        return vertices * [1, -1, 1] + [0, len(self.dem) - 1, 0], triangles

    def martini(self) -> Mesh:
        """It needs a square of 2^k + 1 samples. The padding continues slopes; triangles wholly in it go."""
        import numpy as np
        from pymartini import Martini

        rows, columns = self.dem.shape
        side = 2 ** int(max(rows, columns) - 2).bit_length() + 1
        square = np.pad(self.dem, [(0, side - rows), (0, side - columns)], "reflect", reflect_type="odd")
        martini = Martini(side)
        places, triangles = self.timed("build", lambda: martini.create_tile(square).get_mesh(self.bound))
        places, triangles = places.reshape(-1, 2), triangles.reshape(-1, 3)
        triangles = triangles[(places[triangles].min(axis=1) < [columns - 1, rows - 1]).all(axis=1)]
        used, corners = np.unique(triangles, return_inverse=True)
        x, y = places[used].T
        return np.column_stack([x, y, square[y, x]]), corners.reshape(-1, 3)

    def draco(self) -> Mesh:
        """Delatin's mesh, on a lattice of whole samples so that no bit is spent between them."""
        import DracoPy
        import numpy as np

        vertices, triangles = self.delatin()
        origin, step = [0, 0, vertices[:, 2].min()], [1, 1, DRACO_STEP * self.bound]
        lattice = np.rint((vertices - origin) / step).astype("f4")
        bits = int(lattice.max()).bit_length()
        options = {"quantization_bits": bits, "quantization_range": 2**bits - 1, "quantization_origin": [0, 0, 0]}

        def decode(packed: bytes) -> Mesh:
            mesh = DracoPy.decode(packed)
            return mesh.points, mesh.faces

        points, faces = self.through_file(
            lambda: DracoPy.encode(lattice, triangles, compression_level=10, **options), decode
        )
        return np.rint(points) * step + origin, faces

    def sz3(self) -> Array:
        from pysz import sz, szConfig, szErrorBoundMode

        config = szConfig()
        config.errorBoundMode, config.absErrorBound = szErrorBoundMode.ABS, self.bound
        return self.through_file(
            lambda: sz.compress(self.dem, config)[0],
            lambda packed: sz.decompress(packed, self.dem.dtype.type, self.dem.shape)[0],
        )

    def sperr(self) -> Array:
        from imagecodecs import sperr_decode, sperr_encode

        return self.through_file(lambda: sperr_encode(self.dem, self.bound, "pwe", numthreads=1), sperr_decode)

    def lerc(self) -> Array:
        from imagecodecs import lerc_decode, lerc_encode

        return self.through_file(lambda: lerc_encode(self.dem, level=self.bound, compression="deflate"), lerc_decode)

    def jpeg_xl(self) -> Array:
        """Lossless, on heights in steps of twice the bound: its lossy mode bounds no sample's error."""
        import numpy as np
        from imagecodecs import jpegxl_decode, jpegxl_encode

        lowest, step = float(self.dem.min()), 2 * self.bound
        steps = np.rint((self.dem.astype("f8") - lowest) / step)
        if steps.max() > 0xFFFF:
            raise ValueError("the heights span more than 65,535 steps of twice the bound")
        steps = steps.astype("u1" if steps.max() < 256 else "u2")
        return self.through_file(
            lambda: jpegxl_encode(steps, lossless=True, effort=9, numthreads=1),
            lambda packed: jpegxl_decode(packed, numthreads=1) * step + lowest,
        )


def answer(folder: Path, request: dict[str, Any]) -> dict[str, Any]:
    import numpy as np

    run = Run(np.load(folder / "dem.npy"), request["bound"], **request["clock"])
    decoded = getattr(run, request["method"])()
    is_mesh = isinstance(decoded, tuple)
    if is_mesh:
        decoded[0].astype("f8").tofile(folder / "vertices")
        decoded[1].astype("u4").tofile(folder / "triangles")
    else:
        decoded.astype("f4").tofile(folder / "heights")
        run.seconds["to_grid"] = run.seconds["decode"]
    return {"bytes": run.size, "seconds": run.seconds, "is_mesh": is_mesh}


def main() -> None:
    # What a library prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    try:
        print(json.dumps({"Ok": {name: metadata.version(name) for name in PACKAGES}}), file=answers, flush=True)
    except metadata.PackageNotFoundError as error:
        advice = f"this Python lacks {error.name}; install experiments/requirements.txt"
        print(json.dumps({"Err": advice}), file=answers, flush=True)
    for line in sys.stdin:
        try:
            reply = json.dumps({"Ok": answer(Path(sys.argv[1]), json.loads(line))})
        except (ArithmeticError, ImportError, MemoryError, RuntimeError, ValueError) as error:
            reply = json.dumps({"Err": f"{type(error).__name__}: {error}"})
        print(reply, file=answers, flush=True)


if __name__ == "__main__":
    main()
