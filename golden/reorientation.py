"""The address map: where each sample of each re-oriented plane lies in the picture.

Orientation i undoes a counter-clockwise turn of (i + 1/2) x 360/N degrees. The half step blurs all
planes alike; a sharp plane at 0 degrees would tell the network which one is upright.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rin_hw.golden.arithmetic import SAMPLE_RANGE, requantise
from rin_hw.golden.description import Network

COORDINATE_FRACTION_BITS = 10
BLEND_BITS = 4
BLEND_TOTAL = (1 << BLEND_BITS) - 1
"""Two neighbours weigh f and 15 - f, so a mirror image only inverts the bits of f."""
SAMPLE_SHIFT = 2 * BLEND_BITS
RIM = 1.25
"""How much narrower the disc is than the picture, so that all four neighbours always exist."""


class Walk(NamedTuple):
    """Fixed-point picture coordinates of a plane's first sample, and the step along a row.

    The step to the next row is the same, turned by a quarter: (-step_y, step_x).
    """

    x: int
    y: int
    step_x: int
    step_y: int


def walk(network: Network, orientation: int) -> Walk:
    half_pixel = 1 << COORDINATE_FRACTION_BITS - 1
    turns = (orientation + 0.5) / network.orientations
    cos = round(half_pixel * math.cos(math.tau * turns))
    sin = round(half_pixel * math.sin(math.tau * turns))
    centre, reach = (network.size - 1) * half_pixel, network.grid - 1
    # A sample exactly on a boundary must fall to a side that turns with the plane, or quarter
    # turns would not be exact.
    nudge_x, nudge_y = [(0, 1), (1, 1), (1, 0), (0, 0)][int(4 * turns)]
    return Walk(
        x=centre - reach * (cos + sin) - nudge_x,
        y=centre - reach * (cos - sin) - nudge_y,
        step_x=2 * cos,
        step_y=-2 * sin,
    )


def twin_offset(network: Network, orientation: int) -> tuple[int, int]:
    """The plane half a turn on takes the same samples backwards, but so far off in x and in y.

    Each offset is 1 or -1, because of the nudge.
    """
    own, twin = (walk(network, orientation + half * network.orientations // 2) for half in (0, 1))
    reach = network.grid - 1
    last_x = twin.x + reach * (twin.step_x - twin.step_y)
    last_y = twin.y + reach * (twin.step_y + twin.step_x)
    return last_x - own.x, last_y - own.y


def disc(network: Network) -> np.ndarray:
    """Which samples of a plane are taken. The rest are zero, so corners cannot betray the angle."""
    half_pixels = 2 * np.arange(network.grid) - (network.grid - 1)
    return np.hypot(half_pixels[:, None], half_pixels) <= network.size - RIM


def sample_points(network: Network) -> tuple[np.ndarray, np.ndarray]:
    """Fixed-point x and y of every sample, each [N, grid, grid]."""
    walks = np.array([walk(network, index) for index in range(network.orientations)])
    start_x, start_y, step_x, step_y = walks.T[:, :, None, None]
    row, column = np.ogrid[: network.grid, : network.grid]
    return start_x + column * step_x - row * step_y, start_y + column * step_y + row * step_x


@lru_cache(maxsize=8)
def address_map(network: Network) -> tuple[np.ndarray, np.ndarray]:
    """The four pixel indices and weights of every sample, each [N, grid, grid, 4]."""

    def neighbours(coordinate: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        pixel = coordinate >> COORDINATE_FRACTION_BITS
        blend = (coordinate >> COORDINATE_FRACTION_BITS - BLEND_BITS) & BLEND_TOTAL
        return [(pixel, BLEND_TOTAL - blend), (pixel + 1, blend)]

    across, down = map(neighbours, sample_points(network))
    inside = disc(network)[..., None]
    indices = np.stack([y * network.size + x for y, _ in down for x, _ in across], -1)
    weights = np.stack([wy * wx for _, wy in down for _, wx in across], -1)
    return indices * inside, (weights * inside).astype(np.uint16)


def reorient(network: Network, pictures: np.ndarray) -> np.ndarray:
    """uint8 [B, size, size, colours] to samples [B, N, grid, grid, colours]."""
    indices, weights = address_map(network)
    # With the batch last in memory, every gather copies whole rows.
    pixels = np.moveaxis(pictures, 0, -1).reshape(network.size**2, -1).astype(np.uint16, order="C")
    blended = sum(pixels[indices[..., corner]] * weights[..., corner, None] for corner in range(4))
    samples = requantise(blended, SAMPLE_SHIFT, SAMPLE_RANGE)
    return np.moveaxis(samples.reshape(*indices.shape[:3], network.colours, len(pictures)), -1, 0)
