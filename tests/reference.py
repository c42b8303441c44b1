"""The formulas of docs/method.md in plain Python, sharing nothing with the kernels."""

from collections import defaultdict
from itertools import pairwise
from math import exp, isnan, log, sqrt

from logs import in_time_order


class Session:
    def __init__(self, clicks, typical_dwell):
        """`clicks` are (item, time) or (item, time, dwell), in time order."""
        self.length, self.start = len(clicks), clicks[0][1]
        self.position = {click[0]: at for at, click in enumerate(clicks, 1)}
        if len(clicks[0]) == 3:
            stays = [typical_dwell if isnan(click[2]) else click[2] for click in clicks]
        else:
            stays = [b[1] - a[1] for a, b in pairwise(clicks)]
            stays.append(typical_dwell)
        if sum(stays) == 0:
            stays = [1] * len(stays)
        self.share = defaultdict(float)
        for click, stay in zip(clicks, stays, strict=True):
            self.share[click[0]] += stay / sum(stays)


def w11(item, s, p):
    return exp((s.position[item] - s.length) / p.position_scale)


def w1(item, s, p):
    if p.variant == "w1":
        return 1
    w12 = exp((s.share[item] - 1) / p.dwell_scale)
    return p.position_mix * w11(item, s, p) + (1 - p.position_mix) * w12


def w2(m, n, p):
    return exp(-max(0, m.start - n.start) / p.recency_scale)


def w31(item, anchor, n, p):
    return exp(-abs(n.position[item] - n.position[anchor]) / p.distance_scale)


def similarity(method, m, n, p):
    shared = sorted(m.position.keys() & n.position.keys())
    if method == "nptas":
        total = sum(w1(i, m, p) * (w1(i, n, p) if p.weight_neighbors else 1) for i in shared)
        return total / sqrt(m.length * n.length) * (1 if p.variant == "w2" else w2(m, n, p))
    if method == "sknn" and p.similarity == "jaccard":
        return len(shared) / len(m.position.keys() | n.position.keys())
    if method == "sknn":
        return len(shared) / sqrt(len(m.position) * len(n.position))
    if method == "vsknn":
        return sum(m.position[i] / m.length for i in shared) / len(m.position)
    return sum(w11(i, m, p) for i in shared) / sqrt(len(n.position)) * w2(m, n, p)


def vote(method, item, m, n, sessions, p):
    anchor = max(m.position.keys() & n.position.keys(), key=m.position.get)
    if method == "sknn" or (method == "nptas" and p.variant == "w3"):
        return 1
    if method == "vsknn":
        return 1 / (m.length - m.position[anchor] + 1)
    if method == "stan":
        return w31(item, anchor, n, p)
    if method == "vstan":
        idf = log(len(sessions) / sum(item in s.position for s in sessions))
        late = exp((m.position[anchor] - m.length) / p.anchor_scale)
        return w31(item, anchor, n, p) * late * (1 + p.idf_weight * idf)
    w32 = exp(-abs(n.share[item] - n.share[anchor]) / p.dwell_gap_scale)
    return p.distance_mix * w31(item, anchor, n, p) + (1 - p.distance_mix) * w32


def scores(method, p, rows, current, own=None):
    """Each candidate's score; None if rounding could decide who is a neighbor."""
    typical = getattr(p, "typical_dwell", 1)
    grouped = defaultdict(list)
    for session, *click in in_time_order(rows):
        grouped[session].append(click)
    sessions = {name: Session(clicks, typical) for name, clicks in grouped.items()}
    m = Session(current, typical)
    recent = [
        n
        for name, n in reversed(sessions.items())
        if name != own and n.length > 1 and n.position.keys() & m.position.keys()
    ][: p.sample]
    ranked = sorted(((similarity(method, m, n, p), n) for n in recent), key=lambda x: -x[0])
    if len(ranked) > p.neighbors:
        edge = ranked[p.neighbors - 1][0]
        if any(0 < abs(sim - edge) < 1e-5 * edge for sim, _ in ranked):
            return None
    totals = defaultdict(float)
    for sim, n in ranked[: p.neighbors]:
        for item in n.position:
            if p.repeats or item not in m.position:
                totals[item] += sim * vote(method, item, m, n, sessions.values(), p)
    return dict(totals)
