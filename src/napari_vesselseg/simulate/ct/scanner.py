"""Scanning an anatomy."""

from collections.abc import Iterable

import numpy as np
from scipy import ndimage

from napari_vesselseg.scan import Array, Geometry
from napari_vesselseg.scan.grids import inner_box, resample
from napari_vesselseg.scan.labels import AORTA, CORONARY
from napari_vesselseg.simulate.ct.anatomy import Anatomy
from napari_vesselseg.simulate.ct.canvas import GRID
from napari_vesselseg.simulate.ct.protocol import Protocol
from napari_vesselseg.simulate.ct.tissues import Tissue
from napari_vesselseg.simulate.shapes import clouds, unit

_SOFT = (Tissue.LUNG, Tissue.FAT, Tissue.MUSCLE, Tissue.LIVER, Tissue.CARTILAGE)
_AORTA = (Tissue.AORTA, Tissue.FALSE_LUMEN)
_OUTSIDE_AORTA = tuple(tissue for tissue in Tissue if tissue not in _AORTA)
_DRAWN_OVER: dict[Tissue, Iterable[Tissue]] = {  # in the order of drawing
    Tissue.PULMONARY_ARTERY: _SOFT,
    Tissue.LEFT_ATRIUM: _SOFT,
    Tissue.CORTEX: _SOFT,
    Tissue.ARTERY: _SOFT,
    Tissue.FAT: [tissue for tissue in _OUTSIDE_AORTA if tissue != Tissue.MYOCARDIUM],
    Tissue.VEIN: (*_SOFT, Tissue.MYOCARDIUM),
    Tissue.PLAQUE: _OUTSIDE_AORTA,
    Tissue.CALCIUM: Tissue,
    Tissue.CORONARY: _OUTSIDE_AORTA,
    Tissue.METAL: Tissue,
}
_AT_ONCE = 1_000_000


def expose(
    anatomy: Anatomy, grid: Geometry, protocol: Protocol, random: np.random.Generator
) -> tuple[Array, Array]:
    """The Hounsfield units and the mask on `grid`, which may be oblique. Its first axis counts slices."""
    means, textures = protocol.values(random)
    box = inner_box(grid, GRID)
    part, source = np.array(anatomy.tissues[box]), GRID.crop(box)
    tissues = resample(part, source, grid, nearest=True, outside=None)
    hu = resample(means[part], source, grid, outside=None)
    cells = grid.shape[0] * grid.spacing[0] / random.uniform(3, 14)
    texture = clouds(random, grid.shape, round(cells) + 2)
    hu += textures[tissues] * texture
    mask = _is_one_of(_AORTA)[tissues] * np.uint8(AORTA)

    for tissue, over in _DRAWN_OVER.items():
        rows = anatomy.rows_of(tissue)
        where, fill = _covered(rows, grid, _is_one_of(over), tissues)
        if tissue == Tissue.CORONARY:
            mask.put(where[fill > 0.45], CORONARY)
            if protocol.motion_mm:
                ghost = _covered(
                    _moved(rows, grid, protocol.motion_mm, random), grid, _is_one_of(over), tissues
                )
                where, places = np.unique(np.concatenate([where, ghost[0]]), return_inverse=True)
                fill = np.bincount(places, np.concatenate([0.65 * fill, 0.35 * ghost[1]]))
        old = hu.take(where)
        hu.put(where, old + fill * (means[tissue] + textures[tissue] * texture.take(where) - old))

    if protocol.slab_steps:
        _step_slabs(hu, mask, grid, random)
    blur = np.array(
        [np.hypot(protocol.blur_mm, 0.35 * protocol.slice_mm), protocol.blur_mm, protocol.blur_mm]
    )
    hu = ndimage.gaussian_filter(hu, blur / grid.spacing, truncate=2.5)
    grain = clouds(
        random,
        grid.shape,
        round(grid.shape[0] * min(grid.spacing[0] / (blur[1] * random.uniform(1.2, 2.5)), 1)),
    )
    hu += grain * (protocol.noise_hu / grain[::4, ::4].std())
    return hu.clip(0 if protocol.floored else -1024, 3071).round().astype(np.int16), mask


def _is_one_of(tissues: Iterable[Tissue]) -> Array:
    return np.isin(np.arange(len(Tissue)), list(tissues))


def _covered(rows: Array, grid: Geometry, allowed: Array, tissues: Array) -> tuple[Array, Array]:
    """The flat indices of the voxels that a tube touches, and the share of each that it fills."""
    spacing, shape = grid.spacing.astype(np.float32), np.array(grid.shape)
    centres, edge = grid.to_index(rows[:, 2::-1]).astype(np.float32), float(spacing.mean())
    reaches = np.ceil(rows[:, 3] / edge * 2) * edge / 2 + edge / 2
    is_near = ((centres > -reaches[:, None] / spacing) & (centres < shape + reaches[:, None] / spacing)).all(
        1
    )
    fill = np.zeros(shape.prod(), np.float32)
    for reach in np.unique(reaches[is_near]):
        chosen = np.flatnonzero(is_near & (reaches == reach))
        spans = np.round(reach / spacing).astype(int)
        for batch in np.array_split(chosen, len(chosen) * np.prod(2 * spans + 1) // _AT_ONCE + 1):
            squares, flat = np.zeros((len(batch), 1), np.float32), np.zeros((len(batch), 1), np.int64)
            for centre, span, step, side in zip(centres[batch].T, spans, spacing, shape, strict=True):
                at = (centre.round()[:, None] + np.arange(-span, span + 1, dtype=np.float32)).clip(
                    0, side - 1
                )
                squares = (squares[:, :, None] + (((at - centre[:, None]) * step) ** 2)[:, None]).reshape(
                    len(batch), -1
                )
                flat = (flat[:, :, None] * side + at.astype(np.int64)[:, None]).reshape(len(batch), -1)
            radii = rows[batch, 3:]
            shares = np.minimum(
                0.5 + (radii - np.sqrt(squares)) / edge, np.minimum((2 * radii / edge) ** 2, 1)
            )
            np.maximum.at(fill, flat[shares > 0], shares[shares > 0].astype(np.float32))
    where = np.flatnonzero(fill > 0)
    where = where[allowed[tissues.take(where)]]
    return where, fill[where]


def _moved(rows: Array, grid: Geometry, motion_mm: float, random: np.random.Generator) -> Array:
    """The arteries as they lay at another moment, around a point in view."""
    centre = grid.to_world(random.uniform(0.2, 0.8, 3) * grid.shape)[::-1]
    share = np.exp(-((rows[:, :3] - centre) ** 2).sum(1, keepdims=True) / 35**2)
    moved: Array = rows + share * np.append(unit(random.normal(size=3) * (0.3, 1, 1)) * motion_mm, 0)
    return moved


def _step_slabs(hu: Array, mask: Array, grid: Geometry, random: np.random.Generator) -> None:
    thickness = max(round(random.uniform(25, 60) / grid.spacing[0]), 1)
    for start in range(random.integers(thickness), len(hu), thickness):
        slab, shift = (
            slice(start, start + thickness),
            (0, *np.round(random.normal(0, 0.5, 2) / grid.spacing[1:])),
        )
        hu[slab] += hu[slab].clip(0) * random.uniform(-0.15, 0.12)
        for volume in (hu, mask):
            margins = [(max(int(step), 0), max(-int(step), 0)) for step in shift]
            kept = tuple(
                slice(after, after + side)
                for (_, after), side in zip(margins, volume[slab].shape, strict=True)
            )
            volume[slab] = np.pad(volume[slab], margins, "edge")[kept]
