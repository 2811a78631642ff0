import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

PATIENT = "Secret^Patient"


def dataset(sop_class, **tags):
    ds = Dataset()
    ds.file_meta = FileMetaDataset()
    ds.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    ds.SOPClassUID, ds.SOPInstanceUID = sop_class, uid.generate_uid()
    ds.PatientName, ds.PatientID, ds.StudyInstanceUID, ds.SeriesInstanceUID = PATIENT, "7", "1.2.3", "1.2.3.4"
    ds.update(tags)
    return ds


def save(ds, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    ds.save_as(path, enforce_file_format=True)
    return path


def write_xray(path, pixels, bits=None, photometric="MONOCHROME2", codec=None, **tags):
    ds = dataset(uid.XRayAngiographicImageStorage, **{"Modality": "XA", **tags})
    ds.set_pixel_data(pixels, photometric, bits or 8 * pixels.itemsize)
    if codec == uid.RLELossless:
        ds.compress(codec)
    elif codec:
        ds.file_meta.TransferSyntaxUID, encode = codec
        ds.PixelData = encapsulate([bytes(encode(frame)) for frame in pixels.reshape(-1, *pixels.shape[-2:])])
        ds["PixelData"].VR, ds["PixelData"].is_undefined_length = "OB", True
    return save(ds, path)


def write_ct(folder, hu, positions=None, cosines=(1, 0, 0, 0, 1, 0), spacing=(0.5, 0.6), prefix="s", **tags):
    """File names run against the slices' order. Returns the paths in the slices' order."""
    positions = [(10, 20, 30 + 2 * k) for k in range(len(hu))] if positions is None else positions
    paths = []
    for k, (plane, position) in enumerate(zip(hu, positions, strict=True)):
        ds = dataset(
            uid.CTImageStorage, Modality="CT", InstanceNumber=k + 1, RescaleSlope=1, RescaleIntercept=-1024
        )
        ds.ImagePositionPatient = [round(float(v), 5) for v in position]
        ds.ImageOrientationPatient = [round(float(v), 7) for v in cosines]
        ds.PixelSpacing = list(spacing)
        ds.update(tags)
        ds.set_pixel_data((plane + 1024).astype(np.uint16), "MONOCHROME2", 12)
        paths.append(save(ds, folder / f"{prefix}{999 - k}"))
    return paths


def item(**tags):
    ds = Dataset()
    ds.update(tags)
    return [ds]
