"""Laying out paths of equal length in columns, from the consumer on the left to the product."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

BOX_WIDTH, BOX_HEIGHT = 200, 46
_COLUMN, _ROW = 270, 62
_WIDEST_LINE = 7


class Stop(NamedTuple):
    kind: str
    id: str
    name: str | None


class Box(NamedTuple):
    stop: Stop
    x: float
    y: float


class Line(NamedTuple):
    start: Box
    end: Box
    width: float


class Drawing(NamedTuple):
    boxes: list[Box]
    lines: list[Line]
    width: float
    height: float
    box_width: float = BOX_WIDTH
    box_height: float = BOX_HEIGHT


def draw(paths: Sequence[Sequence[Stop]], strengths: Sequence[float]) -> Drawing:
    """A node that paths share is drawn once, and a line is as wide as its paths are strong."""
    columns = [list(dict.fromkeys(stops)) for stops in zip(*paths, strict=True)]
    tallest = max(map(len, columns), default=0)
    boxes = {
        (column, stop): Box(stop, column * _COLUMN, (row + (tallest - len(stops)) / 2) * _ROW)
        for column, stops in enumerate(columns)
        for row, stop in enumerate(stops)
    }
    flows: dict[tuple[Box, Box], float] = defaultdict(float)
    for path, strength in zip(paths, strengths, strict=True):
        for pair in pairwise(boxes[place] for place in enumerate(path)):
            flows[pair] += strength
    widest = max(flows.values(), default=1)
    lines = [Line(*pair, 1 + _WIDEST_LINE * flow / widest) for pair, flow in flows.items()]
    width, height = (len(columns) - 1) * _COLUMN + BOX_WIDTH, (tallest - 1) * _ROW + BOX_HEIGHT
    return Drawing(list(boxes.values()), lines, width, height)
