from itertools import permutations, product

import numpy as np

from napari_vesselseg.scan import Geometry

AXIS_ORDERS = list(product(permutations(range(3)), product((1, -1), repeat=3)))


def stored_as(array, geometry, order, signs):
    """The same volume in patient space, kept in another axis order."""
    first = np.zeros(3)
    for axis, sign in zip(order, signs, strict=True):
        first[axis] = 0 if sign > 0 else array.shape[axis] - 1
    moved = array.transpose(order)[tuple(slice(None, None, sign) for sign in signs)]
    axes = np.array(geometry.axes)[list(order)] * np.array(signs)[:, None]
    spacing = geometry.spacing[list(order)]
    return np.ascontiguousarray(moved), Geometry.placed(
        moved.shape, spacing, geometry.to_world(first), axes, "test"
    )


def dice(a, b):
    a, b = np.asarray(a) > 0, np.asarray(b) > 0
    return 2 * (a & b).sum() / (a.sum() + b.sum())
