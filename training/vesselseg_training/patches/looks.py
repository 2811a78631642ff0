"""Making a frame look like another hospital's. Frames are (1, 1, H, W), from 0 to 1."""

import string

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from skimage.exposure import equalize_adapthist
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate, max_pool2d

from vesselseg_training.recipe import Augment


def field(random: np.random.Generator, cells: int, size: int) -> Tensor:
    """Smooth noise with about `cells` bumps a side."""
    return _enlarged(torch.from_numpy(random.standard_normal((1, 1, cells, cells), np.float32)), size)


def _enlarged(small: Tensor, size: int) -> Tensor:
    """Without creases. Cubic is slow, and is not needed for the last steps."""
    if small.shape[-1] < size // 8:
        small = interpolate(small, size // 4, mode="bicubic")
    smooth: Tensor = interpolate(small, size, mode="bilinear")
    return smooth


def _coarsened(image: Tensor, cells: int, mode: str = "bilinear") -> Tensor:
    small = interpolate(image, cells, mode="bilinear", antialias=True)
    smooth: Tensor = interpolate(small, image.shape[-1], mode=mode)
    return smooth


def background_of(image: Tensor) -> Tensor:
    """Roughly the frame without its vessels: a grey closing, a tenth of the frame wide."""
    small = interpolate(image, 48, mode="bilinear", antialias=True)
    closed = -max_pool2d(-max_pool2d(small, 5, 1, 2), 5, 1, 2)
    return _enlarged(avg_pool2d(closed, 3, 1, 1, count_include_pad=False), image.shape[-1])


def _grain(random: np.random.Generator, size: int) -> Tensor:
    """Noise of any fineness, at times drawn out along the rows as in video."""
    rows = max(int(size * random.uniform(0.35, 1)), 1)
    columns = max(int(rows * min(random.uniform(0.3, 1.7), 1)), 1)
    cells = torch.from_numpy(random.standard_normal((1, 1, rows, columns), np.float32))
    grain: Tensor = interpolate(cells, size, mode="bilinear")
    return grain


def degrade(image: Tensor, augment: Augment, random: np.random.Generator) -> Tensor:
    size, between = image.shape[-1], random.uniform
    if random.random() < augment.clahe:
        image = torch.from_numpy(equalize_adapthist(image[0, 0].clamp(0, 1).numpy()))[None, None]
    image = image.clamp(min=1e-4) ** between(*augment.gamma)
    faint, shaded, sharpened, coarse, noisy, burnt_out = random.random(6) < augment.quality
    if faint:  # less contrast agent, or a flattened background
        behind = background_of(image)
        image = image + (behind - image) * between(0, 0.6) - (behind - behind.mean()) * between(-0.5, 0.6)
    elif random.random() < augment.quality / 3:  # a subtraction angiogram
        image, noisy = 0.7 + image - background_of(image), np.True_
    if shaded:
        image = image * (1 + field(random, 4, size) * between(0, 0.2))
    if sharpened:
        image = image + (image - _coarsened(image, size // 3)) * between(-0.8, 1.2)
    if noisy:
        image = image + _grain(random, size) * between(0, 0.06) * between(0.3, 1)
    if coarse:
        image = _coarsened(image, int(size * between(0.4, 0.9)), "bicubic")
    return image.clamp(max=float(image.mean() + between(1, 3) * image.std())) if burnt_out else image


def wash_out(image: Tensor, truth: Tensor, random: np.random.Generator) -> Tensor:
    """The frame with its vessels filled in from around them, and the grain put back."""
    size = image.shape[-1]
    clear = 1 - max_pool2d(max_pool2d((truth > 0).float(), (9, 1), 1, (4, 0)), (1, 9), 1, (0, 4))
    filled = (image * clear).sum() / clear.sum().clamp(min=1)
    for cells in (size // 32, size // 12, size // 5):
        total, weight = (_coarsened(one, max(cells, 1)) for one in (image * clear, clear))
        filled = (total + 0.1 * filled) / (weight + 0.1)
    grain = (image - _coarsened(image, size // 3)).abs().median() * 2 * field(random, size * 3 // 4, size)
    clear = avg_pool2d(clear, 3, 1, 1, count_include_pad=False)
    return image * clear + (filled + grain) * (1 - clear)


def overlay(
    image: Tensor, shown: Tensor, augment: Augment, random: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """The frame behind a shutter, a border and text, and the pixels that are still `shown`."""
    size, between = image.shape[-1], random.uniform
    down, right = torch.meshgrid(*[torch.linspace(-1, 1, size)] * 2, indexing="ij")
    shutter, border, text = random.random(3) < augment.overlays
    if shutter:
        shown = shown & (torch.hypot(down - between(-0.5, 0.5), right - between(-0.5, 0.5)) < between(1, 1.5))
    if border:
        top, bottom, left, edge = between(0.75, 1.05, 4)
        shown = shown & (down > -top) & (down < bottom) & (right > -left) & (right < edge)
    low, mean, high = (float(value) for value in (image.min(), image.mean(), image.max()))
    dark = low - between(-0.1, 1.5) * (mean - low)
    # The corners that turning leaves stay grey. Dark ones would lower every z-scored frame's contrast.
    shade = random.choice([dark, mean, high], p=[0.7, 0.15, 0.15]) if shutter or border else mean
    image = torch.where(shown, image, float(shade))
    if text:
        ink = _lettering(size, random)
        image = image + ink * (float(random.choice([dark, 1.2 * high], p=[0.3, 0.7])) - image)
    return image, shown


def _lettering(size: int, random: np.random.Generator) -> Tensor:
    """Lines of random letters near the top and bottom, and a scale bar."""
    sheet = Image.new("L", (size, size))
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(max(size * random.uniform(0.02, 0.05), 4))
    letters = list(string.ascii_letters + string.digits + "     :/.")
    for _ in range(random.integers(1, 5)):
        words = "\n".join(
            "".join(random.choice(letters, random.integers(3, 16))) for _ in range(random.integers(1, 4))
        )
        corner = random.uniform(0, 0.8) * size, (random.uniform(0, 0.15) + 0.75 * random.integers(2)) * size
        draw.text(corner, words, 255, font)
    column, start = random.choice([0.04, 0.95]) * size, random.uniform(0.1, 0.5) * size
    draw.line((column, start, column, start + 0.3 * size), 255, int(random.integers(1, 4)))
    return torch.from_numpy(np.array(sheet, np.float32) / 255)
