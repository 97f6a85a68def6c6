"""Loads directories of images and masks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

STORED_SIZE = 128  # in pixels, square: twice the built-in models' input
MIN_COVERAGE = 0.003  # foreground ratio below which a mask has no subject
MIN_EMPTY_CROP_SIZE = 40  # in pixels: a smaller crop blurs when upsampled
VALIDATION_INTERVAL = 20

Planes = NDArray[np.uint8]  # (SIDE, SIDE, 4): red, green, blue and the mask


@dataclass
class Example:
    """An image and its mask, resized to a square so that examples stack into one array."""

    planes: Planes
    is_portrait: bool
    coverage: float  # the ratio of foreground pixels
    is_ambiguous: bool  # most foreground pixels have intermediate mask values
    empty_crop: Planes | None  # the largest crop with no subject, if large enough


def index_by_stem(directory: Path) -> dict[str, Path]:
    """Returns the image files in `directory` by stem, sorted."""
    extensions = Image.registered_extensions()
    paths: dict[str, Path] = {}
    for path in sorted(directory.iterdir()):
        if path.suffix.lower() in extensions and not path.name.startswith("."):
            if path.stem in paths:
                raise ValueError(f"{paths[path.stem]} and {path} share a stem")
            paths[path.stem] = path
    if not paths:
        raise ValueError(f"{directory} has no images")
    return paths


def read_image(path: Path, mode: str) -> Image.Image:
    """Reads an image as 8-bit `mode`, with its EXIF orientation applied."""
    try:
        with Image.open(path) as stored:
            image = ImageOps.exif_transpose(stored)
    except OSError as error:
        raise OSError(f"{path}: {error}") from error
    if image.mode.startswith("I"):
        # Pillow would clip 16-bit grey to white. A mask of zeros and ones stays as it is.
        values = np.asarray(image)
        image = Image.fromarray((values >> 8 if values.max() > 1 else values).astype(np.uint8))
    return image.convert(mode)


def _find_empty_crop(mask: Image.Image) -> tuple[int, int, int, int] | None:
    """The largest square free of the subject, if it spans 30 % of the longer side."""
    integral_image = np.pad((np.asarray(mask) > 32).cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    min_size = max(int(0.3 * max(mask.size)), MIN_EMPTY_CROP_SIZE)
    for size in range(min(mask.size), min_size, -(max(mask.size) // 24 + 1)):
        rows = integral_image[size:] - integral_image[:-size]
        tops, lefts = np.nonzero(rows[:, size:] == rows[:, :-size])
        if len(tops):
            left, top = int(lefts[len(tops) // 2]), int(tops[len(tops) // 2])
            return (left, top, left + size, top + size)
    return None


def make_example(image: Image.Image, mask: Image.Image) -> Example:
    """A mask's value is the foreground probability, scaled to 255 or to 1."""
    if np.asarray(mask).max() == 1:
        mask = mask.point(lambda value: 255 * value)
    possible, likely, certain = (
        float((np.asarray(mask) > threshold).mean()) for threshold in (32, 128, 224)
    )
    planes = Image.merge("RGBX", [*image.split(), mask])
    planes.thumbnail((3 * STORED_SIZE, 3 * STORED_SIZE))
    square = _find_empty_crop(planes.getchannel(3))
    return Example(
        planes=np.asarray(planes.resize((STORED_SIZE, STORED_SIZE))),
        is_portrait=image.width < image.height,
        coverage=likely,
        is_ambiguous=certain < 0.4 * possible,
        empty_crop=np.asarray(planes.crop(square).resize((STORED_SIZE, STORED_SIZE)))
        if square
        else None,
    )


def _load_example(image_path: Path, mask_path: Path) -> Example:
    image, mask = read_image(image_path, "RGB"), read_image(mask_path, "L")
    if image.size != mask.size:
        raise ValueError(f"{image_path} is {image.size}, but {mask_path} is {mask.size}")
    return make_example(image, mask)


def load(images: Path, masks: Path) -> list[Example]:
    """Pairs the two directories' files by stem."""
    image_paths, mask_paths = index_by_stem(images), index_by_stem(masks)
    for stem in sorted(image_paths.keys() ^ mask_paths.keys()):
        raise ValueError(
            f"{(image_paths | mask_paths)[stem]} has no image or mask with the same stem"
        )
    return [_load_example(path, mask_paths[stem]) for stem, path in image_paths.items()]
