"""Computes parts of the papers' methods with SciPy and scikit-learn.

parts.py TASK FILE    reads the task's input from a JSON file, and prints a JSON list of rows
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage
from sklearn.cluster import KMeans
from sklearn.cluster._mean_shift import _mean_shift_single_seed
from sklearn.neighbors import NearestNeighbors


def compute_filters(job: dict[str, Any]) -> Any:
    """Each cell's 17 responses."""
    lab = np.array(job["lab"]).reshape(-1, job["width"], 3)
    sigmas = [scale * job["sigma"] for scale in (1, 2, 4, 8)]

    def blur(channel: int, sigma: float) -> Any:
        return ndimage.gaussian_filter(lab[..., channel], sigma, mode="nearest", truncate=3)

    planes = [blur(channel, sigma) for channel in range(3) for sigma in sigmas[:3]]
    planes += [sigma**2 * ndimage.laplace(blur(0, sigma), mode="nearest") for sigma in sigmas]
    planes += [
        sigma * ndimage.correlate1d(blur(0, sigma), [-0.5, 0, 0.5], axis, mode="nearest")
        for sigma in sigmas[1:3]
        for axis in (1, 0)
    ]
    return np.stack(planes, axis=-1).reshape(-1, 17)


def compute_k_means(job: dict[str, Any]) -> Any:
    """The centres that Elkan's algorithm reaches from the given seeds."""
    seeds = np.array(job["seeds"])
    method = KMeans(len(seeds), init=seeds, n_init=1, tol=0, algorithm="elkan")
    return method.fit(np.array(job["points"])).cluster_centers_


def compute_mean_shift(job: dict[str, Any]) -> Any:
    """The mode that each point reaches.

    `MeanShift` has one radius and merges its modes, so this calls the function beneath it, with a
    metric in which a radius of one is the window.
    """

    def metric(a: Any, b: Any) -> float:
        position, color = np.linalg.norm((a - b)[:2]), np.linalg.norm((a - b)[2:])
        return float(max(position / job["spatial_radius"], color / job["color_radius"]))

    points = np.array(job["points"])
    window = NearestNeighbors(radius=1, metric=metric).fit(points)
    return np.array([_mean_shift_single_seed(point, points, window, 100)[0] for point in points])


if __name__ == "__main__":
    task = {
        "filters": compute_filters,
        "k-means": compute_k_means,
        "mean-shift": compute_mean_shift,
    }[sys.argv[1]]
    print(json.dumps(task(json.loads(Path(sys.argv[2]).read_text())).tolist()))
