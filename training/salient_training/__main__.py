"""Trains a weights file from directories of images and masks."""

import argparse
import random
from pathlib import Path

import torch

from . import dataset, evaluation, train, weights
from .architecture import MODELS, Architecture
from .network import Network
from .sampler import Sampler

# (step count, learning-rate multiplier)
FROM_SCRATCH, FINE_TUNING = (200_000, 1.0), (2_000, 0.15)
MIN_VALIDATION_COUNT = 40


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m salient_training", description=__doc__)
    add = parser.add_argument
    add("--images", type=Path, nargs="+", required=True, help="directories of images")
    add("--masks", type=Path, nargs="+", required=True, help="one for each --images directory")
    add("--output", type=Path, required=True, help="the checkpoint is OUTPUT.pt")
    add("--start-from", type=Path, help="a weights file or a checkpoint, to fine-tune")
    add("--model", choices=MODELS, help="default: medium, or that of --start-from")
    add("--steps", type=int, help=f"default: {FROM_SCRATCH[0]}, or {FINE_TUNING[0]} to fine-tune")
    add("--rate", type=float, help=f"default: {FROM_SCRATCH[1]}, or {FINE_TUNING[1]} to fine-tune")
    add("--seed", type=int, default=0)
    add("--threads", type=int, default=1)
    return parser


def _split_dataset(
    examples: list[dataset.Example],
) -> tuple[list[dataset.Example], list[dataset.Example]]:
    """Returns the training and validation sets. Validation takes 5 % to 20 % of `examples`."""
    if len(examples) < 2:
        raise ValueError("a directory needs at least 2 images: 1 is held out for validation")
    interval = min(max(len(examples) // MIN_VALIDATION_COUNT, 5), dataset.VALIDATION_INTERVAL)
    return [example for i, example in enumerate(examples) if i % interval], examples[::interval]


def _load_network(path: Path) -> Network:
    try:
        if path.suffix != ".pt":
            return weights.read(path.read_bytes())
        checkpoint = torch.load(path)
        if "design" not in checkpoint:
            raise ValueError("the checkpoint has no architecture: pass its weights file instead")
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    network = Network(Architecture.from_bytes(bytes(checkpoint["design"])))
    network.load_state_dict(checkpoint["state"])
    return network


def _run_training(options: argparse.Namespace) -> None:
    if len(options.images) != len(options.masks):
        raise ValueError("--images and --masks must name the same number of directories")
    network = _load_network(options.start_from) if options.start_from else None
    if network is None:
        network = Network(MODELS[options.model or "medium"])
    elif options.model:
        network = train.add_blocks(network, MODELS[options.model])
    splits = [
        _split_dataset(dataset.load(*pair))
        for pair in zip(options.images, options.masks, strict=True)
    ]
    training, validation = [subset for subset, _ in splits], splits[0][1]
    sampler = Sampler(training, network.architecture.view)

    def save_checkpoint() -> None:
        checkpoint = {
            "design": list(network.architecture.to_bytes()),
            "state": network.state_dict(),
        }
        torch.save(checkpoint, options.output.with_name(options.output.name + ".pt"))

    def report_progress(step: int) -> None:
        save_checkpoint()
        print(f"step {step}: {evaluation.format_metrics(network, validation)}", flush=True)

    options.output.parent.mkdir(parents=True, exist_ok=True)
    if options.start_from:
        print(f"before: {evaluation.format_metrics(network, validation)}", flush=True)
        train.restore_statistics(network, sampler)
    steps, rate = FINE_TUNING if options.start_from else FROM_SCRATCH
    steps = steps if options.steps is None else options.steps
    train.fit(network, sampler, steps, options.rate or rate, report_progress)
    evaluation.calibrate(network, validation)
    save_checkpoint()
    options.output.write_bytes(weights.write(network))
    metrics = evaluation.format_metrics(network, validation)
    print(f"after: {metrics}, on {len(validation)} validation images")


def main(arguments: list[str] | None = None) -> None:
    parser = _build_parser()
    options = parser.parse_args(arguments)
    random.seed(options.seed)
    torch.manual_seed(options.seed)
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    try:
        _run_training(options)
    except (OSError, ValueError) as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    main()
