"""Whether a volume file holds what its header promises.

ITK sets aside all the memory first. It then pads a NIfTI or a compressed MetaImage that was cut short,
and reports success.
"""

import math
import re
import zlib
from pathlib import Path

import SimpleITK as sitk

from napari_vesselseg.io.formats import suffix_of

_HEADER_BYTES, _PIECE_BYTES = 1 << 22, 1 << 16


def is_whole(path: Path, reader: sitk.ImageFileReader) -> bool:
    """`reader` has read the header."""
    count, suffix = math.prod(reader.GetSize()), suffix_of(path)
    if suffix.startswith(".nii"):
        needed = int(float(reader.GetMetaData("vox_offset"))) + count * int(reader.GetMetaData("bitpix")) // 8
        return _holds(path, 0, needed, packed=suffix == ".nii.gz")
    count *= reader.GetNumberOfComponents()
    needed = count * sitk.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
    with path.open("rb") as file:
        start = file.read(_HEADER_BYTES)
    end = re.search(rb"ElementDataFile.*\n?" if suffix.startswith(".m") else rb"\r?\n\r?\n|\Z", start)
    header = start[: end.end()].decode(errors="replace") if end else ""
    fields = {
        key.strip().lower(): text.strip() for key, text in re.findall(r"(?m)^([\w ]+)[:=](.*)$", header)
    }
    name = fields.get("elementdatafile") or fields.get("data file") or fields.get("datafile") or "local"
    if name.startswith("LIST") or "%" in name:  # a file for each slice
        return True
    encoding = fields.get("encoding", "raw") if fields.get("binarydata", "true").lower() == "true" else "text"
    packed = encoding.startswith("gz") or fields.get("compresseddata", "").lower() == "true"
    data = (path, end.end() if end else 0) if name.lower() == "local" else (path.parent / name, 0)
    return _holds(*data, needed if packed or encoding == "raw" else count, packed=packed)


def _holds(path: Path, offset: int, needed: int, *, packed: bool) -> bool:
    if not packed:
        return path.stat().st_size - offset >= needed
    with path.open("rb") as file:
        file.seek(-4, 2)
        is_plausible = 1100 * file.tell() > needed  # deflate packs no tighter
        if is_plausible and int.from_bytes(file.read(), "little") == needed % 2**32:  # as gzip ends
            return True
        file.seek(offset)
        stream = zlib.decompressobj(47)
        while needed > 0 and (piece := stream.unused_data or file.read(_PIECE_BYTES)):
            stream = zlib.decompressobj(47) if stream.eof else stream  # parallel packers write several
            needed -= len(stream.decompress(piece))
    return needed <= 0
