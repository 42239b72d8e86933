"""The outline, the contours and the loose vertices."""

from itertools import cycle, pairwise

from .bits import Numbers, bin_, clamp, div, log, qlog, zigzag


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
