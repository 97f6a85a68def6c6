"""Writes a model-labelled mask for each image in a directory, using the teacher."""

import argparse
from itertools import batched
from pathlib import Path

from . import dataset
from .teacher import Teacher

BATCH_SIZE = 16


def write_masks(images: Path, masks: Path) -> int:
    """Keeps existing masks, so that a run can resume and a mask can be corrected."""
    if masks.exists() and masks.samefile(images):
        raise ValueError("--masks must be a different directory from --images")
    paths = [(path, masks / f"{stem}.png") for stem, path in dataset.index_by_stem(images).items()]
    missing = [(path, mask_path) for path, mask_path in paths if not mask_path.exists()]
    teacher = Teacher()
    masks.mkdir(parents=True, exist_ok=True)
    for batch in batched(missing, BATCH_SIZE):
        predictions = teacher.predict_masks([dataset.read_image(path, "RGB") for path, _ in batch])
        for mask, (_, mask_path) in zip(predictions, batch, strict=True):
            mask.save(mask_path, compress_level=1)
    return len(missing)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m salient_training.label", description=__doc__)
    parser.add_argument("--images", type=Path, required=True)
    parser.add_argument(
        "--masks", type=Path, required=True, help="receives STEM.png for each image"
    )
    options = parser.parse_args(arguments)
    try:
        count = write_masks(options.images, options.masks)
    except (OSError, ValueError) as error:
        parser.exit(1, f"error: {error}\n")
    print(f"wrote {count} model-labelled masks to {options.masks}")


if __name__ == "__main__":
    main()
