"""Backgrounds: learning the usual one, filling transparency with it, and matching polarity.

A network has only seen its training backgrounds, and on others it can be confidently wrong.
"""

from functools import lru_cache

import numpy as np

from rin_hw.golden.data.levels import with_colours
from rin_hw.golden.errors import InputError
from rin_hw.golden.preprocessing import Background

_PLAIN = 24
"""A rim is plain if three quarters of it lie within this many grey levels of its median."""
_INK_MARGIN = 12
"""Backgrounds all this close to pure black or white mark drawings, not photographs."""
_PHOTO_MARGIN = 80
"""How far a photograph's background may lie outside the training range: more than light varies."""
_FULL_INK = 240


@lru_cache
def _disc(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the disc that the network sees, and of its outermost pixels."""
    offsets = np.arange(size) - (size - 1) / 2
    radius = np.hypot(offsets[:, None], offsets)
    inside = radius <= size / 2 - 0.25
    return inside, inside & (radius > size / 2 - 1.5)


def rim_colours(pixels: np.ndarray) -> np.ndarray:
    """The median colour [B, channels] around the edge of each picture's disc."""
    rim = pixels[:, _disc(pixels.shape[1])[1]]
    return np.sort(rim, 1, kind="stable")[:, rim.shape[1] // 2]


def _rim_levels(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each rim's brightness, and how far three quarters of it stray from that."""
    level = rim_colours(grey).astype(np.int16)
    strays = np.sort(np.abs(grey[:, _disc(grey.shape[1])[1], 0] - level), 1)
    return level[:, 0], strays[:, 3 * strays.shape[1] // 4]


def learn_background(pictures: np.ndarray) -> Background:
    colour = tuple(int(value) for value in np.median(rim_colours(pictures), 0))
    parts = np.array_split(pictures, 1 + len(pictures) // 4096)
    level, stray = np.concatenate([_rim_levels(with_colours(part, 1)) for part in parts], 1)
    plain = level[stray <= _PLAIN]
    if len(plain) < len(level) / 4:
        return Background(colour=colour)
    return Background(colour=colour, darkest=int(plain.min()), lightest=int(plain.max()))


def _ink_paper(background: Background | None) -> int | None:
    """Black or white, for a grey model that was trained on strokes against nothing else."""
    if background is None or len(background.colour) != 1:
        return None
    if background.lightest <= _INK_MARGIN:
        return 0
    return 255 if background.darkest >= 255 - _INK_MARGIN else None


def contrasting_background(squares: np.ndarray) -> Background:
    """White, as in a viewer, unless what is opaque in these RGBa squares would vanish on it."""
    totals = squares.sum((0, 1, 2), np.int64)
    return Background(colour=(0,) if totals[:3].mean() > 0.6 * totals[3] else (255,))


def fill_transparency(squares: np.ndarray, background: Background | None) -> np.ndarray:
    """RGBa squares to RGB. Squares with no alpha pass unchanged."""
    if squares.shape[-1] != 4:
        return squares
    pixels = squares[..., :3].copy()
    for index in np.flatnonzero(squares[..., 3].min((1, 2)) < 255):
        square = squares[index]
        behind = _behind(square, background) * (1 - square[..., 3:] / 255)
        pixels[index] = np.rint(square[..., :3] + behind).clip(0, 255)
    return pixels


def _behind(square: np.ndarray, background: Background | None) -> np.ndarray:
    rim = square[_disc(len(square))[1]]
    opaque = rim[rim[:, 3] == 255, :3]
    if len(opaque) > len(rim) / 2:
        return np.median(opaque, 0)
    if background is None or _ink_paper(background) is not None:
        # Black strokes must not vanish on a black background; polarity is matched afterwards.
        background = contrasting_background(square[None])
    return np.array(background.colour)


def match_background(
    pixels: np.ndarray, sources: list[str], background: Background | None
) -> np.ndarray:
    """Redraws strokes on the model's own paper, and refuses a photograph on a strange ground."""
    if background is None:
        return pixels
    paper = _ink_paper(background)
    margin = _PHOTO_MARGIN if paper is None else _INK_MARGIN
    grey = with_colours(pixels, 1)
    levels, strays = _rim_levels(grey)
    unknown = (levels < background.darkest - margin) | (levels > background.lightest + margin)
    if not unknown.any():
        return pixels
    pixels = pixels.copy()
    for index in np.flatnonzero(unknown & (strays <= _PLAIN)):
        marks = grey[index] - float(levels[index])
        seen = marks[_disc(len(marks))[0]]
        noise = 2 * strays[index]
        if np.abs(seen).max() <= _PLAIN + 2 * noise:
            pixels[index] = with_colours(np.array(background.colour, np.uint8), pixels.shape[-1])
        elif paper is not None:
            ink = marks * np.sign(seen.max() + seen.min() + 0.5) - noise
            ink *= max(1, _FULL_INK / (np.abs(seen).max() - noise))
            pixels[index] = np.abs(paper - np.rint(ink).clip(0, 255))
        else:
            side = "lighter" if levels[index] > background.lightest else "darker"
            raise InputError(
                f"{sources[index]} has a much {side} background (grey level {levels[index]}) than "
                f"the model was trained on ({background.darkest} to {background.lightest}); "
                "match the background or polarity, or add such pictures to the training set"
            )
    return pixels
