"""SVG maps of words, with labels that avoid each other."""

import math
import unicodedata
from collections.abc import Container, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firth.rendering.tables import PLAIN_TEXT_CLASSES
from firth.rendering.text import escape_controls, escape_markup

# Each has a contrast of at least 4.5 with white, so that it can colour text.
CLUSTER_COLORS = ("#0b62a4", "#b8480a", "#1b7a43", "#8a3fa8", "#7a6200", "#b0245f")
MAX_LABEL_LENGTH = 32
# Lengths are in pixels.
FONT_SIZE, LABEL_HEIGHT, DOT_RADIUS = 13, 15, 3
MIN_PLOT_WIDTH, PLOT_ASPECT_RATIO, MARGIN = 440, 1.5, 10
# The plot's area, as a multiple of its labels' area.
AREA_PER_LABEL_AREA = 6
# The plot is enlarged by each factor in turn, until no labels overlap.
ZOOM_FACTORS = (1, 1.3, 1.7, 2.2)
# A label is tried at each distance from its dot, in 16 directions. Past the first, it gets a line.
LABEL_DISTANCES = (5, 14, 26, 42, 62, 86)
_ANGLES = np.radians([0, 180, 90, 270, *(angle for angle in np.arange(0, 360, 22.5) if angle % 90)])
_DIRECTIONS = np.tile(
    np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(LABEL_DISTANCES), 1)
)
_OFFSETS = _DIRECTIONS * np.repeat(LABEL_DISTANCES, len(_ANGLES))[:, None]

type MapPoint = tuple[str, float, float, int]
"""A word, its coordinates, and the cluster that decides its colour."""


def render_map(points: Sequence[MapPoint], emphasized: Container[str] = ()) -> str:
    """Return a standalone `<svg>` of `points`. The words in `emphasized` are bold."""
    points = sorted(points, key=lambda point: point[0] not in emphasized)
    labels = [_shorten_label(word) for word, *_ in points]
    sizes = np.array([(_estimate_width(label), LABEL_HEIGHT) for label in labels]).reshape(-1, 2)
    sizes[[word in emphasized for word, *_ in points], 0] *= 1.12
    for zoom in ZOOM_FACTORS:
        dots = zoom * _scale_coordinates(points, sizes.prod(axis=1).sum())
        boxes, choices, overlap_area = _place_labels(dots, sizes)
        if not overlap_area:
            break
    corners = np.vstack([dots, *boxes]) if points else np.zeros((1, 2))
    origin = corners.min(axis=0) - MARGIN
    width, height = np.ceil(corners.max(axis=0) + MARGIN - origin).astype(int)

    elements = []
    for (word, *_, cluster), label, (x, y), (label_x, label_y), choice in zip(
        points, labels, dots - origin, boxes.mean(axis=1) - origin, choices, strict=True
    ):
        dx, dy = _OFFSETS[choice]
        line = f'<path d="M{x:.1f} {y:.1f}l{dx:.1f} {dy:.1f}" stroke="#bbb"/>'
        weight = "bold" if word in emphasized else "normal"
        elements.append(
            f'<g fill="{CLUSTER_COLORS[cluster % len(CLUSTER_COLORS)]}">'
            f"<title>{escape_markup(word)}</title>{line if choice >= len(_ANGLES) else ''}"
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{DOT_RADIUS + 1.5 * (word in emphasized)}"/>'
            f'<text x="{label_x:.1f}" y="{label_y + FONT_SIZE / 3:.1f}" font-weight="{weight}">'
            f"{escape_markup(label)}</text></g>"
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="{PLAIN_TEXT_CLASSES}" role="img"'
        f' aria-label="A map of {len(points)} words" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="Arial, Helvetica, sans-serif"'
        f' font-size="{FONT_SIZE}" text-anchor="middle">\n'
        f'<rect width="{width}" height="{height}" fill="#fff"/>\n'
        + "\n".join(reversed(elements))  # Later labels have the lines, which belong underneath.
        + "\n</svg>\n"
    )


def _shorten_label(word: str) -> str:
    label = escape_controls(word)
    return label if len(label) <= MAX_LABEL_LENGTH else label[: MAX_LABEL_LENGTH - 1] + "…"


def _estimate_width(label: str) -> float:
    """Return a generous estimate of the width of `label`, whose font is the viewer's."""
    return FONT_SIZE * sum(map(_estimate_character_width, label)) + 4


def _estimate_character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@%…":
        return 1.0
    return 0.38 if character in "fijlrt.,'-" else 0.75 if character.isupper() else 0.6


def _scale_coordinates(points: Sequence[MapPoint], label_area: float) -> NDArray[Any]:
    """Return pixel positions; shape (points, 2). Both axes have one scale, and y points up."""
    coordinates = np.array([(x, -y) for _, x, y, _ in points], float).reshape(-1, 2)
    if not points:
        return coordinates
    width = max(MIN_PLOT_WIDTH, math.sqrt(AREA_PER_LABEL_AREA * label_area * PLOT_ASPECT_RATIO))
    extent = (np.ptp(coordinates, axis=0) * (1, PLOT_ASPECT_RATIO)).max()
    return np.asarray(coordinates * width / (extent or 1))


def _place_labels(dots: NDArray[Any], sizes: NDArray[Any]) -> tuple[NDArray[Any], list[int], float]:
    """Give each label in turn the nearest position that covers the least of the dots and labels.

    Return the labels' boxes, of shape (labels, 2 corners, 2), their indexes in `_OFFSETS`, and
    the area that they still cover.
    """
    occupied = np.tile(np.stack([dots - DOT_RADIUS, dots + DOT_RADIUS], axis=1), (2, 1, 1))
    choices, overlap_area = [], 0.0
    for index, (dot, size) in enumerate(zip(dots, sizes, strict=True)):
        # The label's side or corner that faces the dot lies at the offset.
        centers = dot + _OFFSETS + (_DIRECTIONS * 2).clip(-1, 1) * size / 2
        starts, ends = centers - size / 2, centers + size / 2
        others = occupied[: len(dots) + index]
        is_near = (others[:, 0] < ends.max(axis=0)) & (others[:, 1] > starts.min(axis=0))
        others = others[is_near.all(axis=1), None]
        overlaps = np.minimum(ends, others[:, :, 1]) - np.maximum(starts, others[:, :, 0])
        areas = overlaps.clip(min=0).prod(axis=2).sum(axis=0)
        choices.append(choice := int(areas.argmin()))
        overlap_area += areas[choice]
        occupied[len(dots) + index] = starts[choice], ends[choice]
    return occupied[len(dots) :], choices, overlap_area
