#!/usr/bin/env python3
"""Check that docs/ltin.md and docs/ltin-georeference.md specify the .ltin file: ltin.py LUNATIN

This is a second decoder, written from those pages and not from lunatin's source, in their order and with their names.
It must give the golden files' meshes, and for fresh files the mesh that the same options write as PLY. It trusts its
input, so it is no model for refusing a damaged file.
"""

import json
import math
import struct
import subprocess
import sys
import tempfile
import zlib
from collections import defaultdict, deque
from itertools import count, cycle, pairwise
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).resolve().parent.parent


def div(a, b):
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def clamp(v, low, high):
    return low if v < low else high if v > high else v


def within(v, bits):
    return clamp(v, -(1 << bits), 1 << bits)


def log(v):
    return v.bit_length() - 1


def qlog(v):
    v = max(v, 1)
    n = log(v)
    return 4 * n + (4 * v >> n) % 4


def bin_(v, n):
    return clamp(v, 0, n - 1)


def zigzag(n):
    return -(n + 1) // 2 if n % 2 else n // 2


def orient(a, b, c):
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


class Bytes:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, n):
        self.at += n
        return self.data[self.at - n : self.at]

    def byte(self):
        return self.take(1)[0]

    def varint(self):
        b = self.byte()
        return b if b < 128 else b - 128 + (self.varint() << 7)

    def real(self):
        return struct.unpack(">d", self.varint().to_bytes(8, "little"))[0]

    def string(self):
        return self.take(self.varint()).decode()

    def number(self, basis=lambda k: 1 / k):
        r, form = divmod(self.varint(), 4)
        if form == 0:
            return float(zigzag(r))
        if form == 1:
            return zigzag(r >> 4) / 10.0 ** ((r & 15) + 1)
        if form == 2:
            bits = struct.unpack("<Q", struct.pack("<d", basis(zigzag(r))))[0] + zigzag(self.varint())
            return struct.unpack("<d", struct.pack("<Q", bits % 2**64))[0]
        return struct.unpack("<d", self.take(8))[0]


def read_georeference(data):
    """The parts that `lunatin info` also reports, under its keys."""
    lead = data.byte()
    shape, system, body = lead & 3, lead >> 2 & 7, lead >> 5
    radii = {1: [1737400, 1737400], 2: [6378137, 6356752.314245179], 3: [3396190, 3376200]}.get(body)
    found = {}
    if system == 5:
        found["epsg"] = data.varint()
    elif system == 6:
        found["wkt"] = data.string()
    else:
        if body >= 4:
            data.string()
            equatorial = data.number()
            radii = [equatorial, data.number() if body == 5 else equatorial]
        found["radii"] = radii
        if system == 4:
            data.varint()
        mask = data.varint()
        for bit in range(11):
            if mask >> bit & 1:
                data.varint() if bit == 10 else data.number()
    if shape:
        turn = 6.283185307179586 * radii[0] if body and 2 <= system <= 4 else 360
        sizes = [data.number(lambda k: turn / k) for _ in range(2 ** (shape - 1))]
        across, down, skew_x, skew_y = (sizes * 2 if shape == 1 else sizes) + [0, 0] * (shape < 3)
        x0, y0 = data.number(lambda k: k * (across / 2)), data.number(lambda k: k * (down / 2))
        found["transform"] = [x0, across, skew_x, y0, skew_y, -down]
    return found


def read_header(data):
    h = SimpleNamespace()
    flags = data.byte()
    has_bound, h.has_raw, h.is_delaunay, has_contours, h.traced, has_lattice, has_base = (
        flags >> bit & 1 for bit in range(7)
    )
    h.columns, h.rows, h.sides, h.loose = (data.varint() for _ in range(4))
    h.shift, h.grain = data.take(2) if has_lattice else (0, 0)
    h.bound = data.real() if has_bound else None
    h.base = data.real() if has_base else 0.0
    h.step = data.real()
    h.points = 0
    if has_contours:
        h.points, h.level_base, h.interval = data.varint(), data.real(), data.real()
        h.zero, h.rise = zigzag(data.varint()), zigzag(data.varint())
    h.georeference = read_georeference(data)
    return h


P, decay = {}, 2**31
for index in range(769):
    P[index] = 2**47 // (2**31 + decay)
    P[-index] = 65536 - P[index]
    decay = decay * 4248701965 >> 32


class Decoder:
    def __init__(self, data):
        self.data, self.shifts = data, 0
        self.low, self.high, self.window = 0, 2**32 - 1, int.from_bytes(data[:4].ljust(4, b"\0"))

    def bit(self, p):
        middle = self.low + ((self.high - self.low) * p >> 16)
        if b := self.window <= middle:
            self.high = middle
        else:
            self.low = middle + 1
        while self.low >> 24 == self.high >> 24:
            byte = int.from_bytes(self.data[self.shifts + 4 : self.shifts + 5])
            self.low, self.high = 256 * self.low % 2**32, (256 * self.high + 255) % 2**32
            self.window, self.shifts = (256 * self.window + byte) % 2**32, self.shifts + 1
        return b

    def bits(self, n):
        return sum(self.bit(32768) << place for place in reversed(range(n)))

    def model(self):
        tables = [defaultdict(lambda: [0, 0]) for _ in range(3)]

        def decide(prior, *features):
            entries = [table[f] for table, f in zip(tables, features, strict=False)]
            p = P[clamp(prior + (sum([weight for weight, _ in entries]) >> 10), -768, 768)]
            b = self.bit(p)
            for entry in entries:
                rate = 80000 // ((entry[1] >> 14) + 8)
                entry[0] = clamp(entry[0] + ((65536 * b - p) * rate + 8192 >> 14), -(2**20), 2**20)
                entry[1] = min(entry[1] + (p * (65536 - p) >> 16), 1023 * 2**14)
            return b

        return decide


class Numbers:
    def __init__(self, decoder):
        self.m, self.bits = decoder.model(), decoder.bits

    def unsigned(self):
        n = 0
        while n < 61 and self.m(0, n):
            n += 1
        return n and (2 + self.m(0, 64 + n) << n - 1) + self.bits(n - 1) - 1

    def signed(self):
        v = self.unsigned()
        return -v if v and self.m(0, 128) else v


def read_outline(h, decoder):
    """The directed sides, in samples."""
    if h.sides == 0:
        x, y = h.columns - 1, h.rows - 1
        return list(pairwise([(0, 0), (x, 0), (x, y), (0, y), (0, 0)]))
    jumps, lengths = ([Numbers(decoder) for _ in range(n)] for n in (2, 4))
    sides, first = [], [0, 0]
    while len(sides) < h.sides:
        first = [first[axis] + jumps[axis].signed() for axis in (0, 1)]
        at, forward = list(first), [1, 1]
        for axis in cycle((0, 1)):
            start, n = tuple(at), lengths[2 * axis + forward[axis]].signed()
            at[axis] += n
            forward[axis] = n > 0
            sides.append((start, tuple(at)))
            if axis == 1 and at == first:
                break
    return sides


def read_contours(h, decoder):
    """Yields each line's level, whether it is closed, and its points."""
    shift, S = h.shift, 1 << h.shift
    flags, ways, offsets = (decoder.model() for _ in range(3))
    heads, strides = ([Numbers(decoder) for _ in range(n)] for n in (4, 8))

    def offset(expected, kind):
        v = 0
        for depth in range(shift):
            n = shift - 1 - depth
            middle, ends = v + 2**n, (v == 0) + 2 * (v + 2 ** (n + 1) == S)
            lean = 15 if expected is None else clamp(2 * (expected - middle) >> n, -7, 6) + 7
            if offsets(0, (4 * min(depth, 15) + ends) * 8 + kind, (8 * min(depth, 7) + kind) * 16 + lean):
                v = middle
        return v

    def jump(origin, stride):
        sample = list(origin[0])
        for axis in 0, 1:
            if stride is None:
                sample[axis] += heads[2 + axis].signed()
            else:
                change = strides[bin_(qlog(abs(stride[axis]) >> shift) // 4, 8)].signed()
                sample[axis] += -change if stride[axis] < 0 else change
        return sample, int(flags(0, 2 if stride is None else 3)), offset(None, 7)

    def step(origin, stride):
        nonlocal heading
        sample, a, o = list(origin[0]), origin[1], origin[2]
        if heading is None:
            heading = flags(0, 4 + a)
        along, across = stride[a], max(abs(stride[1 - a]), 1)
        far = o + div(along * S, across)
        aim, place = clamp(8 * far >> shift, -12, 19) + 12, 16 * o >> shift
        if not ways(0, aim, place):
            sample[1 - a] += 1 if heading else -1
            return sample, a, offset(clamp(far, 0, S), 7)
        high = ways(0, 32 + aim, 32 + place)
        d = S - o if high else -o
        depth = min(div(d * across, along), S) if d * along > 0 else S // 2
        expected = depth if heading else S - depth
        sample[1 - a] -= 1 - heading
        sample[a] += high
        heading = high
        return sample, 1 - a, offset(expected, min(qlog(256 * abs(d) >> shift) // 4, 6))

    def point(sample, axis, along):
        return sample[0] * S + along * (axis == 0), sample[1] * S + along * (axis == 1)

    level, closed, first, left = 0, False, ([0, 0], 0, 0), h.points
    while left:
        closed = flags(0, int(closed))
        level += heads[0].signed()
        length = heads[1].unsigned() + 2 + closed
        first = previous = jump(first, None)
        line, heading, stride = [point(*first)], None, (0, 0)
        while len(line) < length:
            previous = (step if h.traced else jump)(previous, stride)
            line.append(point(*previous))
            stride = line[-1][0] - line[-2][0], line[-1][1] - line[-2][1]
        left -= length
        yield level, closed, line


def read_loose(h, decoder):
    """A box is its corner, its rank, and for each axis the states of its low and high sides."""
    E = [(n - 1) << h.shift >> h.grain for n in (h.columns, h.rows)]
    shares, stops, halves = (decoder.model() for _ in range(3))
    places, g = [], [0, 0]

    def cut(rank, states):
        axis = (rank - 1) % 2
        return axis, 1 << (rank - 1) // 2, 3 * states[axis][0] + states[axis][1]

    def half(corner, rank, states, high, state):
        axis, length, _ = cut(rank, states)
        corner, states = list(corner), list(states)
        corner[axis] += high * length
        states[axis] = (state, states[axis][1]) if high else (states[axis][0], state)
        return corner, rank - 1, states

    def lone(corner, rank, states):
        top, lows = rank, 0
        while rank > 0:
            level, age = rank // 2, top - rank
            if rank % 2 == 0:
                recent = (5 * bin_(level - g[0] + 2, 5) + bin_(level - g[1] + 2, 5)) * 2 + (lows >= 2)
                if stops(-48 * min(level, 3), 8 * min(age, 15) + bin_(level - 1, 8), recent):
                    break
            axis, length, between = cut(rank, states)
            if corner[axis] + length > E[axis]:
                rank -= 1
                continue
            stage = 4 + (lows > 0) if rank == 1 else min(age // 2, 2) + (age > 5)
            high = halves(0, 6 * between + stage)
            corner, rank, states = half(corner, rank, states, high, 2)
            lows = 0 if high else lows + 1
        g[:] = rank // 2, g[0]
        places.append((corner[0] << h.grain, corner[1] << h.grain))

    def visit(corner, rank, states, n):
        if n <= 1:
            return n and lone(corner, rank, states)
        axis, length, between = cut(rank, states)
        room = E[axis] + 1 - corner[axis]
        if room <= length:
            return visit(corner, rank - 1, states, n)
        rest, w = min(room - length, length), min(E[1 - axis] + 1 - corner[1 - axis], 1 << rank // 2)
        least, most = max(n - rest * w, 0), min(n, length * w)
        expected = clamp(n * length // (length + rest), least, most)
        below, above, last = expected - least, most - expected, most - least
        both, split = min(below, above), min(max(log(n) - 2, 0), log(last + 1))
        size, k = n - 2 if n < 8 else min(log(n) + 3, 15), 0
        while k < last >> split and shares(
            -48 if n == 2 else 16, 8 * size + min(k, 7), (4 * between + min(size, 3)) * 4 + min(k, 3)
        ):
            k += 1
        k = (k << split) + decoder.bits(split)
        low = expected + (-zigzag(k) if k <= 2 * both else k - both if above > below else both - k)
        visit(*half(corner, rank, states, 0, 1 if n - low else 2), low)
        visit(*half(corner, rank, states, 1, 1 if low else 2), n - low)

    visit([0, 0], 2 * (log(max(*E, 1)) + 1), [(0, 0), (0, 0)], h.loose)
    return places


class Triangulation:
    """Constrained Delaunay by flips, inside a frame round all the points. `apex[a, b]` is the corner left of a→b."""

    def __init__(self, points):
        self.apex, self.follower, self.constraints = {}, {}, set()
        far = max(map(max, points)) + 1
        a, b, c = (-1, -1), (3 * far, -1), (-1, 3 * far)
        self.add(a, b, c)
        # Ever denser subsets in Z order keep both the walks and the flips short.
        along = sorted(points, key=lambda p: int(f"{p[0]:b}", 4) + 2 * int(f"{p[1]:b}", 4))
        for _, p in sorted(enumerate(along, 1), key=lambda item: -(log(item[0] & -item[0]) // 2)):
            while True:
                c = self.apex[a, b]
                beyond = [(v, u) for u, v in ((a, b), (b, c), (c, a)) if orient(u, v, p) < 0]
                if not beyond:
                    break
                a, b = beyond[0]
            # A point on an edge makes a flat triangle, which the first flip removes.
            edges = [(a, b), (b, c), (c, a)]
            for u, v in edges:
                self.add(u, v, p)
            while edges:
                u, v = edges.pop()
                if self.gives_way(u, v):
                    _, d = self.flip(u, v)
                    edges += (u, d), (d, v)
            a, b = p, self.follower[p]

    def add(self, a, b, c):
        self.apex[a, b], self.apex[b, c], self.apex[c, a] = c, a, b
        self.follower[a], self.follower[b], self.follower[c] = b, c, a

    def flip(self, a, b):
        c, d = self.apex.pop((a, b)), self.apex.pop((b, a))
        self.add(a, d, c)
        self.add(d, b, c)
        return c, d

    def gives_way(self, a, b):
        c, d = self.apex.get((a, b)), self.apex.get((b, a))
        if not (c and d) or (a, b) in self.constraints:
            return False
        ax, ay, bx, by, cx, cy = a[0] - d[0], a[1] - d[1], b[0] - d[0], b[1] - d[1], c[0] - d[0], c[1] - d[1]
        inside = (ax * ax + ay * ay) * (bx * cy - by * cx) + (bx * bx + by * by) * (cx * ay - cy * ax)
        inside += (cx * cx + cy * cy) * (ax * by - ay * bx)
        return inside > 0 or (inside == 0 and min(a, b) < min(c, d))

    def constrain(self, a, b):
        self.constraints |= {(a, b), (b, a)}
        if (a, b) in self.apex:
            return
        right = self.follower[a]
        while not orient(a, b, right) < 0 < orient(a, b, self.apex[a, right]):
            right = self.apex[a, right]
        left = self.apex[a, right]
        crossing, suspects = deque([(right, left)]), []
        while (p := self.apex[left, right]) != b:
            right, left = (right, p) if orient(a, b, p) > 0 else (p, left)
            crossing.append((right, left))
        while crossing:
            u, v = crossing.popleft()
            c, d = self.apex[u, v], self.apex[v, u]
            if orient(c, d, u) * orient(c, d, v) >= 0:
                crossing.append((u, v))
                continue
            self.flip(u, v)
            (crossing if orient(a, b, c) * orient(a, b, d) < 0 else suspects).append((c, d))
        while suspects:
            u, v = suspects.pop()
            if self.gives_way(u, v):
                c, d = self.flip(u, v)
                suspects += (u, c), (c, v), (v, d), (d, u)


def sharp(a, b, c):
    dot = (b[0] - a[0]) * (c[0] - a[0]) + (b[1] - a[1]) * (c[1] - a[1])
    k = bin_(div(qlog(abs(dot)) - qlog(abs(orient(a, b, c))) + 8, 3), 8)
    return 8 + k if dot > 0 else 7 - k


def cut_outline(sides, points):
    """The outline's edges, in the order in which the front starts from them."""
    edges = []
    for axis in 0, 1:
        lines = defaultdict(list)
        for p in sorted(points):
            lines[p[1 - axis]].append(p)
        found = []
        for a, b in sides:
            if a[axis] != b[axis]:
                on = [p for p in lines[a[1 - axis]] if min(a, b) <= p <= max(a, b)]
                found += pairwise(on if a < b else on[::-1])
        edges += sorted(found, key=lambda edge: (edge[0][1 - axis], min(edge)))
    return edges


def read_triangles(h, decoder, points, outline, segments):
    mesh = Triangulation(points)
    for edge in outline + segments:
        mesh.constrain(*edge)
    apex, constraints = mesh.apex, mesh.constraints
    cuts, paths = decoder.model(), decoder.model()

    def trace(origin, right, left):
        r, ell = right, left
        for n in count():
            p = apex[ell, r]
            if orient(origin, right, p) <= 0:
                passes_right = False
            elif orient(origin, left, p) >= 0:
                passes_right = True
            else:
                u, v = sharp(origin, right, p), sharp(origin, p, left)
                exits = ((r, p) not in constraints) + 2 * ((p, ell) not in constraints)
                if paths(96, 4 * min(n, 3) + exits, min(u, v), sharp(p, ell, r)):
                    return p
                passes_right = paths(0, 32 + exits, 47 + u - v, 32)
            if passes_right:
                ell, left = p, p if orient(origin, left, p) < 0 else left
            else:
                r, right = p, p if orient(origin, right, p) > 0 else right

    def is_settled(a, b):
        c = apex[a, b]
        for turn, (origin, right, left) in enumerate([(a, b, c), (b, c, a)]):
            if (right, left) in constraints:
                continue
            beyond = apex[left, right]
            convex = orient(origin, right, beyond) > 0 > orient(origin, left, beyond)
            s = sharp(origin, right, left) + sharp(beyond, left, right)
            hemmed = (c, origin) in constraints
            length = bin_(div(qlog((right[0] - left[0]) ** 2 + (right[1] - left[1]) ** 2) - 8 * h.shift, 4), 16)
            if cuts(360 - 32 * s - 192 * (1 - convex), 2 * s + convex, 8 * length + 4 * convex + 2 * turn + hemmed):
                mesh.constrain(origin, trace(origin, right, left))
                return False
        return True

    triangles, finished, border, stack = [], set(), set(outline), outline[::-1]
    while stack:
        a, b = stack.pop()
        if (a, b) in finished:
            continue
        while not (h.is_delaunay or is_settled(a, b)):
            pass
        c = apex[a, b]
        triangles.append((a, b, c))
        finished |= {(a, b), (b, c), (c, a)}
        for p, q in (b, c), (c, a):
            if (p, q) not in border:
                mesh.constrain(p, q)
                stack.append((q, p))
    return triangles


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


def decode(file):
    """The header; the contours as (height, closed, points); and the triangles, each corner (column, row, height)."""
    data = Bytes(file)
    assert data.take(5) == b"LTIN\x01"
    body = Bytes(data.take(data.varint()))
    assert file[data.at :] == zlib.crc32(file[: data.at]).to_bytes(4, "little"), "checksum"
    h = read_header(body)
    decoder = Decoder(body.data[body.at :])

    sides = [[(x << h.shift, y << h.shift) for x, y in side] for side in read_outline(h, decoder)]
    lines = list(read_contours(h, decoder))
    others = sorted(read_loose(h, decoder) + list({start for start, _ in sides}), key=lambda p: p[::-1])
    points = [p for _, _, line in lines for p in line] + others
    assert len(set(points)) == len(points), "two vertices in one place"
    segments = [edge for _, closed, line in lines for edge in pairwise(line + line[:closed])]
    triangles = read_triangles(h, decoder, points, cut_outline(sides, points), segments)
    heights = read_heights(h, decoder, lines, others, triangles)

    end = body.data[: body.at + decoder.shifts] + bytes([(decoder.low >> 24) + 1])
    assert body.data == end.ljust((max(h.sides, 4) + h.loose + h.points) // 32, b"\0"), "the body's end"
    place = {p: [p[0] / 2**h.shift, p[1] / 2**h.shift] for p in points}
    contours = [(heights[line[0]], closed, [place[p] for p in line]) for _, closed, line in lines]
    return h, contours, in_order([[*place[p], heights[p]] for p in triangle] for triangle in triangles)


def in_order(triangles):
    return sorted(min(t[i:] + t[:i] for i in range(3)) for t in triangles)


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
