"""Runs OpenCV's GSOC background subtractor on one thread: gsoc.py CLIP STEP.

It uses one frame in STEP, and prints JSON: each frame's boxes, largest first, and the median
seconds of a frame's subtraction.
"""

import itertools
import json
import statistics
import sys
import time
from typing import Any

import cv2
import numpy as np


def find_boxes(mask: Any) -> list[list[int]]:
    """Cleans the mask, and leaves out components under 0.1 % of the frame."""
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    components = cv2.connectedComponentsWithStats(mask)[2][1:].tolist()
    components.sort(key=lambda component: -component[4])
    return [component[:4] for component in components if 1000 * component[4] >= mask.size]


def run_gsoc(path: str, step: int) -> tuple[list[list[list[int]]], float]:
    clip, subtractor = cv2.VideoCapture(path), cv2.bgsegm.createBackgroundSubtractorGSOC()
    reads = itertools.takewhile(lambda read: read[0], (clip.read() for _ in itertools.count()))
    boxes, seconds = [], []
    for _, frame in itertools.islice(reads, 0, None, step):
        # Thread time leaves out any time spent waiting for a core.
        start = time.thread_time()
        mask = subtractor.apply(frame)
        seconds.append(time.thread_time() - start)
        boxes.append(find_boxes(mask))
    return boxes, statistics.median(seconds)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print(json.dumps(run_gsoc(sys.argv[1], int(sys.argv[2]))))
