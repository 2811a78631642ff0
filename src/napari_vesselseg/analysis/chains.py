"""From skeleton voxels to chains: the runs of them between ends and junctions."""

from collections import defaultdict

import numpy as np

from napari_vesselseg.analysis.voxels import Voxels
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.tubes import distance_along

Links = dict[int, set[int]]
Chain = list[int]


def link(skeleton: Voxels) -> Links:
    """Each voxel's neighbours, without the longest side of any triangle, which would fake a junction."""
    pairs = skeleton.touching_pairs()
    links: Links = {row: set() for row in range(len(skeleton))}
    lengths = np.abs(skeleton.indices[pairs[:, 0]] - skeleton.indices[pairs[:, 1]]).sum(1)
    for a, b in pairs[np.argsort(lengths, kind="stable")].tolist():
        if not any(links[a] & (links[near] | {near}) for near in links[b]):  # nor of any square
            links[a].add(b)
            links[b].add(a)
    return links


def trace(links: Links) -> list[Chain]:
    """A ring comes back to its start, and a lone voxel is a chain of one."""
    chains = [[row] for row, near in links.items() if not near]
    walked: set[tuple[int, int]] = set()
    inner: set[int] = set()
    for start in sorted(links, key=lambda row: len(links[row]) == 2):  # rings last
        if start in inner:
            continue
        for step in sorted(links[start]):
            if (start, step) in walked:
                continue
            chain = [start, step]
            while len(links[chain[-1]]) == 2 and chain[-1] != start:
                a, b = links[chain[-1]]
                chain.append(b if a == chain[-2] else a)
            walked.add((chain[-1], chain[-2]))
            inner.update(chain[1:-1])
            chains.append(chain)
    return chains


def prune(links: Links, points: Array, least: Array) -> list[Chain]:
    """Take from `links` the spurs shorter than `least` at their junction, and return the chains left.

    A junction always keeps its two longest arms, so a forked tip is not cut back and no piece is lost.
    """
    while True:
        chains, spurs = trace(links), defaultdict(list)
        for chain in chains:
            chain = chain if len(links[chain[0]]) > 2 else chain[::-1]
            if len(links[chain[0]]) > 2 and len(links[chain[-1]]) == 1:
                length = distance_along(points[chain])[-1]
                if length < least[chain[0]]:
                    spurs[chain[0]].append((length, chain))
        if not spurs:
            return chains
        for junction, arms in spurs.items():
            for _, chain in sorted(arms)[: len(links[junction]) - 2]:
                links[junction].remove(chain[1])
                for row in chain[1:]:
                    del links[row]
