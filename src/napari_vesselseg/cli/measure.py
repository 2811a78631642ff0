from pathlib import Path
from typing import Annotated

import typer

from napari_vesselseg.cli.common import AsJson, KindChoice, Labels, SeriesChoice, print_json


def measure(
    mask: Annotated[Path, typer.Argument(help="A mask.")],
    image: Annotated[Path | None, typer.Option(help="Its scan, for the calibration and the review.")] = None,
    as_json: AsJson = False,
    frame: Annotated[int | None, typer.Option(help="Of a cine, from 0; the fullest unless given.")] = None,
    pixel_mm: Annotated[float | None, typer.Option(help="The size of an X-ray pixel at the patient.")] = None,
    labels: Labels = None,
    series: SeriesChoice = None,
    kind: KindChoice = None,
) -> None:
    """List a mask's narrowings and possible occlusions."""
    from napari_vesselseg.analysis.measuring import wording
    from napari_vesselseg.review import measuring

    found = measuring.measure(
        mask, image, frame=frame, pixel_mm=pixel_mm, labels=labels, series=series, kind=kind
    )
    if as_json:
        print_json(found)
        return
    unit, shown = found["unit"], "" if found["frame"] is None else f" in frame {found['frame']}"
    print(f"{len(found['branches'])} vessels{shown}. Lengths in {unit} ({found['calibration']}).")
    print("Narrowings:" if found["lesions"] else f"Narrowings: {wording.NONE_FOUND}.")
    for lesion in found["lesions"]:
        print(f"  {lesion['lesion']}. {wording.lesion_line(lesion, unit)}, at {lesion['position']}")
    for gap in found["gaps"]:
        print(f"{wording.gap_line(gap, unit)}, at {gap['position']}")
    print(*(f"{note}." for note in found["notes"]))
