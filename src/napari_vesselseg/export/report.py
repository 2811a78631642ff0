"""The report: one HTML file, with its pictures inside it and no script."""

import base64
from datetime import date
from importlib.metadata import version
from io import BytesIO
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from napari_vesselseg.analysis.measuring import wording
from napari_vesselseg.analysis.measuring.lesions import LEAST_PERCENT, Lesion
from napari_vesselseg.analysis.measuring.measurement import Measurement
from napari_vesselseg.analysis.measuring.profile import Profile, profile_of
from napari_vesselseg.analysis.measuring.reformat import Reformat, picture
from napari_vesselseg.atomic import replacing
from napari_vesselseg.export.destination import Destination
from napari_vesselseg.export.pictures import gap_label, overviews
from napari_vesselseg.export.subject import Exported
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.windows import fitting_window

_FILE = "report.html"
_PLOTS = 4  # the vessels with the tightest narrowings
_WIDTH, _HEIGHT = 600, 110


class Report:
    def __init__(self, to: Destination, without_pictures: frozenset[int]) -> None:
        """`without_pictures` holds case numbers."""
        self._to, self._without_pictures = to, without_pictures
        self._sections: list[dict[str, Any]] = []
        to.check(_FILE)

    def add(self, case: Exported) -> None:
        document, scan, has_pictures = case.document, case.scan, case.number not in self._without_pictures
        for frame, measurement in case.measurements.items():
            what = {
                "frame": "X-ray",
                "cine": f"X-ray, frame {frame + 1} of {len(scan.pixels)}",
                "volume": "CT",
            }
            pictures = overviews(case, frame) if has_pictures else {}
            tightest = {lesion.lumen: lesion for lesion in measurement.lesions[::-1]}
            plotted = [one for one in measurement.lesions if tightest[one.lumen] is one][:_PLOTS]
            self._sections.append(
                {
                    "number": case.number,
                    "what": ", ".join(filter(None, (what[scan.kind], scan.projection))),
                    "found": measurement.as_data(),
                    "approved": document.approves(frame),
                    "caveats": wording.caveats(scan.geometry, document.approves(frame)),
                    "calibration": wording.calibration(scan.geometry),
                    "decision": document.decision,
                    "model": document.basis.model,
                    "edited": document.edited,
                    "note": case.without_identity(document.note),
                    "remarks": scan.notes + document.basis.notes,
                    "pictures": {caption: _embedded(one) for caption, one in pictures.items()},
                    "plots": [_plot(case, measurement, lesion, has_pictures) for lesion in plotted],
                }
            )

    def finish(self) -> None:
        if not self._sections:
            return
        loader = PackageLoader("napari_vesselseg", "export")
        template = Environment(loader=loader, autoescape=True, undefined=StrictUndefined).get_template(_FILE)
        page = template.render(
            sections=self._sections,
            wording=wording,
            gap_label=gap_label,
            least_percent=LEAST_PERCENT,
            made=f"{date.today()} by napari-vesselseg {version('napari-vesselseg')}",
            width=_WIDTH,
            height=_HEIGHT,
        )
        with replacing(self._to.claim(_FILE)) as draft:
            draft.write_text(page, "utf-8")


def _embedded(image: Image.Image) -> str:
    buffer = BytesIO()
    image.save(buffer, "JPEG", quality=88, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()


def _plot(case: Exported, measurement: Measurement, lesion: Lesion, has_pictures: bool) -> dict[str, Any]:
    """A vessel's diameters as SVG paths, and in CT the vessel straightened."""
    profile = profile_of(measurement, lesion.lumen)
    scale = np.array([_WIDTH / profile.along[-1], _HEIGHT / (1.15 * profile.diameters.max())])

    def path(values: Array) -> str:
        points = np.column_stack([profile.along, values])[::2] * scale * (1, -1) + (0, _HEIGHT)
        starts = np.isnan(np.append(np.nan, points[:-1, 1]))
        moves = zip(points.tolist(), starts, strict=True)
        return " ".join(f"{'LM'[int(start)]}{x:.1f},{y:.1f}" for (x, y), start in moves if not np.isnan(y))

    def ticks(axis: int, count: int) -> list[tuple[str, float]]:
        most = (_WIDTH, _HEIGHT)[axis] / scale[axis]
        steps = 10 ** np.floor(np.log10(most / count)) * np.array([1, 2, 5, 10])
        return [(f"{at:g}", at * scale[axis]) for at in np.arange(0, most, steps[steps >= most / count][0])]

    return {
        "branch": measurement.lumens.index(lesion.lumen) + 1,
        "lines": {name: path(values) for name, values in profile.lines.items()},
        "references": [path(profile.references(one)) for one in profile.lesions],
        "lesions": [
            (measurement.lesions.index(one) + 1, profile.along[one.row] * scale[0]) for one in profile.lesions
        ],
        "across": ticks(0, 8),
        "up": ticks(1, 5),
        "straightened": _straightened(case, profile) if has_pictures and case.scan.kind == "volume" else None,
    }


def _straightened(case: Exported, profile: Profile) -> str:
    positions = Reformat.along(profile).straightened(0)
    return _embedded(
        Image.fromarray(picture(case.scan.pixels, case.document.mask, positions, fitting_window(case.scan)))
    )
