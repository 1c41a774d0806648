"""Pictures of graphs, for `python figure` blocks. Neighbouring nodes stand about 1 apart."""

import re
from dataclasses import dataclass
from itertools import product

from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch, Patch, Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Bbox

INCHES_PER_UNIT = 0.68
# In units.
NODE_RADIUS, FACTOR_RADIUS, PARAMETER_RADIUS, DOTS_RADIUS = 0.27, 0.1, 0.045, 0.24
LABEL_GAP, PLATE_PADDING, MARGIN = 0.07, 0.14, 0.04
# The share of a circle's diameter that its label may take, before the label shrinks.
LABEL_ROOM = 0.9
INK, ACCENT, SHADE = "#222222", "#1f4e79", "#c3d3e4"
LINE_WIDTH = 0.9

_SIDES = {"above": 1j, "below": -1j, "left": -1 + 0j, "right": 1 + 0j}
_ARROWS = {"->": "-|>", "<-": "<|-", "<->": "<|-|>", "--": "-"}
_ARROW = re.compile("(<->|->|<-|--)")


@dataclass(frozen=True)
class _Vertex:
    centre: complex
    # Edges stop at it.
    outline: Patch
    # With its label.
    extent: Bbox


class Graph:
    """Takes over a figure, and sizes it to what is drawn. For panels, draw them side by side."""

    def __init__(self, figure: Figure, scale: float = 1) -> None:
        """`scale` stretches the distances between nodes, but not the nodes or the type."""
        figure.set_layout_engine("none")
        self._figure, self._scale = figure, scale
        self._vertices: dict[str, _Vertex] = {}
        self._plates: list[tuple[set[str], Bbox]] = []
        self._extents: list[Bbox] = []
        self.axes = figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()

    def node(
        self,
        name: str,
        x: float,
        y: float,
        label: str | None = None,
        *,
        observed: bool = False,
        radius: float = NODE_RADIUS,
    ) -> None:
        """A variable or a unit. Its name is its label, as maths, unless it is given another."""
        centre, colour = self._place(x, y), SHADE if observed else "none"
        circle = Circle(_pair(centre), radius, fc=colour, ec=ACCENT, lw=LINE_WIDTH)
        text = self._text(centre, _label(name, label), va="center_baseline")
        width, room = self._size(text).real, 2 * radius * LABEL_ROOM
        if width > room:
            text.set_fontsize(text.get_fontproperties().get_size_in_points() * room / width)
        self._add(name, circle, centre, radius)

    def factor(
        self, name: str, x: float, y: float, label: str | None = None, *, side: str = "above"
    ) -> None:
        centre, size = self._place(x, y), 2 * FACTOR_RADIUS
        square = Rectangle(_pair(centre - FACTOR_RADIUS * (1 + 1j)), size, size, color=ACCENT)
        self._add(name, square, centre, FACTOR_RADIUS, _label(name, label), side)

    def parameter(
        self, name: str, x: float, y: float, label: str | None = None, *, side: str = "above"
    ) -> None:
        centre = self._place(x, y)
        dot = Circle(_pair(centre), PARAMETER_RADIUS, color=ACCENT, lw=0)
        self._add(name, dot, centre, PARAMETER_RADIUS, _label(name, label), side)

    def dots(self, name: str, x: float, y: float, *, vertical: bool = False) -> None:
        """They say "and so on", and edges may end at them."""
        centre, step = self._place(x, y), DOTS_RADIUS / 2 * (1j if vertical else 1)
        for place in (centre - step, centre, centre + step):
            self.axes.add_patch(Circle(_pair(place), PARAMETER_RADIUS / 2.5, color=INK, lw=0))
        self._add(name, Circle(_pair(centre), DOTS_RADIUS, fill=False, lw=0), centre, DOTS_RADIUS)

    def text(self, x: float, y: float, words: str) -> None:
        self._beside(self._place(x, y), 0, words)

    def edges(
        self, *paths: str, label: str = "", side: str = "", bend: float = 0, dashed: bool = False
    ) -> None:
        """`a -> b <- c` or `a -- b`; `a, b -> c, d` is four edges. A positive bend is leftwards."""
        for path in paths:
            parts = _ARROW.split(path)
            if len(parts) == 1:
                raise ValueError(f"`{path}` has none of {', '.join(_ARROWS)}")
            for tails, sign, heads in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
                for tail, head in product(self._names(tails), self._names(heads)):
                    middle, left = self._edge(tail, sign, head, bend, dashed)
                    outwards = -left if bend < 0 or (not bend and left.imag < 0) else left
                    if label:
                        self._beside(middle, _side(side) if side else outwards, label)

    def plate(self, names: str, label: str) -> None:
        """Round the nodes `a, b`, and round any earlier plate that holds only some of them."""
        members = set(self._names(names))
        inner = [extent for held, extent in self._plates if held <= members]
        box = Bbox.union([*(self._vertices[name].extent for name in members), *inner])
        text = self._text(0, label)
        size = self._size(text)
        box = box.padded(PLATE_PADDING)
        box.y0 -= size.imag
        text.set_position((box.x1 - size.real / 2 - LABEL_GAP, box.y0 + size.imag / 2 + LABEL_GAP))
        style = f"round,pad=0,rounding_size={LABEL_GAP}"
        self.axes.add_patch(
            FancyBboxPatch(
                (box.x0, box.y0),
                box.width,
                box.height,
                style,
                fill=False,
                ec=INK,
                lw=LINE_WIDTH / 1.5,
            )
        )
        self._plates.append((members, box))
        self._include(box)

    def _place(self, x: float, y: float) -> complex:
        return complex(x, y) * self._scale

    def _names(self, listed: str) -> list[str]:
        # A comma inside braces belongs to a name, as in `x_{i,j}`.
        names = [name.strip() for name in re.split(r",(?![^{]*\})", listed)]
        for name in names:
            if name not in self._vertices:
                raise ValueError(f"there is no node `{name}`, only {', '.join(self._vertices)}")
        return names

    def _add(
        self,
        name: str,
        outline: Patch,
        centre: complex,
        radius: float,
        label: str = "",
        side: str = "above",
    ) -> None:
        if name in self._vertices:
            raise ValueError(
                f"there are two nodes `{name}`: name one otherwise, and give its label"
            )
        self.axes.add_patch(outline)
        extents = [_box(centre, 2 * radius * (1 + 1j))]
        if label:
            extents.append(self._beside(centre + radius * _side(side), _side(side), label))
        self._vertices[name] = _Vertex(centre, outline, Bbox.union(extents))
        self._include(extents[0])

    def _edge(
        self, tail: str, sign: str, head: str, bend: float, dashed: bool
    ) -> tuple[complex, complex]:
        """Returns the middle of the edge, and the direction to its left."""
        start, end = self._vertices[tail], self._vertices[head]
        along = end.centre - start.centre
        if not along:
            raise ValueError(f"the edge from `{tail}` to `{head}` has no length")
        arrow = FancyArrowPatch(
            _pair(start.centre),
            _pair(end.centre),
            patchA=start.outline,
            patchB=end.outline,
            shrinkA=0,
            shrinkB=0,
            arrowstyle=_ARROWS[sign],
            mutation_scale=9,
            connectionstyle=f"arc3,rad={-bend}",
            color=INK,
            lw=LINE_WIDTH,
            linestyle=(0, (3, 2)) if dashed else "-",
            joinstyle="miter",
            zorder=0,
        )
        self.axes.add_patch(arrow)
        middle = start.centre + along * (1 + bend * 1j) / 2
        self._include(_box(middle, 0).padded(LABEL_GAP))
        return middle, 1j * along / abs(along)

    def _text(self, centre: complex, words: str, va: str = "center") -> Text:
        return self.axes.text(centre.real, centre.imag, words, ha="center", va=va)

    def _size(self, text: Text) -> complex:
        return complex(*text.get_window_extent().size) / self._figure.dpi / INCHES_PER_UNIT

    def _beside(self, point: complex, direction: complex, words: str) -> Bbox:
        text = self._text(point, words)
        size = self._size(text)
        reach = (abs(direction.real) * size.real + abs(direction.imag) * size.imag) / 2
        centre = point + direction * (reach + LABEL_GAP)
        text.set_position(_pair(centre))
        self._include(extent := _box(centre, size))
        return extent

    def _include(self, extent: Bbox) -> None:
        self._extents = [Bbox.union([*self._extents, extent])]
        whole = self._extents[0].padded(MARGIN)
        self.axes.set(xlim=whole.intervalx, ylim=whole.intervaly)
        self._figure.set_size_inches(whole.width * INCHES_PER_UNIT, whole.height * INCHES_PER_UNIT)


def _label(name: str, label: str | None) -> str:
    return f"${name}$" if label is None else label


def _side(name: str) -> complex:
    if name not in _SIDES:
        raise ValueError(f"a side is one of {', '.join(_SIDES)}, not `{name}`")
    return _SIDES[name]


def _pair(point: complex) -> tuple[float, float]:
    return point.real, point.imag


def _box(centre: complex, size: complex) -> Bbox:
    return Bbox([_pair(centre - size / 2), _pair(centre + size / 2)])
