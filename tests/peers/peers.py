"""Runs the other tools on one thread, and prints one JSON object.

peers.py spectral IMAGES              OpenCV's spectral residual: the seconds for a decoded photo
peers.py spectral-maps IMAGES MAPS    writes its maps
peers.py metrics MAPS MASKS           PySODMetrics' scores, and the seconds they took from the files
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import cv2
import py_sod_metrics


def _read(path: Path, mode: int) -> Any:
    return cv2.imread(str(path), mode)


def time_spectral_residual(images: Path) -> dict[str, float]:
    photos = [_read(path, cv2.IMREAD_COLOR) for path in sorted(images.iterdir())]
    method = cv2.saliency.StaticSaliencySpectralResidual.create()

    def measure_seconds(photo: Any) -> float:
        start = time.perf_counter()
        method.computeSaliency(photo)
        return time.perf_counter() - start

    rounds = [[measure_seconds(photo) for photo in photos] for _ in range(3)]
    return {"seconds": sum(map(min, *rounds)) / len(photos)}


def write_spectral_maps(images: Path, maps: Path) -> dict[str, float]:
    method = cv2.saliency.StaticSaliencySpectralResidual.create()
    paths = sorted(images.iterdir())
    for path in paths:
        _, saliency = method.computeSaliency(_read(path, cv2.IMREAD_COLOR))
        cv2.imwrite(str(maps / f"{path.stem}.png"), (255 * saliency).round().astype("uint8"))
    return {"maps": len(paths)}


def compute_metrics(maps: Path, masks: Path) -> dict[str, float]:
    start = time.perf_counter()
    f, e = py_sod_metrics.Fmeasure(), py_sod_metrics.Emeasure()
    mae, s = py_sod_metrics.MAE(), py_sod_metrics.Smeasure()
    for path in sorted(maps.iterdir()):
        pair = [_read(file, cv2.IMREAD_GRAYSCALE) for file in (path, masks / path.name)]
        for metric in (f, e, mae, s):
            metric.step(*pair)
    return {
        "max_f": f.get_results()["fm"]["curve"].max(),
        "adaptive_f": f.get_results()["fm"]["adp"],
        "mae": mae.get_results()["mae"],
        "s_measure": s.get_results()["sm"],
        "max_e": e.get_results()["em"]["curve"].max(),
        "seconds": time.perf_counter() - start,
    }


if __name__ == "__main__":
    cv2.setNumThreads(1)
    directories = [Path(argument) for argument in sys.argv[2:]]
    tasks: dict[str, Any] = {
        "spectral": time_spectral_residual,
        "spectral-maps": write_spectral_maps,
        "metrics": compute_metrics,
    }
    print(json.dumps(tasks[sys.argv[1]](*directories)))
