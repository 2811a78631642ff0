"""Which cases belong to one patient, and which patients are held out."""

import csv
import hashlib
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from napari_vesselseg.errors import VesselsegError, reading
from napari_vesselseg.io.cases import Case
from napari_vesselseg.io.dicom import read_header
from napari_vesselseg.io.formats import format_of, stem_of
from vesselseg_training.data.examples import Example

# Fixed, so that a patient is on the same side on every machine. The salted hash is never stored.
_SALT = "napari-vesselseg split 1"
_PLACEHOLDER = re.compile(r"(anon\w*|unknown|none|null|removed|patient|id|n/?a|[\W0x_]*)", re.I)
_REMEDY = "give it the two columns case and patient"


def patient_of(case: Case) -> str | None:
    """The DICOM patient ID, unless an anonymiser left a placeholder. It is for `is_held_out` alone."""
    path = min(case.files)
    with suppress(VesselsegError):  # reported when the case is read
        if not case.problem and format_of(path) == "dicom":
            patient = str(read_header(path).get("PatientID") or "").strip()
            return None if _PLACEHOLDER.fullmatch(patient) else patient
    return None


def is_held_out(patient: str | None, content: str, share: float) -> bool:
    key = f"{_SALT} patient {patient}" if patient else f"{_SALT} content {content}"
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:8]) < share * 2**64


def grouped(examples: list[Example], table: Path, *, required: bool) -> list[Example]:
    """The examples with the patients that `table` gives them. It must place each one that has none."""
    if not required and not table.is_file():
        return examples
    patients = read_patients(table)
    placed = [replace(one, patient=patients.get(one.name.casefold(), one.patient)) for one in examples]
    if missing := [one.name for one in placed if not one.patient]:
        others = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        raise VesselsegError(table, f"it has no row for the case {missing[0]}{others}", "add every case")
    return placed


def read_patients(path: Path) -> dict[str, str]:
    """Each case's patient, by the case's name in lower case."""
    with reading(path):
        try:
            lines = path.read_text("utf-8-sig").splitlines()
        except UnicodeDecodeError as error:
            raise VesselsegError(path, "it is not UTF-8 text", "save it as CSV UTF-8") from error
        for delimiter in ",;\t|":
            rows = [
                [" ".join(cell.replace("\0", " ").split()) for cell in row]
                for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            ]
            for start, row in enumerate(rows):
                titles = [re.sub(r"[ _-]?(id|name)$", "", cell.casefold()) for cell in row]
                if {"case", "patient"} <= {*titles}:
                    return _patients(path, rows, start + 1, titles.index("case"), titles.index("patient"))
    raise VesselsegError(path, "no row holds both headings", _REMEDY)


def _patients(path: Path, rows: list[list[str]], start: int, case_at: int, patient_at: int) -> dict[str, str]:
    patients: dict[str, str] = {}
    for line, row in enumerate(rows[start:], start + 1):
        case, patient = ("".join(row[at : at + 1]).casefold() for at in (case_at, patient_at))
        if case and patient and patients.setdefault(stem_of(Path(case)), patient) != patient:
            raise VesselsegError(path, f"line {line} gives the case {case} a second patient", "keep one")
    return patients
