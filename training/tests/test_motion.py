"""A few steps of the motion network's training, and the properties of its inputs."""

import tempfile
import unittest
from pathlib import Path

import torch

from salient_training import weights
from salient_training.motion.__main__ import main
from salient_training.motion.background_model import BackgroundModel
from salient_training.motion.clips import Clips
from salient_training.motion.features import FEATURE_COUNT
from salient_training.motion.textures import draw_textures

BUILT_IN = (Path(__file__).parents[2] / "core/weights/motion.bin").read_bytes()


class MotionTraining(unittest.TestCase):
    def train(self, seed):
        output = Path(self.enterContext(tempfile.TemporaryDirectory())) / "motion.bin"
        main([f"--output={output}", f"--seed={seed}", "--steps=2", "--texture-count=4"])
        return output.read_bytes()

    def test_the_seed_determines_weights_of_the_built_in_architecture(self):
        first = self.train(1)
        self.assertEqual(first, self.train(1))
        self.assertNotEqual(first, self.train(2))
        self.assertEqual((len(first), first[12:36]), (len(BUILT_IN), BUILT_IN[12:36]))

    def test_features_are_signed_bytes(self):
        torch.manual_seed(0)
        clips = Clips(draw_textures(4), 16)
        features = BackgroundModel(clips).compare(clips.render(0 * clips.pace).rgb)
        self.assertEqual(features.shape, (16, FEATURE_COUNT, 24, 32))
        self.assertTrue(torch.equal(features, features.char().float()))

    def test_fused_refuses_the_motion_weights(self):
        with self.assertRaisesRegex(ValueError, "motion network"):
            weights.read(BUILT_IN)
