"""The installed package against the `salient` command, which SALIENT names. See `tests/python`."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import tracemalloc
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import salient

ROOT = Path(__file__).parents[2]
RAW_FRAME = (ROOT / "samples/coffee-320x240.rgb565be").read_bytes()
with Image.open(ROOT / "samples/coffee.jpg") as sample:
    PHOTO = sample.resize((320, 240))
RGB = np.asarray(PHOTO)


def run_cli(arguments: str, frames: bytes, output: str | None = None) -> bytes:
    """Runs the command on 320x240 raw frames, which go through the core as in the firmware.

    Returns the file `output`, or else standard output.
    """
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "frames").write_bytes(frames)
        command = [os.environ["SALIENT"], *arguments.split(), "--size=320x240", "frames"]
        command += ["-o", output] if output else []
        stdout = subprocess.check_output(command, cwd=directory)
        return Path(directory, output).read_bytes() if output else stdout


def find_with_cli(arguments: str, frames: bytes) -> list[list[dict[str, Any]]]:
    lines = run_cli(f"find --json {arguments}", frames).splitlines()
    return [json.loads(line)["objects"] for line in lines]


def get_boxes(objects: list[dict[str, Any]]) -> list[tuple[int, ...]]:
    return [tuple(item[key] for key in salient.Rect._fields) for item in objects]


def make_clip() -> NDArray[np.uint8]:
    """A dark box that crosses the photo's top half."""
    clip = np.repeat(RGB[None], 50, axis=0)
    for index, frame in enumerate(clip[20:]):
        frame[30:90, 10 + 6 * index :][:, :40] = (10, 20, 90)
    return clip


class StillTests(unittest.TestCase):
    def test_objects_map_and_crop_equal_the_cores(self) -> None:
        for method in ("fused", "regional", "background"):
            arguments = f"--raw rgb888 --method {method}"
            expected = get_boxes(find_with_cli(arguments, RGB.tobytes())[0])
            self.assertTrue(expected)
            actual = salient.find_objects(RGB, method=method)
            self.assertEqual([item.bounds for item in actual], expected)
        pgm = run_cli("map --raw rgb888", RGB.tobytes(), "map.pgm")
        self.assertEqual(salient.compute_map(RGB).tobytes(), pgm[-320 * 240 :])
        ppm = run_cli("crop --raw rgb888 --aspect 1:1", RGB.tobytes(), "crop.ppm")
        self.assertEqual(RGB[salient.find_crop(RGB, (1, 1)).slices].tobytes(), ppm[-3 * 240**2 :])

    def test_every_layout_of_an_image_gives_the_same_map(self) -> None:
        rgba, padded = np.asarray(PHOTO.convert("RGBA")), np.pad(RGB, ((3, 0), (0, 5), (0, 0)))
        cases: list[tuple[str, Any, bool]] = [
            ("Pillow", PHOTO, False),
            ("Pillow CMYK", PHOTO.convert("CMYK"), False),
            ("BGR", RGB[..., ::-1].copy(), True),
            ("negative stride", RGB[..., ::-1], True),
            ("RGBA", rgba, False),
            ("BGRA", rgba[..., [2, 1, 0, 3]], True),
            ("padded rows", padded[3:, :320], False),
            ("Fortran order", np.asfortranarray(RGB), False),
            ("16-bit", RGB.astype(np.uint16) * 257, False),
        ]
        for name, image, bgr in cases:
            actual = salient.compute_map(image, bgr=bgr)
            np.testing.assert_array_equal(actual, salient.compute_map(RGB), name)

    def test_gray_and_thermal_images_equal_the_cores(self) -> None:
        gray = np.asarray(PHOTO.convert("L"))
        thermal = gray.astype(np.uint16) + 8000
        for raw, stored, image in [
            ("gray8", gray, gray[..., None]),
            ("gray16", thermal, thermal),
            ("gray16", thermal, thermal.astype(">u2")),
        ]:
            expected = get_boxes(find_with_cli(f"--raw {raw}", stored.tobytes())[0])
            self.assertTrue(expected)
            self.assertEqual([item.bounds for item in salient.find_objects(image)], expected)

    def test_contiguous_frame_is_not_copied(self) -> None:
        frame = np.zeros((1000, 1000, 3), np.uint8)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        self.assertEqual(salient.find_objects(frame), [])
        self.assertLess(tracemalloc.get_traced_memory()[1], frame.nbytes / 10)

    def test_gil_is_released(self) -> None:
        # With this interval the main thread runs only while the worker has released the GIL.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        detector, stop = salient.Detector(video=False), threading.Event()
        detector.detect(RGB)
        was_stopped: list[bool] = []
        calls = (detector.detect(RGB) and stop.is_set() for _ in range(2000))
        worker = threading.Thread(target=lambda: was_stopped.append(any(calls)))
        worker.start()
        stop.set()
        worker.join()
        self.assertEqual(was_stopped, [True])

    def test_errors_name_the_argument(self) -> None:
        find: Any = salient.find_objects
        make: Any = salient.Detector
        raw = {"format": "yuyv", "size": (320, 240)}
        cases: list[tuple[str, Callable[[], object]]] = [
            ("image", lambda: find(None)),
            ("image", lambda: find(RGB / 255)),
            ("image", lambda: find(RGB.transpose(2, 0, 1))),
            ("image", lambda: find(RGB[:0])),
            ("method", lambda: find(RGB, method="best")),
            ("method", lambda: find(RGB, method="none")),
            ("aspect", lambda: salient.find_crop(RGB, (0, 1))),
            ("format", lambda: make(format="yuv", size=(2, 2))),
            ("size", lambda: make(format="yuyv")),
            ("size", lambda: make(format="yuyv", size=(3, 2))),
            ("stride", lambda: make(**raw, stride=10)),
            ("stride", lambda: make(stride=640)),
            ("grid", lambda: make(**raw, grid=-1)),
            ("window", lambda: make(**raw, window=(300, 0, 100, 100))),
            ("rotation", lambda: make(**raw, rotation=45)),
            ("weights", lambda: make(**raw, weights=b"SALW")),
            ("fps", lambda: make(**raw, fps=0)),
            ("sensitivity", lambda: make(**raw, sensitivity=101)),
            ("refine", lambda: make(**raw, refine=True)),
            ("linger", lambda: make(video=False, linger=3)),
            ("ignore", lambda: make(**raw, ignore=RGB)),
            ("frame", lambda: make(**raw).detect(b"short")),
            ("frame", lambda: list(map(make().detect, [RGB, RGB[1:]]))),
            ("chunk", lambda: make(**raw).push("text")),
            ("state", lambda: make(**raw).load_state(b"junk")),
        ]
        for argument, call in cases:
            with (
                self.subTest(argument),
                self.assertRaisesRegex((TypeError, ValueError), f"^{argument}: "),
            ):
                call()


class DetectorTests(unittest.TestCase):
    def test_raw_frame_whole_or_in_chunks_equals_the_cores(self) -> None:
        detector = salient.Detector(format="rgb565be", size=(320, 240), video=False)
        whole = detector.detect(RAW_FRAME)
        expected = get_boxes(find_with_cli("--raw rgb565be", RAW_FRAME)[0])
        self.assertEqual([item.bounds for item in whole.objects], expected)
        detector.push(b"partial")
        detector.abandon()
        for offset in range(0, len(RAW_FRAME), 1001):
            detector.push(memoryview(RAW_FRAME)[offset : offset + 1001])
        np.testing.assert_array_equal(detector.process().cells, whole.cells)
        self.assertEqual(whole.cells.shape, (48, 64))
        self.assertEqual(whole.compute_zone_weights((4, 3), bits=4).max(), 15)

    def test_jpeg_bytes_and_custom_weights_find_the_subject(self) -> None:
        weights = (ROOT / "core/weights/small.bin").read_bytes()
        with tempfile.TemporaryFile() as file:
            PHOTO.save(file, "JPEG")
            file.seek(0)
            jpeg = file.read()
        settings: Any = {"format": "jpeg", "size": (320, 240), "video": False}
        custom = salient.Detector(**settings, weights=weights).detect(jpeg)
        self.assertTrue(custom.objects)
        self.assertEqual(custom, salient.Detector(**settings, method="fused-small").detect(jpeg))

    def test_second_pass_equals_the_cores(self) -> None:
        report = salient.Detector(video=False, refine=True).detect(RGB)
        expected = get_boxes(find_with_cli("--raw rgb888 --refine", RGB.tobytes())[0])
        self.assertEqual([item.bounds for item in report.objects], expected)

    def test_window_map_is_in_frame_coordinates(self) -> None:
        window = salient.Rect(40, 20, 240, 200)
        actual = salient.Detector(video=False, window=window).detect(RGB).compute_map()
        expected = np.zeros((240, 320), np.uint8)
        expected[window.slices] = salient.compute_map(RGB[window.slices])
        np.testing.assert_array_equal(actual, expected)

    def test_video_equals_the_cores(self) -> None:
        clip = make_clip()
        reports = list(map(salient.Detector().detect, clip))
        self.assertEqual(sum(item.arrived for report in reports for item in report.objects), 1)
        expected = find_with_cli("--raw rgb888", clip.tobytes())
        for report, objects in zip(reports, expected, strict=True):
            self.assertEqual([item.bounds for item in report.objects], get_boxes(objects))
            self.assertEqual([item.id for item in report.objects], [item["id"] for item in objects])

    def test_ignore_mask_suppresses_motion_only_where_it_is_set(self) -> None:
        for mask, expected in [([[1], [0]], False), ([[0], [1]], True)]:
            reports = map(salient.Detector(method="none", ignore=mask).detect, make_clip())
            self.assertEqual(any(report.objects for report in reports), expected)

    def test_loaded_state_keeps_the_ids(self) -> None:
        clip, first, second = make_clip(), salient.Detector(), salient.Detector()
        for frame in clip[:45]:
            first.detect(frame)
        second.load_state(first.save_state())
        expected, actual = (
            [item.id for item in detector.detect(clip[45]).objects if item.moved]
            for detector in (first, second)
        )
        self.assertTrue(expected)
        self.assertEqual(actual, expected)
