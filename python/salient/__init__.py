"""Finds the subject of an image or a video, with the same bytes as the camera firmware.

>>> objects = salient.find_objects(rgb_array)
>>> report = salient.Detector(bgr=True).detect(opencv_frame)
"""

from ._detector import Detector, Method
from ._results import Object, Rect, Report
from ._stills import compute_map, find_crop, find_objects

__all__ = [
    "Detector",
    "Method",
    "Object",
    "Rect",
    "Report",
    "compute_map",
    "find_crop",
    "find_objects",
]
