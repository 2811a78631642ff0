"""ARCADE as it is downloaded: pictures, and a COCO file of polygons that are named by SYNTAX segment."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from napari_vesselseg.errors import VesselsegError, reading
from napari_vesselseg.io.ct_series import group_by
from napari_vesselseg.io.load import load
from napari_vesselseg.scan.labels import SEGMENT_CLASSES, value_of
from vesselseg_training.data.checks import refuse
from vesselseg_training.data.examples import Example, Labelled, content_of

_Polygon = tuple[int, list[float]]


def coco_examples(folder: Path) -> list[Example]:
    """`folder` is a split, or the download, whose training split of segments is then taken."""
    splits = (folder, folder / "train", folder / "syntax" / "train", folder / "arcade" / "syntax" / "train")
    path = next((path for split in splits for path in sorted(split.glob("annotations/*.json"))), None)
    if path is None:
        return []
    images = path.parents[1] / "images"
    with reading(path):
        coco: dict[str, list[dict[str, Any]]] = json.loads(path.read_text("utf-8-sig"))
        values = {
            one["id"]: value_of(f"segment {one['name']}", SEGMENT_CLASSES) for one in coco["categories"]
        }
        notes = group_by(coco["annotations"], lambda note: note["image_id"])
        drawn = {
            images / Path(image["file_name"]).name: (
                (image["height"], image["width"]),
                [
                    (value, [float(number) for number in corners])
                    for note in notes.get(image["id"], [])
                    if (value := values[note["category_id"]])
                    for corners in note["segmentation"]
                    if len(corners) >= 6
                ],
            )
            for image in coco["images"]
        }
    remedy = f"mend {path.name}, or remove the case"
    refuse(
        [VesselsegError(file, "its scan is missing", remedy) for file in drawn if not file.is_file()]
        + [
            VesselsegError(file, "the label is empty", remedy)
            for file, (_, found) in drawn.items()
            if not found
        ]
        + [
            VesselsegError(file, "its label is missing", remedy)
            for file in images.glob("*.png")
            if file not in drawn
        ]
    )
    return [Example(file.stem, partial(_read, file, *label)) for file, label in drawn.items()]


def _read(path: Path, shape: tuple[int, int], polygons: list[_Polygon]) -> list[Labelled]:
    scan = load(path)
    if scan.shape != shape:
        raise VesselsegError(path, "its label was drawn on a picture of another size", "use the original")
    mask = Image.new("L", shape[::-1])
    for value, corners in polygons:
        ImageDraw.Draw(mask).polygon(corners, value)
    return [Labelled(scan, np.array(mask), ("major", "segments"), content_of(scan.pixels))]
