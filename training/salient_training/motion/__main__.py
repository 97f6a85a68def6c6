"""Trains the motion network on procedural video, and writes its weights file."""

import argparse
from pathlib import Path

import torch

from .. import weights
from ..architecture import MOTION
from .textures import draw_textures
from .train import create_network, fit


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m salient_training.motion",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--output", type=Path, required=True, help="the weights file to write")
    add("--seed", type=int, default=0, help="of the images and the initial weights")
    add("--steps", type=int, default=36_000, help="optimizer steps")
    add("--texture-count", type=int, default=2048, help="backdrops, and sprites, to draw")
    return parser


def main(arguments: list[str] | None = None) -> None:
    parser = _create_parser()
    options = parser.parse_args(arguments)
    if min(options.steps, options.texture_count) < 1:
        parser.error("--steps and --texture-count must be at least 1")
    if not options.output.parent.is_dir():
        parser.error(f"--output: {options.output.parent} is not a directory")
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    network = create_network()

    def write_weights(message: str) -> None:
        options.output.write_bytes(weights.encode(MOTION, network.named_layers()))
        print(message, flush=True)

    fit(network, draw_textures(options.texture_count), options.steps, write_weights)
    write_weights(f"wrote {options.output}")


if __name__ == "__main__":
    main()
