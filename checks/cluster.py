"""Check examples/nginx.conf with nginx and three backends, one of which is killed under load.

    python checks/cluster.py LUNATIN

The DEM is synthetic.
"""

import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

CONFIGURATION = Path(__file__).resolve().parent.parent / "examples/nginx.conf"
NGINX = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
WRAPPER = """daemon off; pid nginx.pid; worker_processes 2; events {}
http {
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    add_header X-Backend $upstream_addr;
    include lunatin.conf;
}"""


class Cluster(unittest.TestCase):
    def start(self, *command):
        process = self.enterContext(subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE))
        self.addCleanup(process.terminate)
        return process

    def setUp(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        # A strip of hills that is 130 tiles long at level 8.
        row, column = np.mgrid[:20, :23000]
        np.save(folder / "hills.npy", (300 * np.sin(row / 9) * np.cos(column / 14)).astype(np.float32))
        place = ["--body", "moon", "--extent", "0,0,92,0.08", "--max-error", "80", "-o", folder / "tiles"]
        subprocess.run([LUNATIN, "tile", folder / "hills.npy", *place], check=True, capture_output=True)
        files = [file for file in folder.glob("tiles/**/8/*/*") if file.is_file()]
        self.tiles = {"/" + str(file.relative_to(folder / "tiles")): file.read_bytes() for file in files}

        text, self.backends = CONFIGURATION.read_text(), {}
        for shipped in (1741, 1742, 1743):
            backend = self.start(LUNATIN, "serve", folder / "tiles", "--port", 0, "--json")
            address = json.loads(backend.stdout.readline())["url"].split("/")[2]
            text, self.backends[address] = text.replace(f"127.0.0.1:{shipped} ", address + " "), backend
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (folder / "lunatin.conf").write_text(text.replace("127.0.0.1:1737;", f"127.0.0.1:{self.port};"))
        (folder / "nginx.conf").write_text(WRAPPER)
        nginx = self.start(NGINX, "-p", folder, "-c", "nginx.conf", "-e", "error.log")
        while not (folder / "nginx.pid").exists():
            self.assertIsNone(nginx.poll())
            time.sleep(0.05)

    def sweep(self):
        """Fetches every tile, with no retry, and returns the backend that gave each."""
        connection, backends = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60), {}
        for path, content in self.tiles.items():
            connection.request("GET", path)
            response = connection.getresponse()
            self.assertEqual((response.status, response.read()), (200, content))
            backends[path] = response.headers["X-Backend"].split(", ")[-1]
        connection.close()
        return backends

    def test_neighbours_share_a_backend_and_no_request_is_lost_with_one(self):
        before, blocks = self.sweep(), defaultdict(set)
        for path, backend in before.items():
            x, y = path.split(".")[0].split("/")[-2:]
            blocks[int(x) // 10, int(y) // 10].add(backend)
        self.assertEqual({len(backends) for backends in blocks.values()}, {1})
        self.assertGreater(len(set(before.values())), 1)

        lost, loaded = next(iter(before.values())), threading.Semaphore(0)

        def client(_):
            for _ in range(4):
                self.sweep()
                loaded.release()

        with ThreadPoolExecutor(8) as pool:
            clients = pool.map(client, range(8))
            self.assertTrue(loaded.acquire(timeout=120))
            self.backends[lost].kill()
            list(clients)
        for path, backend in self.sweep().items():
            self.assertEqual(backend == before[path], before[path] != lost)


if __name__ == "__main__":
    LUNATIN = sys.argv.pop(1)
    unittest.main()
