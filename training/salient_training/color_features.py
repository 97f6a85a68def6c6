"""Contrast normalization and colour features, as `core/src/score/fused` computes them."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

BIN_COUNT = 8  # for each Lab channel
PALETTE_SIZE = 64
AFFINITY_RADIUS = 16.0  # in delta E
TILE_SIZE = 8  # cells
OUTLIER_DIVISOR = 32  # 1 / this of the cells may clip at each end
TARGET_LOW, TARGET_HIGH = 20, 224  # output codes of the two percentiles
MAX_GAIN = 6
NO_CAST_SPAN, CAST_RAMP = 104, 32  # codes: the cast correction is 0 from the first on
NEUTRAL_LOW = 64  # a full correction moves each channel's low percentile to this code
CAST_SAMPLE_STEP = 3  # cells

# sRGB to XYZ, each row divided by the D65 white.
_TO_XYZ = torch.tensor(
    [[0.433953, 0.376219, 0.189828], [0.212671, 0.715160, 0.072169], [0.017758, 0.109477, 0.872765]]
)
_TO_LAB = torch.tensor([[0.0, 116.0, 0.0], [500.0, -500.0, 0.0], [0.0, 200.0, -200.0]])
_CODES = torch.arange(256) / 255
_LINEAR = torch.where(_CODES > 0.04045, ((_CODES + 0.055) / 1.055) ** 2.4, _CODES / 12.92)


@dataclass
class Palette:
    """A batch of adaptive palettes."""

    index: Tensor  # (batch, cells): each cell's colour
    affinity: Tensor  # (batch, COLORS, COLORS): 1 for equal colours, 0 from AFFINITY_RADIUS on

    def compute_histogram(self, values: Tensor) -> Tensor:
        """Sums (batch, n, cells) by colour."""
        return _sum_by(self.index, values, PALETTE_SIZE)

    def gather(self, values: Tensor) -> Tensor:
        """Returns each cell's palette entry of `values`, (batch, n, PALETTE_SIZE)."""
        return _gather(self.index, values)


def _sum_by(index: Tensor, values: Tensor, size: int) -> Tensor:
    sums = values.new_zeros(*values.shape[:2], size)
    return sums.scatter_add_(2, index[:, None].expand_as(values), values)


def _gather(index: Tensor, values: Tensor) -> Tensor:
    return values.gather(2, index[:, None].expand(-1, values.shape[1], -1))


def remove_color_cast(rgb: Tensor) -> Tensor:
    """Gives all channels the same low percentile, in each image where they have little contrast."""

    def get_sample_indices(length: int) -> Tensor:
        first_half = torch.arange(1, length // 2, CAST_SAMPLE_STEP)
        return torch.cat([first_half, length - 1 - first_half])

    rows, columns = map(get_sample_indices, rgb.shape[2:])
    samples = rgb[:, :, rows][:, :, :, columns].flatten(2).sort().values
    rank = samples.shape[2] // OUTLIER_DIVISOR
    low, high = samples[:, :, rank], samples[:, :, -1 - rank]
    weight = ((NO_CAST_SPAN - (high - low).amax(1, keepdim=True)) / CAST_RAMP).clamp(0, 1)
    return (rgb - (weight * (low - NEUTRAL_LOW)).floor()[:, :, None, None]).clamp(0, 255)


def normalize_contrast(rgb: Tensor) -> Tensor:
    """Maps each image's low and high percentiles to TARGET_LOW and TARGET_HIGH."""
    cells = rgb[0, 0].numel()
    rank = cells // OUTLIER_DIVISOR
    low = rgb.amin(1).flatten(1).kthvalue(rank + 1).values.view(-1, 1, 1, 1)
    high = rgb.amax(1).flatten(1).kthvalue(cells - rank).values.view(-1, 1, 1, 1)
    gain = (TARGET_HIGH - TARGET_LOW) / (high - low).clamp(
        min=(TARGET_HIGH - TARGET_LOW) / MAX_GAIN
    )
    return ((rgb - (low + high) / 2) * gain + (TARGET_LOW + TARGET_HIGH) / 2).round().clamp(0, 255)


def to_lab(rgb: Tensor) -> Tensor:
    """Converts (batch, 3, cells) to integer Lab. L keeps its offset of 16."""
    xyz = _TO_XYZ @ _LINEAR[rgb.long()]
    root = (xyz.clamp(min=1e-3).log() / 3).exp()  # faster than a power
    root = torch.where(xyz > 0.008856, root, 7.787 * xyz + 16 / 116)
    return (_TO_LAB @ root).round()


def quantize(rgb: Tensor) -> Palette:
    """Keeps the most populated Lab bins, and merges each other bin into its nearest."""
    lab = to_lab(rgb.flatten(2))
    low, high = lab.amin(2, keepdim=True), lab.amax(2, keepdim=True)
    steps = ((lab - low) * BIN_COUNT / (high - low + 1)).floor()
    bins = ((steps[:, 0] * BIN_COUNT + steps[:, 1]) * BIN_COUNT + steps[:, 2]).long()
    sums = _sum_by(bins, F.pad(lab, (0, 0, 0, 1), value=1.0), BIN_COUNT**3)
    counts, top_bins = sums[:, 3].topk(PALETTE_SIZE)
    centers = torch.cartesian_prod(*[_get_bin_centers(BIN_COUNT)] * 3).T * (high - low + 1)
    palette_centers = _gather(top_bins, centers) + 1e3 * (counts == 0)[:, None]
    cost = (centers.mT @ (-2 * palette_centers)).add_(palette_centers.square().sum(1, keepdim=True))
    nearest = torch.from_numpy(cost.numpy().argmin(2))  # several times faster than torch's
    nearest.scatter_(1, top_bins, torch.arange(PALETTE_SIZE).expand_as(top_bins))
    merged = _sum_by(nearest, sums, PALETTE_SIZE)
    colors = (merged[:, :3] / merged[:, 3:].clamp(min=1)).mT
    affinity = (1 - torch.cdist(colors, colors) / AFFINITY_RADIUS).clamp(min=0)
    return Palette(nearest.gather(1, bins), affinity)


def _get_bin_centers(count: int) -> Tensor:
    return (torch.arange(count) + 0.5) / count


def compute_radial_distance(height: int, width: int) -> Tensor:
    """The squared distance from the centre: 0 there, 1 in a corner."""
    return 2 * (
        (_get_bin_centers(height)[:, None] - 0.5) ** 2 + (_get_bin_centers(width) - 0.5) ** 2
    )


def _compute_log_ratio(masses: Tensor, pseudocount: float) -> Tensor:
    return ((masses[:, 0] + pseudocount) / (masses[:, 1] + pseudocount)).log()


def _get_interpolation_weights(cells: int) -> list[tuple[Tensor, Tensor]]:
    """Returns the two nearest tiles of each cell on an axis, and their weights."""
    last = cells // TILE_SIZE - 1
    position = (_get_bin_centers(cells) * (last + 1) - 0.5).clamp(0, last)
    lower, fraction = position.long(), position.frac()
    return [(lower, 1 - fraction), ((lower + 1).clamp(max=last), fraction)]


def compute_log_likelihood_ratios(palette: Palette, prior: Tensor) -> Tensor:
    """Returns the local and global foreground log-likelihood ratios of each cell's colour.

    The shape is (batch, 2, height, width). `prior` supplies the soft labels.
    """
    height, width = prior.shape[2:]
    foreground = prior.flatten(2).sigmoid()
    masses = torch.cat([foreground, 1 - foreground], 1)
    global_ratio = palette.gather(
        _compute_log_ratio(palette.compute_histogram(masses) @ palette.affinity, 1.0)[:, None]
    )

    def get_bin_index(rows: Tensor, columns: Tensor) -> Tensor:
        return (
            rows[:, None] * (width // TILE_SIZE) + columns
        ).flatten() * PALETTE_SIZE + palette.index

    own_tile = get_bin_index(torch.arange(height) // TILE_SIZE, torch.arange(width) // TILE_SIZE)
    tile_histograms = _sum_by(own_tile, masses, height * width // TILE_SIZE**2 * PALETTE_SIZE)
    local_masses = torch.zeros_like(masses)
    for rows, row_weights in _get_interpolation_weights(height):
        for columns, column_weights in _get_interpolation_weights(width):
            weights = (row_weights[:, None] * column_weights).flatten()
            local_masses += weights * _gather(get_bin_index(rows, columns), tile_histograms)
    local_ratio = _compute_log_ratio(local_masses, 1 / 16)[:, None]
    return torch.cat([local_ratio, global_ratio], 1).view(-1, 2, height, width)
