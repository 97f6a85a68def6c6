"""One call for one image.

`image` is a uint8 or uint16 array of shape (height, width) or (height, width, 1, 3 or 4), or a
Pillow image. A fourth channel is ignored.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import convert_image
from ._detector import Method
from ._results import Object, Rect, Report, make_report


def _score_image(image: ArrayLike, bgr: bool, method: Method) -> Report:
    layout, data = convert_image("image", image, bgr)
    detector = _native.Detector(
        {"format": layout.format, "size": layout.size, "method": method}, None
    )
    return make_report(detector.detect(data))


def find_objects(image: ArrayLike, *, bgr: bool = False, method: Method = "fused") -> list[Object]:
    """Returns the objects in `image`, most salient first. An empty scene has none.

    `image` is RGB or grey, 8-bit or 16-bit. Set `bgr` for OpenCV's channel order.
    """
    return _score_image(image, bgr, method).objects


def compute_map(
    image: ArrayLike, *, bgr: bool = False, method: Method = "fused"
) -> NDArray[np.uint8]:
    """Returns the saliency of each pixel of `image`, from 0 to 255, as (height, width)."""
    return _score_image(image, bgr, method).compute_map()


def find_crop(
    image: ArrayLike, aspect: tuple[int, int], *, bgr: bool = False, method: Method = "fused"
) -> Rect:
    """Returns the largest window of `aspect`, (width, height), placed on `image`'s subject."""
    return _score_image(image, bgr, method).find_crop(aspect)
