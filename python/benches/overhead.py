"""Run by `overhead.rs`: `frame` prints the RGB frame, and `time` each call's seconds."""

import sys
import timeit
from pathlib import Path

import numpy as np
from PIL import Image

import salient

with Image.open(Path(__file__).parents[2] / "samples/coffee.jpg") as photo:
    frame = np.asarray(photo.resize((320, 240)))
if sys.argv[1] == "frame":
    sys.stdout.buffer.write(frame.tobytes())
else:
    detector = salient.Detector(video=False)
    for call in (lambda: detector.detect(frame), lambda: salient.find_objects(frame)):
        print(min(timeit.repeat(call, number=1, repeat=2000)))
