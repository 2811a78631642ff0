"""The previews on contact sheets, for where there is no window to show them in."""

from PIL import Image, ImageDraw, ImageFont

from napari_vesselseg.atomic import replacing
from napari_vesselseg.export.destination import Destination
from napari_vesselseg.export.formats import SHEET
from napari_vesselseg.export.pictures import THUMBNAIL_PX, Previews

_COLUMNS, _ROWS, _CAPTION_PX = 4, 6, 22


def write_sheets(previews: Previews, to: Destination) -> None:
    pictures = [(number, picture) for number, own in previews.items() for picture in own]
    width, height = THUMBNAIL_PX + 4, THUMBNAIL_PX + _CAPTION_PX
    for page, first in enumerate(range(0, len(pictures), _COLUMNS * _ROWS), 1):
        part = pictures[first : first + _COLUMNS * _ROWS]
        sheet = Image.new(
            "RGB", (width * min(len(part), _COLUMNS), height * -(-len(part) // _COLUMNS)), "white"
        )
        for index, (number, picture) in enumerate(part):
            x, y = index % _COLUMNS * width, index // _COLUMNS * height
            ImageDraw.Draw(sheet).text((x + 2, y + 2), f"Case {number}", "black", ImageFont.load_default(16))
            sheet.paste(picture, (x, y + _CAPTION_PX))
        with replacing(to.claim(f"{SHEET}-{page}.jpg"), ".jpg") as draft:
            sheet.save(draft, quality=88)
