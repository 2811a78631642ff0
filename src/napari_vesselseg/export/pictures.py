"""The pictures of a case that leave with a report or a data set."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from napari_vesselseg.analysis.measuring.measurement import Measurement
from napari_vesselseg.analysis.measuring.reformat import outlined
from napari_vesselseg.export.dataset import frames_for_training
from napari_vesselseg.export.subject import Exported
from napari_vesselseg.scan import Array, Scan
from napari_vesselseg.scan.grids import bounding_box
from napari_vesselseg.scan.windows import fitting_window

Previews = dict[int, list[Image.Image]]
"""By case number."""

THUMBNAIL_PX = 400
_SIDE = 560


def overviews(case: Exported, frame: int) -> dict[str, Image.Image]:
    """By caption, with the findings numbered."""
    measurement, mask = case.measurements[frame], case.document.segmentation.frame(frame).mask
    if case.scan.kind != "volume":
        return {"The mask's outline": _frame(case.scan.frame(frame), mask, measurement)}
    is_placed = case.scan.geometry.origin_mm is not None
    captions = (
        ("From the front, head up", "From the feet, front up") if is_placed else ("One view", "Another")
    )
    return {
        caption: _projection(case, mask, measurement, axis)
        for caption, axis in zip(captions, (1, 0), strict=True)
    }


def thumbnails(case: Exported, *, report: bool, data_set: bool) -> list[Image.Image]:
    """Whatever of the scan's own pixels would leave. A report shows a CT's only around its vessels."""
    scan, pictures = case.scan, []
    if report and scan.kind != "volume":
        pictures += [picture for frame in case.frames for picture in overviews(case, frame).values()]
    if data_set and (frames := frames_for_training(case)):
        planes = scan.pixels if scan.kind == "volume" else np.array([scan.frame(n).pixels for n in frames])
        # Text is the brightest or the darkest thing in a picture, so the extremes of a stack show all of it.
        extremes = [planes[0]] if len(planes) == 1 else [planes.max(0), planes.min(0)]
        pictures += [Image.fromarray(_grey(one, (float(one.min()), float(one.max())))) for one in extremes]
    for picture in pictures:
        picture.thumbnail((THUMBNAIL_PX, THUMBNAIL_PX))
    return pictures


def _grey(pixels: Array, window: tuple[float, float]) -> Array:
    return np.interp(pixels, window, (0, 255)).astype(np.uint8)


def _frame(scan: Scan, mask: Array, measurement: Measurement) -> Image.Image:
    """Cut to the vessels, which leaves out most text in the corners."""
    box = bounding_box(mask, max(mask.shape) // 30) or tuple(
        slice(side // 4, 3 * side // 4) for side in mask.shape
    )
    grey, inside = _grey(scan.pixels[box], fitting_window(scan)), mask[box] > 0
    corner, spacing = [side.start for side in box], scan.geometry.spacing
    size = _fitted(spacing * grey.shape)
    grey, inside = (np.array(Image.fromarray(part).resize(size)) for part in (grey, inside * np.uint8(255)))
    spots = (_findings(measurement) / spacing - corner + 0.5) / mask[box].shape
    return _numbered(Image.fromarray(outlined(grey, inside > 127)), spots, measurement)


def _projection(case: Exported, mask: Array, measurement: Measurement, axis: int) -> Image.Image:
    """The mask alone, brighter where it is nearer, with the arteries drawn over the aorta."""
    grid, box = case.scan.geometry, bounding_box(mask, 6) or tuple(slice(0, side) for side in mask.shape)
    order, flips = grid.upright()
    flips = tuple({*flips} ^ {0}) if axis == 1 else flips  # head up
    part = np.flip(mask[box].transpose(order), flips)
    rgb = np.zeros((*np.delete(part.shape, axis), 3))
    for value, name in case.classes.items():
        inside, colour = part == value, (150, 110, 40) if name == "aorta" else (0, 255, 200)
        seen = inside.any(axis)
        rgb[seen] = np.outer(1 - 0.65 * inside.argmax(axis)[seen] / part.shape[axis], colour)
    spots = ((_findings(measurement) / grid.spacing - [side.start for side in box] + 0.5) / mask[box].shape)[
        :, order
    ]
    spots[:, flips] = 1 - spots[:, flips]
    size = _fitted(np.delete(part.shape * grid.spacing[list(order)], axis), 0.75 * _SIDE)
    return _numbered(
        Image.fromarray(rgb.astype(np.uint8)).resize(size), np.delete(spots, axis, 1), measurement
    )


def _fitted(extent: Array, side: float = _SIDE) -> tuple[int, int]:
    height, width = np.ceil(extent * side / extent.max()).astype(int).tolist()
    return width, height


def _findings(measurement: Measurement) -> Array:
    points = [*(lesion.point for lesion in measurement.lesions), *(gap.point for gap in measurement.gaps)]
    return np.reshape(points, (-1, measurement.geometry.ndim))


def gap_label(index: int) -> str:
    return f"G{index + 1}"


def _numbered(picture: Image.Image, spots: Array, measurement: Measurement) -> Image.Image:
    """`spots` are shares of the picture's height and width."""
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(14)
    labels = [
        *map(str, range(1, len(measurement.lesions) + 1)),
        *map(gap_label, range(len(measurement.gaps))),
    ]
    for (x, y), label in zip(spots[:, ::-1] * picture.size, labels, strict=True):
        draw.circle((x, y), 10, outline="#ffd000", width=2)
        at = min(x + 12, picture.width - 24), max(y - 20, 0)
        draw.text(at, label, "#ffd000", font, stroke_width=2, stroke_fill="black")
    return picture
