"""The heights."""

import struct
from collections import defaultdict

from .bits import Numbers, bin_, clamp, div, log, qlog, within, zigzag

W = [16384]
while len(W) < 40:
    W.append(3 * W[-1] // 4 + 1)


def fit(direct, second):
    """From members (x, y, z, e), gives d, guess, rough, spread and distance."""
    nearest = direct or second
    if not nearest:
        return [0] * 10, 0, 0, 0, 0
    m = sum(min(x * x + y * y, 2**52) for x, y, _, _ in nearest) // len(nearest)
    distance = qlog(m)
    scale = distance // 8
    typical = m << 14 >> 2 * scale
    drop = max(log(max(1, *(abs(member[2]) for member in direct + second))) + 1 - 18, 0)
    members = []
    for i, (x, y, z, e) in enumerate(direct + second):
        x, y = within(128 * x >> scale, 11), within(128 * y >> scale, 11)
        w = W[bin_(qlog(x * x + y * y + typical // 8) - distance % 8 - 44, 40)]
        sector = 0 if abs(x) > 2 * abs(y) else 1 if abs(y) > 2 * abs(x) else 2 + ((x < 0) != (y < 0))
        members.append((w, x, y, z >> drop, e, sector + 4 * (i >= len(direct))))
    ws, *columns, es, _ = zip(*members, strict=True)

    def dot(a, b):
        return sum(map(int.__mul__, a, b))

    T, sums = sum(ws), [dot(ws, column) for column in columns]
    cx, cy, cz = c = [div(s, T) for s in sums]
    weighted = [list(map(int.__mul__, ws, column)) for column in columns[:2]]
    xx, yy, xy, xz, yz = (
        div(dot(weighted[a], columns[b]) - c[b] * sums[a] - c[a] * sums[b], T) + c[a] * c[b]
        for a, b in [(0, 0), (1, 1), (0, 1), (0, 2), (1, 2)]
    )
    xx, yy = xx + typical // 128, yy + typical // 128
    D = xx * yy - xy * xy
    sx, sy = div(256 * (yy * xz - xy * yz), D), div(256 * (xx * yz - xy * xz), D)

    def plane(x, y):
        return cz + (sx * (x - cx) + sy * (y - cy) >> 8)

    def mean(s):
        return s * (2**30 // T) >> 30 << drop

    d, spread = [0] * 8, 0
    for w, x, y, z, _, sector in members:
        d[sector] += w * (z - plane(x, y))
        spread += w * abs(z - cz)
    d = [*map(mean, d), div(cz - plane(0, 0) << drop, 4), div(div(dot(ws, es), T), 4)]
    return [within(v, 30) for v in d], plane(0, 0) << drop, dot(ws, map(abs, es)) // T, mean(spread), distance


def read_heights(h, decoder, lines, others, triangles):
    """Each vertex's height. `known` has the value and error of just those with a lower number."""
    heights, known, neighbours = {}, {}, defaultdict(list)
    for level, _, line in lines:
        for p in line:
            heights[p], known[p] = h.level_base + level * h.interval, (within(h.zero + level * h.rise, 46), 0)
    for a, b, c in triangles:
        for p, q in (a, b), (b, c), (c, a):
            neighbours[p].append(q)
    neighbours = {p: ring if len(ring) <= 20 else [] for p, ring in neighbours.items()}
    kinds, unary, lows, overflow = decoder.model(), decoder.model(), decoder.model(), Numbers(decoder)

    def steps(expected, size):
        nearest = expected + 32 >> 6
        off, octave = expected - 64 * nearest, size // 4 - 6
        split, kind, lean, k = max(octave + 1, 0), bin_(octave + 4, 5), min(abs(off) // 8, 3), 0
        fine = bin_(size - 4 * (split + 2), 16)
        while k < 20 and unary(20 * fine - 230, 8 * fine + min(k, 7), (4 * kind + lean) * 4 + min(k, 3)):
            k += 1
        rank = k + overflow.unsigned() if k == 20 else k
        if split:
            rank = 2 * rank + lows(-24, 2 * min(k, 3) + (split == 1))
            rank = (rank << split - 1) + decoder.bits(split - 1)
        return nearest + (zigzag(rank) if off < 0 else -zigzag(rank))

    last, usual, blend, sizes = 0, 512, [0] * 10, defaultdict(lambda: [0, 0])
    for n, v in enumerate(others, 1):
        direct = [p for p in neighbours[v] if p in known]
        second = {q for p in direct or neighbours[v] for q in neighbours[p] if q in known}.difference(direct)
        d, guess, rough, spread, distance = fit(
            *([(p[0] - v[0], p[1] - v[1], known[p][0] - last, known[p][1]) for p in ps] for ps in (direct, second))
        )
        expected = within(last + guess + (sum(map(int.__mul__, d, blend)) >> 16), 46)
        b = qlog((rough + usual) // 2)
        entries = [
            sizes[0, bin_(div(qlog(rough) - b + 32, 2), 32)],
            sizes[1, bin_(div(qlog(spread) - b + 32, 2), 32)],
            sizes[2, 4 * bin_(div(distance - 8 * h.shift, 4), 16) + bin_(len(direct) - 1, 4)],
        ]
        size = clamp(b + (sum(value for value, _ in entries) >> 10), 0, 192)
        if h.has_raw and kinds(0, 0):
            form, length = (">f", 4) if kinds(0, 1) else (">d", 8)
            heights[v], last = struct.unpack(form, decoder.bits(8 * length).to_bytes(length))[0], expected
        else:
            k = steps(expected, size)
            heights[v], last = h.base + k * h.step, 64 * k
        e = within(last - expected, 30)
        known[v] = last, e

        usual += abs(e) - usual >> 4
        ratio = min(min(abs(e) << 14 >> size // 4, 2**17) // (4 + size % 4), 2**14) - 2**12
        for entry in entries:
            value, uses = entry
            entry[:] = within(value + div(ratio * (4096 // (2 * uses + 12)), 4096), 17), min(uses + 1, 200)
        pace, sign, down = 10 - min(log(n + 256), 14) // 2, (e > 0) - (e < 0), max(size // 4, 6)
        for k in range(10):
            blend[k] = within(blend[k] + div(within(1024 * d[k] >> down, 12) * sign << pace, 64), 18)
    return heights
