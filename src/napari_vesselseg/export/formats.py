"""What can be exported. Nothing here imports an imaging library."""

from typing import Literal

Format = Literal["nifti", "nrrd", "tiff", "png", "seg", "stl", "vtp", "csv", "nnunet", "report"]

FORMATS: dict[Format, str] = {
    "report": "Report (one HTML file)",
    "csv": "Measurements (CSV)",
    "nifti": "Mask (NIfTI)",
    "nrrd": "Mask for 3D Slicer (NRRD)",
    "tiff": "Mask (TIFF)",
    "png": "Mask (PNG)",
    "seg": "DICOM SEG, which keeps the patient's identity",
    "stl": "Meshes of a CT (STL)",
    "vtp": "Centrelines with radii (VTP)",
    "nnunet": "Approved cases as an nnU-Net data set",
}
DEFAULT: tuple[Format, ...] = ("report", "csv")
WITH_PICTURES: frozenset[Format] = frozenset({"report", "nnunet"})

SHEET = "preview"
SEG_NOTICE = "DICOM SEG keeps the patient's name and identifiers, so that a PACS can file it."
BURNT_IN_NOTICE = "Text may be burnt into the pictures"
