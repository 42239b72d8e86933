"""A second .ltin decoder, written from docs/ltin.md and not from lunatin's source, in its order and with its names.

It trusts its input, so it is no model for refusing a damaged file.
"""

import zlib
from itertools import pairwise

from .bits import Bytes, Decoder, read_header
from .heights import read_heights
from .places import read_contours, read_loose, read_outline
from .triangles import cut_outline, read_triangles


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
