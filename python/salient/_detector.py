"""One camera's frames."""

from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Layout, convert_image, sample_mask, view_bytes
from ._results import Report, make_report

Method = Literal["fused", "fused-small", "regional", "background", "none"]
"""A scorer. "none" reports only motion, and needs video."""

RawBytes = bytes | bytearray | memoryview | np.ndarray
_RAW_SETTINGS = {"size", "stride", "padded_height", "matrix", "black_level", "gains"}
_VIDEO_SETTINGS = {
    "fps",
    "sensitivity",
    "linger",
    "min_area",
    "max_area",
    "min_duration_ms",
    "ignore",
}


class Detector:
    """Reports the objects, events and map of each frame from one camera.

    Frames are images, whose format and size the first one sets: uint8 or uint16 arrays of shape
    (height, width) or (height, width, 1, 3 or 4). With `format` and `size` they are a sensor's raw
    bytes instead. A setting that is `None` has the firmware's default.

    Every call releases the GIL. Use one detector for each camera.

    Args:
        video: Whether frames are consecutive, which adds motion, ids and events.
        bgr: Whether images are in OpenCV's channel order.
        method: The scorer.
        refine: Whether `detect` makes a second pass over a still image's subject.
        weights: The contents of a weights file, for "fused".
        grid: The number of cells on the frame's longer side, from 1 to 160.
        rotation: The degrees clockwise that make a frame upright: 0, 90, 180 or 270.
        window: The (x, y, width, height) to score, if not the whole frame.
        format: The format of raw bytes, such as "yuyv", "nv12", "rggb10p" or "jpeg".
        size: Their (width, height) in pixels.
        stride: The bytes from one row to the next.
        padded_height: The rows of the first plane, if more than the height.
        range: The range of YUV and grey codes.
        matrix: The YUV matrix.
        black_level: A Bayer format's code for no light.
        gains: A Bayer format's white-balance gains, for red, green and blue.
        fps: The frame rate.
        sensitivity: To motion, from 0 to 100.
        linger: The number of frames for which an object that stops is still reported.
        min_area: The minimum area of a moving object, in pixels.
        max_area: Its maximum area.
        min_duration_ms: How long an object must move before it arrives.
        ignore: A 2D mask of any size, scaled to the frame. Motion where it is nonzero is ignored.

    Raises:
        ValueError, TypeError: If an argument is invalid. For images, the first frame raises them.
    """

    def __init__(
        self,
        *,
        video: bool = True,
        bgr: bool = False,
        method: Method = "fused",
        refine: bool = False,
        weights: bytes | None = None,
        grid: int | None = None,
        rotation: Literal[0, 90, 180, 270] = 0,
        window: tuple[int, int, int, int] | None = None,
        format: str | None = None,
        size: tuple[int, int] | None = None,
        stride: int | None = None,
        padded_height: int | None = None,
        range: Literal["full", "limited"] | None = None,
        matrix: Literal["bt601", "bt709"] | None = None,
        black_level: int | None = None,
        gains: tuple[float, float, float] | None = None,
        fps: float | None = None,
        sensitivity: int | None = None,
        linger: int | None = None,
        min_area: int | None = None,
        max_area: int | None = None,
        min_duration_ms: int | None = None,
        ignore: ArrayLike | None = None,
    ) -> None:
        settings = {name: value for name, value in locals().items() if value is not None}
        del settings["self"]
        for name in () if video else settings.keys() & _VIDEO_SETTINGS:
            raise ValueError(f"{name}: needs video=True")
        for name in () if format else settings.keys() & _RAW_SETTINGS:
            raise ValueError(f"{name}: applies to raw bytes, and needs format")
        if format and bgr:
            raise ValueError("bgr: applies to images; for raw bytes, format gives the order")
        if format and not size:
            raise ValueError("size: raw bytes need it")
        self._settings, self._bgr, self._ignore = settings, bgr, ignore
        self._is_raw = bool(format)
        self._layout: Layout | None = None
        self._detector: _native.Detector | None = None
        self._pending_state: tuple[bytes, int] | None = None
        if format and size:
            self._create_detector(Layout(format, size))

    def _create_detector(self, layout: Layout) -> _native.Detector:
        sample = None if self._ignore is None else partial(sample_mask, self._ignore, layout.size)
        settings = self._settings | {"format": layout.format, "size": layout.size}
        detector = _native.Detector(settings, sample)
        state, self._pending_state = self._pending_state, None
        if state:
            detector.load_state(*state)
        self._layout, self._detector = layout, detector
        return detector

    def _get_raw_detector(self) -> _native.Detector:
        if not (self._is_raw and self._detector):
            raise ValueError("format: chunks are raw bytes, and need format and size")
        return self._detector

    def detect(self, frame: ArrayLike | RawBytes, *, interval_ms: int | None = None) -> Report:
        """Processes a complete frame. A contiguous one is not copied.

        `interval_ms` is the time since the last frame. It replaces `fps` from this frame on.
        """
        if self._is_raw:
            detector, data = self._get_raw_detector(), view_bytes("frame", frame)
        else:
            layout, data = convert_image("frame", frame, self._bgr)
            detector = self._detector or self._create_detector(layout)
            if layout != self._layout:
                raise ValueError(f"frame: got {layout}, but the first frame had {self._layout}")
        if interval_ms is not None:
            detector.set_frame_interval_ms(interval_ms)
        return make_report(detector.detect(data))

    def push(self, chunk: RawBytes) -> None:
        """Consumes a raw frame's next bytes. Chunks may have any length."""
        self._get_raw_detector().push(view_bytes("chunk", chunk))

    def process(self) -> Report:
        """Ends the frame that was pushed, and processes it. The next push begins a new frame."""
        return make_report(self._get_raw_detector().process())

    def abandon(self) -> None:
        """Discards the chunks of a partial frame."""
        self._get_raw_detector().abandon()

    def save_state(self) -> bytes:
        """Returns a snapshot of the tracker, in the firmware's format."""
        if not self._detector:
            raise ValueError("there is no state before the first frame")
        return self._detector.save_state()

    def load_state(self, state: bytes, elapsed_ms: int = 0) -> None:
        """Restores a snapshot that was saved `elapsed_ms` ago."""
        if self._detector:
            self._detector.load_state(state, elapsed_ms)
        else:
            self._pending_state = state, elapsed_ms
