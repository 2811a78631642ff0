"""How a scan was taken: its contrast, its sharpness and its faults."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from napari_vesselseg.scan import Array
from napari_vesselseg.simulate.ct.tissues import Tissue


@dataclass(frozen=True)
class Protocol:
    """The defaults are a good coronary CT."""

    blood_hu: float = 430
    right_heart_hu: float = 150
    variety: float = 0
    """From 0 to 1: how far each tissue strays from its usual value, and how uneven it is."""
    blur_mm: float = 0.4
    slice_mm: float = 0.6
    noise_hu: float = 22
    motion_mm: float = 0
    """How far a stretch of the arteries moves while it is scanned."""
    slab_steps: bool = False
    """Whether slabs from different heartbeats differ in brightness and position."""
    floored: bool = False
    """Whether all under 0 HU reads 0, as in some exports."""

    @classmethod
    def drawn(cls, random: np.random.Generator) -> Self:
        between = random.uniform
        blood = between(240, 650)
        right = random.choice(
            [between(70, 220), between(0.4, 1) * blood, between(1, 1.4) * blood], p=[0.5, 0.3, 0.2]
        )
        is_coarse = random.random() < 0.15
        return cls(
            blood,
            right,
            variety=1,
            blur_mm=between(0.6, 1) if is_coarse else between(0.25, 0.6),
            slice_mm=between(1, 1.5) if is_coarse else between(0.4, 1.1),
            noise_hu=between(5, 25) if is_coarse else between(10, 60),
            motion_mm=between(1, 3.5) * (random.random() < 0.25),
            slab_steps=random.random() < 0.35,
            floored=random.random() < (0.2 if is_coarse else 0.5),
        )

    def values(self, random: np.random.Generator) -> tuple[Array, Array]:
        """Each tissue's mean in HU, and the height of its texture."""
        blood, right = self.blood_hu, self.right_heart_hu
        ranges = {  # the least and the most of the mean, and the most of the texture
            Tissue.LUNG: (-900, -720, 60),
            Tissue.FAT: (-125, -45, 30),
            Tissue.MUSCLE: (20, 80, 30),
            Tissue.LIVER: (40, 130, 20),
            Tissue.CORTEX: (400, 1100, 300),
            Tissue.MARROW: (70, 300, 120),
            Tissue.CARTILAGE: (60, 150, 40),
            Tissue.MYOCARDIUM: (55, 150, 30),
            Tissue.LEFT_VENTRICLE: (0.85 * blood, 1.1 * blood, 40),
            Tissue.LEFT_ATRIUM: (0.75 * blood, 1.15 * blood, 30),
            Tissue.RIGHT_ATRIUM: (0.8 * right, 1.2 * right, 0.4 * right),
            Tissue.RIGHT_VENTRICLE: (0.9 * right, 1.1 * right, 0.2 * right),
            Tissue.PULMONARY_ARTERY: (0.95 * right, max(1.2 * right, 0.6 * blood), 25),
            Tissue.VENA_CAVA: (0.6 * right, 3.2 * right, 1.2 * right),
            Tissue.VALVE: (0.25 * blood, 0.85 * blood, 60),
            Tissue.AORTA: (blood, blood, 30),
            Tissue.FALSE_LUMEN: (20, 0.45 * blood, 40),
            Tissue.ARTERY: (0.75 * blood, 1.05 * blood, 30),
            Tissue.VEIN: (60, 0.5 * blood, 25),
            Tissue.PLAQUE: (20, 120, 20),
            Tissue.CORONARY: (0.8 * blood, 1.1 * blood, 0.15 * blood),
            Tissue.CALCIUM: (700, 1500, 200),
            Tissue.METAL: (1200, 3000, 200),
        }
        least, most, texture = np.array([ranges[tissue] for tissue in Tissue], np.float32).T
        means = (least + most) / 2 + self.variety * (most - least) * (
            random.random(len(Tissue), np.float32) - 0.5
        )
        return means, texture * (0.15 + 0.85 * self.variety * random.random(len(Tissue), np.float32))
