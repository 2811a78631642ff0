from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from support.phantoms import ANISOTROPIC, FLAT, Faulty, drawn, mask_of, tube

from napari_vesselseg.analysis.boundary import Error
from napari_vesselseg.analysis.inspection import inspect
from napari_vesselseg.analysis.meshes import missed_mesh, vessel_mesh
from napari_vesselseg.analysis.uncertainty import above, doubt
from napari_vesselseg.analysis.vessels import Vessels

GRIDS = pytest.mark.parametrize("grid", [FLAT, ANISOTROPIC], ids=["frame", "ct"])


def test_edges_are_signed_and_in_millimetres():
    thin, thick = (mask_of(ANISOTROPIC, tube(radius, (10, 12, 10), (45, 45, 50))) for radius in (1.5, 3))
    wide, narrow = inspect(thick, reference=thin), inspect(thin, reference=thick)
    assert wide.errors.signed().max() == pytest.approx(1.5, abs=0.4)
    assert np.array_equal(wide.errors.signed(), -narrow.errors.signed())
    assert set(np.unique(wide.errors.classes())) == {0, Error.WIDE, Error.VERY_WIDE}
    assert set(np.unique(narrow.errors.classes())) == {0, Error.NARROW, Error.VERY_NARROW}
    assert {place.trouble for place in narrow.places} == {"too narrow"}


@GRIDS
def test_whole_branches_are_classes_of_their_own_and_are_listed(grid):
    phantom = Faulty(grid)
    found = inspect(phantom.mask, reference=phantom.truth)
    classes, gap = found.errors.classes(), tuple(phantom.join.sum(0) // 2)
    assert (classes[tuple(phantom.remove)], classes[tuple(phantom.add[1])], classes[gap]) == (
        Error.INVENTED,
        Error.MISSED,
        Error.MISSED,
    )
    assert np.array_equal(classes > 0, phantom.mask.mask != phantom.truth.mask)
    assert sorted(place.trouble for place in found.places) == ["break", "invented branch", "missed branch"]
    for place in found.places:
        assert classes[place.position] == (
            Error.INVENTED if place.trouble == "invented branch" else Error.MISSED
        )


@GRIDS
def test_a_perfect_mask_has_nothing_to_check_and_an_empty_one_misses_all(grid):
    truth = Faulty(grid).truth
    assert inspect(truth, reference=truth).places == inspect(truth).places == []
    empty = replace(truth, mask=0 * truth.mask, probability=np.zeros(grid.shape, np.float16))
    assert (inspect(empty, reference=truth).errors.classes()[truth.mask > 0] == Error.MISSED).all()
    assert inspect(empty).places == []


@GRIDS
def test_without_a_reference_a_break_is_found_from_shape_alone(grid):
    phantom = Faulty(grid)
    (place,) = (place for place in inspect(phantom.mask).places if place.trouble == "break")
    assert place.position == pytest.approx(phantom.join.mean(0), abs=4)
    assert str(place).startswith("Possible break")
    assert place.size == pytest.approx(25 if grid is FLAT else 5.75, rel=0.2)


def test_probabilities_point_to_faint_doubtful_and_loose_stretches_until_they_are_edited():
    trunk, faint = tube(4, (100, 10), (100, 230)), tube(3, (100, 60), (160, 60))
    doubtful, loose = tube(3, (100, 180), (40, 180)), tube(3, (180, 150), (180, 185))
    chances = zip((0.999, 0.35, 0.55, 0.6), (trunk, faint, doubtful, loose), strict=True)
    probability = np.max([chance * drawn(FLAT, part) for chance, part in chances], 0).astype(np.float16)
    mask = replace(mask_of(FLAT, trunk, doubtful, loose), probability=probability)
    found = inspect(mask)
    where = {place.trouble: place.position for place in found.places}
    for trouble, part in (("missed branch", faint), ("doubtful stretch", doubtful), ("loose piece", loose)):
        assert drawn(FLAT, part)[where[trouble]]
    assert len(found.uncertain[0]) == (drawn(FLAT, faint, doubtful, loose) & ~drawn(FLAT, trunk)).sum()
    settled = inspect(mask, settled=ndimage.binary_dilation(probability > 0))
    assert (settled.places, len(settled.uncertain[0])) == ([], 0)


def test_a_half_seen_chamber_is_not_a_missed_branch():
    mask = mask_of(ANISOTROPIC, tube(1.5, (8, 8, 5), (8, 8, 55)))
    chamber = drawn(ANISOTROPIC, tube(11, (35, 38, 18), (35, 38, 42)))
    assert (
        inspect(replace(mask, probability=((mask.mask > 0) + 0.4 * chamber).astype(np.float16))).places == []
    )


def test_edges_are_listed_at_the_far_end_of_a_long_scan_of_thick_slices():
    grid = replace(ANISOTROPIC, shape=(200, 60, 60), spacing_mm=(5, 0.5, 0.5))
    thin, thick = (mask_of(grid, tube(radius, (900, 15, 15), (980, 15, 15))) for radius in (3, 8))
    assert "too wide" in {place.trouble for place in inspect(thick, reference=thin).places}


def test_comparing_bits_is_comparing_values():
    values = np.linspace(0, 1, 999).astype(np.float16)
    assert all(
        np.array_equal(above(values, level), values > np.float16(level)) for level in (0, 0.02, 0.5, 1)
    )
    assert doubt(np.array([0, 0.5, 1, 1, 1], np.float16)) == 0.25


def test_a_spheres_mesh_is_closed_faces_outwards_and_has_its_volume_and_area():
    mesh = vessel_mesh(Vessels.of(mask_of(ANISOTROPIC, tube(10, (28, 30, 30), (28, 30, 30)))))
    a, b, c = np.moveaxis((mesh.vertices * ANISOTROPIC.spacing)[mesh.triangles], 1, 0)
    assert np.einsum("ij,ij", a, np.cross(b, c)) / 6 == pytest.approx(4 / 3 * np.pi * 1000, rel=0.02)
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(
        4 * np.pi * 100, rel=0.08
    )
    edges = set(zip(mesh.triangles.ravel(), np.roll(mesh.triangles, 1, 1).ravel(), strict=True))
    assert edges == {edge[::-1] for edge in edges}


def test_meshes_carry_classes_or_errors():
    phantom = Faulty(ANISOTROPIC)
    found = inspect(phantom.mask, reference=phantom.truth)
    assert set(vessel_mesh(found.vessels).values) == {1, 2}
    coloured = vessel_mesh(found.vessels, found.errors)
    assert (
        coloured.values[np.linalg.norm(coloured.vertices - phantom.remove, axis=1).argmin()] == Error.INVENTED
    )
    assert np.linalg.norm(missed_mesh(found.errors).vertices - phantom.add[1], axis=1).min() < 4
