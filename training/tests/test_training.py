"""A few steps of training, and the core's reading of the result. tests/run sets SALIENT."""

import contextlib
import io
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from PIL import Image, ImageDraw

from salient_training import dataset, weights
from salient_training.__main__ import main
from salient_training.network import MAX_ACTIVATION

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "samples"
WEIGHTS_FILES = [
    "core/weights/small.bin",
    "core/weights/medium.bin",
    "core/tests/data/format-1.bin",
]


class Training(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ("images", "masks"):
            (self.directory / name).mkdir()
        for i in range(8):
            size, box = (48, 64) if i % 2 else (64, 48), (3 * i, 2 * i, 3 * i + 20, 2 * i + 20)
            with Image.open(SAMPLES / "coffee.jpg") as photo:
                image, mask = photo.resize(size), Image.new("L", size)
            ImageDraw.Draw(image).ellipse(box, "blue")
            ImageDraw.Draw(mask).ellipse(box, 255)
            image.save(self.directory / f"images/{i}.png")
            mask.save(self.directory / f"masks/{i}.png")

    def train(self, steps, *options):
        paths = [f"--{name}={self.directory / name}" for name in ("images", "masks", "output")]
        main([*paths, f"--steps={steps}", *options])
        return (self.directory / "output").read_bytes()

    def test_same_seed_gives_identical_weights(self):
        self.assertEqual(self.train(2, "--model=small"), self.train(2, "--model=small"))

    def test_core_inference_matches_pytorch(self):
        for file in WEIGHTS_FILES[:2]:
            self.train(120, f"--start-from={ROOT / file}", "--rate=1")
            network = weights.read((self.directory / "output").read_bytes())
            network.load_state_dict(torch.load(self.directory / "output.pt")["state"])
            command = ["map", "images", "-o", Path(file).stem, "--weights", "output"]
            subprocess.run([os.environ["SALIENT"], *command], cwd=self.directory, check=True)
            for name in ("2.png", "3.png"):
                subdirectories = ("images", "masks", Path(file).stem)
                rgb, mask, core = (
                    self.read_tensor(f"{subdirectory}/{name}") for subdirectory in subdirectories
                )
                # The core scores either the image or its mirror.
                both = torch.stack([rgb, rgb.flip(1)]).movedim(3, 1)
                unflipped, flipped = 255 * network(both).map[:, 0].detach().sigmoid()
                errors = [
                    (core - candidate).abs().mean() for candidate in (unflipped, flipped.flip(1))
                ]
                self.assertLess(min(errors), 3)
                self.assertGreater(core[mask > 0].mean(), core[mask == 0].mean() + 100)

    # Rounded activations would add their own noise to the weights' error.
    @mock.patch("salient_training.network.quantized_relu", lambda x: x.clamp(0, MAX_ACTIVATION))
    def test_weights_round_trip(self):
        rgb = self.read_tensor("images/2.png").movedim(2, 0)[None]
        for file in WEIGHTS_FILES:
            first = weights.read((ROOT / file).read_bytes())
            second = weights.read(weights.write(first))
            self.assertEqual(first.architecture, second.architecture)
            self.assertLess((first(rgb).map - second(rgb).map).abs().mean(), 0.1)

    def test_small_dataset_is_calibrated_and_evaluated(self):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            file = self.train(0, f"--start-from={ROOT / WEIGHTS_FILES[2]}")
        self.assertRegex(printed.getvalue(), r"before: max F .*\nafter: max F")
        self.assertNotEqual(weights.read(file).architecture.threshold, 0)

    def test_16_bit_gray_is_scaled_not_clipped(self):
        Image.fromarray(np.array([[0, 0x8000, 0xFFFF]], np.uint16)).save(
            self.directory / "deep.png"
        )
        self.assertEqual(
            dataset.read_image(self.directory / "deep.png", "L").tobytes(), b"\x00\x80\xff"
        )

    def test_image_without_mask_is_rejected(self):
        (self.directory / "masks/3.png").unlink()
        with self.assertRaises(SystemExit):
            self.train(1)

    def test_teacher_head_weights_match_module(self):
        from safetensors.torch import load_file

        from salient_training.teacher import HEAD_FILE, Head

        self.assertEqual(Head().load_state_dict(load_file(HEAD_FILE)).missing_keys, [])

    def read_tensor(self, name):
        with Image.open(self.directory / name) as image:
            return torch.from_numpy(np.array(image)).float()
