"""The constrained Delaunay triangulation, and the edges that differ from it."""

from collections import defaultdict, deque
from itertools import count, pairwise

from .bits import bin_, div, log, orient, qlog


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
