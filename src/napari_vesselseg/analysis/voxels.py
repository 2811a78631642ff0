"""A mask as the list of its voxels, so that cost follows the vessels and not the volume."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from napari_vesselseg.scan import Array


def neighbour_offsets(ndim: int) -> Array:
    """All 3^ndim steps in C order; the middle one is no step."""
    return np.array(list(product((-1, 0, 1), repeat=ndim)))


def nearest(points: Array, queries: Array) -> tuple[Array, Array]:
    """The distance from each query to the closest point, and that point's row."""
    if not len(points):
        return np.full(len(queries), np.inf), np.zeros(len(queries), int)
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    distances, rows = tree.query(queries, workers=-1 if len(queries) > 20_000 else 1)
    return distances, rows


def deepest(centres: Array, radii: Array, queries: Array) -> Array:
    """The row of the ball that holds each query most deeply. One more coordinate makes that the nearest."""
    squares = radii**2
    lifted = np.column_stack([centres, np.sqrt(squares.max() - squares)])
    return nearest(lifted, np.pad(queries, ((0, 0), (0, 1))))[1]


def components(count: int, pairs: Array) -> Array:
    """A number for each of `count` items, the same for those that `pairs` join."""
    links = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), (count, count))
    labels: Array = connected_components(links, directed=False)[1]
    return labels


@dataclass(frozen=True, eq=False)
class Voxels:
    """Pixels or voxels, in C order."""

    indices: Array
    shape: tuple[int, ...]
    spacing: Array

    @classmethod
    def of(cls, array: Array, spacing: Array) -> Self:
        flat = np.flatnonzero(array if array.dtype == bool else array != 0)
        return cls(np.column_stack(np.unravel_index(flat, array.shape)), array.shape, spacing)

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, chosen: Array) -> Voxels:
        return Voxels(self.indices[chosen], self.shape, self.spacing)

    @property
    def at(self) -> tuple[Array, ...]:
        """For indexing an array."""
        return tuple(self.indices.T)

    @cached_property
    def points(self) -> Array:
        """In the grid's unit."""
        points: Array = self.indices * self.spacing
        return points

    @cached_property
    def _strides(self) -> Array:
        """Of the array with a border of one, so that no step wraps round."""
        return np.cumprod([1, *(side + 2 for side in self.shape[:0:-1])])[::-1]

    @cached_property
    def _keys(self) -> Array:
        keys: Array = self.indices @ self._strides
        return keys

    def _rows(self, keys: Array) -> Array:
        if not len(self):
            return np.full(len(keys), -1)
        rows = np.minimum(np.searchsorted(self._keys, keys), len(self) - 1)
        return np.where(self._keys[rows] == keys, rows, -1)

    def rows_of(self, indices: Array) -> Array:
        """The row of each index, or -1."""
        return self._rows(indices @ self._strides)

    def holds(self, other: Voxels) -> Array:
        """Which of the other's voxels are among these."""
        return self._rows(other._keys) >= 0

    def neighbours(self, offset: Array) -> Array:
        """The row of each voxel's neighbour at `offset`, or -1."""
        return self._rows(self._keys + offset @ self._strides)

    @cached_property
    def faces(self) -> tuple[Array, Array]:
        """The faces that border on background: each one's voxel (a row) and its outward step."""
        steps = np.vstack([np.eye(len(self.shape), dtype=int), -np.eye(len(self.shape), dtype=int)])
        rows = [np.flatnonzero(self.neighbours(step) < 0) for step in steps]
        return np.concatenate(rows), steps.repeat([len(part) for part in rows], 0)

    @cached_property
    def wall(self) -> Array:
        """The middles of those faces, in the grid's unit: the boundary, to a fraction of a voxel."""
        rows, steps = self.faces
        points: Array = (self.indices[rows] + steps / 2) * self.spacing
        return points

    @cached_property
    def surface(self) -> Voxels:
        """The voxels that have such a face."""
        return self[np.bincount(self.faces[0], minlength=len(self)) > 0]

    def touching_pairs(self) -> Array:
        """The rows of voxels that share a face, an edge or a corner, each pair once."""
        offsets = neighbour_offsets(len(self.shape))
        others = np.array([self.neighbours(offset) for offset in offsets[len(offsets) // 2 + 1 :]])
        return np.column_stack([np.nonzero(others >= 0)[1], others[others >= 0]])

    @cached_property
    def pieces(self) -> Array:
        """The number of the connected piece that each voxel belongs to."""
        return components(len(self), self.touching_pairs())
