"""Turns NumPy arrays into a sensor's bytes. Every error names its argument."""

from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_DIMENSION = 65535
# By channel count: the format in RGB order, and in BGR order.
_FORMATS = {1: ("gray8", "gray8"), 3: ("rgb888", "bgr888"), 4: ("rgbx8888", "xrgb8888")}
# Pillow's modes whose arrays hold intensities. The others hold indices or other colour spaces.
_DIRECT_MODES = ("RGB", "RGBA", "RGBX", "L", "I;16", "I;16B", "I;16L", "I", "F")


class Layout(NamedTuple):
    """A frame's pixel format, and its (width, height)."""

    format: str
    size: tuple[int, int]


def convert_image(argument: str, image: Any, bgr: bool) -> tuple[Layout, NDArray[np.uint8]]:
    """Returns `image`'s layout and bytes: a view, unless it is strided or 16-bit colour."""
    if getattr(image, "mode", "RGB") not in _DIRECT_MODES and hasattr(image, "convert"):
        image = image.convert("RGB")
    array = np.asarray(image)
    if array.dtype.kind != "u" or array.itemsize > 2:
        actual = array.dtype if array.ndim else type(image).__name__
        raise TypeError(f"{argument}: expected an array of uint8 or uint16, got {actual}")
    channel_count = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channel_count not in _FORMATS:
        raise ValueError(
            f"{argument}: expected the shape (height, width) or (height, width, 1, 3 or 4), "
            f"got {array.shape}"
        )
    height, width = array.shape[:2]
    if not (0 < width <= MAX_DIMENSION and 0 < height <= MAX_DIMENSION):
        raise ValueError(f"{argument}: {width}x{height} is not from 1 to {MAX_DIMENSION} a side")
    pixel_format = _FORMATS[channel_count][bool(bgr)]
    if array.itemsize == 2 and channel_count == 1:
        pixel_format, array = "gray16", array.astype("<u2", copy=False)
    elif array.itemsize == 2:
        array = ((array.astype(np.uint32) + 128) // 257).astype(np.uint8)
    return Layout(pixel_format, (width, height)), view_bytes(argument, array)


def view_bytes(argument: str, data: Any) -> NDArray[np.uint8]:
    """Returns the bytes of an array or any buffer, in C order. It copies only a strided array."""
    if isinstance(data, np.ndarray):
        data = np.ascontiguousarray(data)
    try:
        return np.frombuffer(data, np.uint8)
    except (TypeError, ValueError, BufferError) as error:
        raise TypeError(f"{argument}: expected bytes or an array: {error}") from None


def sample_mask(
    mask: ArrayLike, size: tuple[int, int], window: tuple[int, int, int, int], grid: tuple[int, int]
) -> bytes:
    """Scales `mask` to a frame of `size`, and sets the bit of each cell that it overlaps."""
    array = np.asarray(mask)
    if array.ndim != 2 or not array.size:
        raise ValueError(f"ignore: expected the shape (height, width), got {array.shape}")

    def get_slices(axis: int) -> list[slice]:
        count, length = grid[axis], array.shape[1 - axis]
        edges = [(window[axis] * count + i * window[axis + 2]) * length for i in range(count + 1)]
        divisor = count * size[axis]
        return [slice(start // divisor, -(-end // divisor)) for start, end in pairwise(edges)]

    cells = [array[rows, columns].any() for rows, columns in product(get_slices(1), get_slices(0))]
    return np.packbits(cells, bitorder="little").tobytes()
