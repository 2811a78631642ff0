"""Patches of simulated CT, each scanned anew from a cached anatomy."""

import numpy as np

from napari_vesselseg.scan import Array
from napari_vesselseg.simulate.ct import Anatomy, Protocol, expose, make_anatomy
from napari_vesselseg.simulate.ct.tissues import Tissue
from vesselseg_training.data.cache import Cache
from vesselseg_training.patches.patch import Patch
from vesselseg_training.patches.volumes import Volumes, as_patch, posed_grid

_HEART_MM = 160  # the field of view of a scan that is resized


def cache_heart(cache: Cache, key: str, seed: int) -> None:
    cache.write(key, vars(make_anatomy(seed)))


class Hearts(Volumes):
    def cut(self, index: int, side: int | None, random: np.random.Generator) -> Patch:
        anatomy = Anatomy(*(self.cache.read(self.items[index].key, part) for part in ("tissues", "tubes")))
        step = _HEART_MM / self.spec.resize_to if self.spec.resize_to else self.spec.spacing_mm
        centre = _centre(anatomy, side * step, random) if side else np.array([-12, 8, 18])
        grid = posed_grid(centre, side or self.spec.resize_to or 0, step, self.augment, random)
        hu, mask = expose(anatomy, grid, Protocol.drawn(random), random)
        if random.random() < self.augment.overlays:
            _end_the_scan(hu, mask, random)
        return as_patch(hu, mask, self.spec)


def _centre(anatomy: Anatomy, width_mm: float, random: np.random.Generator) -> Array:
    coronary, aorta = (anatomy.rows_of(tissue)[:, :3] for tissue in (Tissue.CORONARY, Tissue.AORTA))
    places = (
        coronary[random.integers(len(coronary))],
        aorta[random.integers(len(aorta))],
        np.array([12, 15, 0]),  # the root, among the blood pools that resemble it
        random.uniform((-110, -60, -70), (80, 95, 85)),
    )
    centre: Array = places[random.choice(4, p=[0.33, 0.22, 0.27, 0.18])] + random.normal(0, width_mm / 5, 3)
    return centre


def _end_the_scan(hu: Array, mask: Array, random: np.random.Generator) -> None:
    """In place: the edge of the scanned range, which inference repeats, or of the round field of view."""
    side = len(hu)
    if random.random() < 0.6:
        axis, cut, way = random.choice([0, 0, 1, 2]), random.integers(1, side // 3), random.choice([-1, 1])
        for volume in (hu, mask):
            layers = np.moveaxis(volume, axis, 0)[::way]
            layers[:cut] = layers[cut]
    else:
        angle, radius = random.uniform(0, 2 * np.pi), random.uniform(1, 1.6) * side
        rows, columns = np.indices((side, side)) - side / 2
        offset = radius - random.uniform(0.15, 0.5) * side
        outside = np.hypot(rows - offset * np.cos(angle), columns - offset * np.sin(angle)) > radius
        hu[:, outside], mask[:, outside] = -1024 * (hu.min() < 0), 0
