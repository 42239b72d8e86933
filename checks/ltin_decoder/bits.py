"""The notation, the header and the arithmetic decoder."""

import struct
from collections import defaultdict
from types import SimpleNamespace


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
