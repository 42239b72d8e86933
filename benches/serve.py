"""Compare `lunatin serve` with nginx on the same tiles, under wrk.

    python benches/serve.py LUNATIN DIR

Each connection asks for the pyramid's terrain tiles in turn. nginx has a worker for each core, sendfile, its cache of
open files, no access log, and files gzipped beforehand. The servers take turns, and the median of the runs is given.
"""

import gzip
import json
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS, SECONDS = 3, 2
NGINX = """daemon off; pid nginx.pid; worker_processes auto; events { worker_connections 4096; }
http {
    access_log off; sendfile on; tcp_nopush on; keepalive_requests 100000000; open_file_cache max=2000; gzip_static on;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    server { listen 127.0.0.1:PORT reuseport; root tiles; }
}"""
SCRIPT = """local paths, requests, k = {PATHS}, {}, 0
init = function() for i, path in ipairs(paths) do requests[i] = wrk.format("GET", path) end end
request = function() k = k % #requests + 1; return requests[k] end"""


def load(url: str, script: Path, encoding: str, seconds: int) -> float:
    """Requests a second."""
    command = ["wrk", "-t1", "-c64", f"-d{seconds}s", "-H", f"Accept-Encoding: {encoding}", "-s", str(script), url]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    rate = re.search(r"Requests/sec: +([\d.]+)", printed)
    assert rate and "Non-2xx" not in printed and "Socket errors" not in printed, printed
    return float(rate[1])


def main(lunatin: str, pyramid: Path, work: Path) -> None:
    tiles = shutil.copytree(pyramid, work / "tiles", ignore=shutil.ignore_patterns("imagery"))
    files = sorted(tiles.glob("*/*/*.terrain"))[:1000]
    for file in files:
        file.with_suffix(".terrain.gz").write_bytes(gzip.compress(file.read_bytes(), 6))
    (work / "paths.lua").write_text(SCRIPT.replace("PATHS", ", ".join(f'"/{f.relative_to(tiles)}"' for f in files)))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (work / "nginx.conf").write_text(NGINX.replace("PORT", str(port)))
    work.chmod(0o755)
    with (
        subprocess.Popen([lunatin, "serve", tiles, "--port", "0", "--json"], stdout=subprocess.PIPE) as ours,
        subprocess.Popen(["nginx", "-p", work, "-c", "nginx.conf", "-e", "error.log"]) as nginx,
    ):
        try:
            assert ours.stdout
            urls = [json.loads(ours.stdout.readline())["url"], f"http://127.0.0.1:{port}/"]
            time.sleep(0.5)
            print(f"{len(files)} tiles of {statistics.mean(file.stat().st_size for file in files):,.0f} bytes\n")
            print("| Encoding | lunatin, requests/s | nginx | Ratio |\n|---|--:|--:|--:|")
            for encoding in ("gzip", "identity"):
                lengths = [1] + [SECONDS] * RUNS
                runs = [[load(url, work / "paths.lua", encoding, seconds) for url in urls] for seconds in lengths]
                rates = [statistics.median(column) for column in zip(*runs[1:], strict=True)]
                print(f"| {encoding} | {rates[0]:,.0f} | {rates[1]:,.0f} | {rates[0] / rates[1]:.2f}× |")
        finally:
            ours.terminate()
            nginx.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]), Path(folder))
