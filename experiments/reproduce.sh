#!/usr/bin/env bash
# Regenerates results/ and paper/paper.pdf. Arguments such as `--data DIR` go to both `fetch` and `experiment`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
lunatin=$root/target/release/lunatin python=$root/target/peers/bin/python

cargo build --release --manifest-path "$root/Cargo.toml" --target-dir "$root/target"
[ -x "$python" ] || python3 -m venv "$root/target/peers"
"$python" -m pip install --quiet --disable-pip-version-check -r "$root/experiments/requirements.txt"
"$lunatin" fetch --all "$@" >/dev/null
"$lunatin" experiment "$root"/experiments/*.toml --python "$python" --output "$root/results" "$@"
"$python" "$root/paper/build.py"
