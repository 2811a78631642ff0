"""Thinning a mask to lines one voxel wide, with its topology kept.

scikit-image's 3D thinning erases some bars of even width, and sweeps the whole volume in every pass.
This is the same scheme (peel simple points from six sides in turn, keeping line ends), run on the
mask's voxels alone. Voxels are removed by parity class, so that no two neighbours go at once, and a
piece can never vanish.
"""

from collections.abc import Callable

import numpy as np
from skimage.morphology import skeletonize

from napari_vesselseg.analysis.voxels import Voxels, neighbour_offsets
from napari_vesselseg.scan import Array

# A voxel's 3 x 3 x 3 neighbourhood is held in the low 27 bits of an integer.
_OFFSETS = neighbour_offsets(3)
_WEIGHTS = (1 << np.arange(27)).astype(np.uint32)
_STEPS = np.abs(_OFFSETS).sum(1)
_AROUND, _BY_FACE, _BY_FACE_OR_EDGE = (
    _WEIGHTS[chosen].sum(dtype=np.uint32) for chosen in (_STEPS > 0, _STEPS == 1, (_STEPS > 0) & (_STEPS < 3))
)
_SHIFTS = [
    (
        np.uint32(3 ** (2 - axis)),
        *(_WEIGHTS[_OFFSETS[:, axis] != end].sum(dtype=np.uint32) for end in (1, -1)),
    )
    for axis in range(3)
]


def thin(voxels: Voxels) -> Voxels:
    if not len(voxels):
        return voxels
    local = voxels.indices - voxels.indices.min(0) + 1
    box = np.zeros(local.max(0) + 2, bool)
    box[tuple(local.T)] = True
    if box.ndim == 3:
        _peel(box, local)
        return voxels[box[tuple(local.T)]]
    return voxels[skeletonize(box)[tuple(local.T)]]


def _peel(box: Array, indices: Array) -> None:
    filled, strides = box.reshape(-1), np.array(box.strides)
    around, sides = _OFFSETS @ strides, np.outer(strides[[1, 2, 0]], (-1, 1)).ravel()

    def neighbourhoods(keys: Array) -> Array:
        bits = np.packbits(filled[keys[:, None] + around], 1, bitorder="little")
        codes: Array = bits.view("<u4")[:, 0] & _AROUND
        return codes

    keys, parities = indices @ strides, (indices % 2) @ (4, 2, 1)
    while True:
        count = len(keys)
        for side in sides:
            exposed = np.flatnonzero(~filled[keys + side])
            codes = neighbourhoods(keys[exposed])
            loose = exposed[(np.bitwise_count(codes) > 1) & _is_simple(codes)]
            for parity in np.unique(parities[loose]):
                group = keys[loose[parities[loose] == parity]]
                filled[group[_is_simple(neighbourhoods(group))]] = False
            left = filled[keys]
            keys, parities = keys[left], parities[left]
        if len(keys) == count:
            return


def _is_simple(codes: Array) -> Array:
    """Whether a voxel touches one piece of mask and one of background, so that it can go unnoticed."""
    empty = ~codes & _BY_FACE_OR_EDGE
    open_faces = empty & _BY_FACE
    one_piece = _flood(codes, codes, _grow_by_corners) == codes
    one_background = _flood(open_faces, empty, _grow_by_faces) & _BY_FACE == open_faces
    simple: Array = (codes != 0) & (open_faces != 0) & one_piece & one_background
    return simple


def _flood(seeds: Array, within: Array, grow: Callable[[Array], Array]) -> Array:
    """What the lowest bit of `seeds` reaches."""
    reached: Array = seeds & -seeds
    while ((grown := grow(reached) & within) != reached).any():
        reached = grown
    return reached


def _grow_by_corners(bits: Array) -> Array:
    for shift, may_rise, may_fall in _SHIFTS:
        bits = bits | (bits & may_rise) << shift | (bits & may_fall) >> shift
    return bits


def _grow_by_faces(bits: Array) -> Array:
    grown = bits
    for shift, may_rise, may_fall in _SHIFTS:
        grown = grown | (bits & may_rise) << shift | (bits & may_fall) >> shift
    return grown
