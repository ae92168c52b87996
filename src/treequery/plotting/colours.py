"""Turn values into colours, and draw the legend or the scale that explains them."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib import colors, dates, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.lines import Line2D

from treequery.api.types import Values
from treequery.model.model import Model
from treequery.plotting.naming import as_text, cells_by_position
from treequery.plotting.pictures import (
    INK,
    NAME_POINTS,
    PLAIN,
    counted,
    inches_for,
    size_in_points,
    wrapped,
)
from treequery.runtime.types import Array

# The first eight can be told apart with the common kinds of colour blindness.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7b52ab", "#8c564b"),
    *("#9a9a00", "#e7298a", "#1b2a6b", "#66c21e", "#800020", "#00c5c0", "#ff9d8a", "#14532d"),
    *("#b9a0f0", "#e3cf00", "#a800d6", "#c9a277"),
)
NO_VALUE = "#c4c4c4"
_OTHERS = "#6e6e6e"
_SHADES = 64  # of a scale
_MOST_BANDS = 10  # distinct whole numbers that get a band each
_LEGEND_LETTERS = 36
_SCALE_POINTS = 190  # about how long a scale is


class Scale(NamedTuple):
    norm: colors.Normalize
    ticks: ticker.Locator | None
    words: ticker.Formatter


class Colouring(NamedTuple):
    """Colour 0 is for nodes with no value."""

    choice: Array  # by position, an index of `colours`
    colours: Sequence[str]
    title: str = ""
    legend: Sequence[tuple[str, str]] = ()  # words and colour
    scale: Scale | None = None
    on_edges: bool = False

    @property
    def key_inches(self) -> tuple[float, float]:
        """About how wide and how high its legend or scale is."""
        if not self.legend:
            return (1, 3) if self.scale else (0, 0)
        texts = [self.title, *(words for words, _ in self.legend)]
        return 0.6 + inches_for(texts), 0.6 + 0.18 * sum(1 + text.count("\n") for text in texts)


def plain(nodes: int) -> Colouring:
    return Colouring(np.zeros(nodes + 1, np.int8), [INK])


def of_values(model: Model, given: Values, on_edges: bool, name: str | None) -> Colouring:
    """A scale for numbers and dates, and a legend for all else."""
    values, missing = cells_by_position(model, given, on_edges, "colours")
    has_gaps = bool(missing.sum() > 1 + on_edges * model.forest.trees)  # a root has no edge
    title = name or (given if isinstance(given, str) else str(getattr(given, "name", "") or ""))
    known = values[~missing]
    if (found := _on_a_scale(known)) is not None:
        title = f"{title} (grey: no value)".strip() if has_gaps else title
    else:
        found = _of_categories(known)
        found = found._replace(legend=[*found.legend, *[("no value", NO_VALUE)] * has_gaps])
    choice = np.zeros(len(values), np.int8)
    choice[~missing] = found.choice + 1
    return found._replace(
        choice=choice,
        colours=[NO_VALUE, *found.colours],
        title=wrapped(title, _LEGEND_LETTERS),
        on_edges=on_edges,
    )


def _of_categories(values: Array) -> Colouring:
    """A colour for each of the most common. The rest share a grey."""
    texts = list(map(str, values))
    counts = Counter(texts)
    chosen = sorted(counts, key=lambda text: (-counts[text], text))[: len(PALETTE)]
    colour_of = dict(zip(sorted(chosen), PALETTE, strict=False))
    legend = [
        (wrapped(text, _LEGEND_LETTERS) or "(blank)", colour) for text, colour in colour_of.items()
    ]
    if others := len(counts) - len(chosen):
        legend.append((counted(others, "other"), _OTHERS))
    index_of = {text: index for index, text in enumerate(chosen, 1)}
    index = np.array([index_of.get(text, 0) for text in texts], np.int8)
    return Colouring(index, [_OTHERS, *map(colour_of.__getitem__, chosen)], legend=legend)


def _ramp(count: int) -> list[str]:
    """Viridis without its palest end, which is lost on white."""
    return [colors.to_hex(one) for one in mpl.colormaps["viridis"](np.linspace(0, 0.92, count))]


def _on_a_scale(values: Array) -> Colouring | None:
    """None unless the values are all numbers or all dates."""
    if not len(values):
        return None
    kind = values.dtype.kind
    if kind == "O" and all(type(value) in (int, float, Decimal) for value in values):
        return _of_numbers(values.astype(float))
    if kind == "M" or (kind == "O" and all(isinstance(value, date) for value in values)):
        return _of_dates(values)
    return _of_numbers(values) if kind in "iuf" else None


def _of_dates(values: Array) -> Colouring:
    days = dates.date2num(values)  # type: ignore[no-untyped-call]
    ticks = dates.AutoDateLocator(minticks=3)  # type: ignore[no-untyped-call]
    norm = colors.Normalize(days.min(), days.max() if np.ptp(days) else days.max() + 1)
    return _shaded(days, Scale(norm, ticks, dates.ConciseDateFormatter(ticks)))  # type: ignore[no-untyped-call]


def _of_numbers(values: Array) -> Colouring:
    distinct = np.unique(values)
    finite = distinct[np.isfinite(distinct)]
    if len(finite) < 2 or (len(distinct) <= _MOST_BANDS and (np.floor(finite) == finite).all()):
        return _banded(values, distinct)
    values = np.clip(values, finite[0], finite[-1]).astype(float)
    words = ticker.StrMethodFormatter("{x:,.12g}")
    return _shaded(values, Scale(_norm(values), None, words))


def _banded(values: Array, distinct: Array) -> Colouring:
    """A band for each value, as suits stream orders and type codes."""
    count = len(distinct)
    ticks = ticker.FixedLocator(range(count))
    words = ticker.FixedFormatter([as_text(value) for value in distinct])
    scale = Scale(colors.Normalize(-0.5, count - 0.5), ticks, words)
    return Colouring(np.searchsorted(distinct, values), _ramp(count), scale=scale)


def _shaded(values: Array, scale: Scale) -> Colouring:
    shade = np.clip(np.asarray(scale.norm(values)) * _SHADES, 0, _SHADES - 1)
    return Colouring(shade.astype(np.int8), _ramp(_SHADES), scale=scale)


def _norm(values: Array) -> colors.Normalize:
    """Logarithmic where a linear scale would give most of the values one colour."""
    least, most = values.min(), values.max()
    sizes = np.abs(values[values != 0])
    small, usual = np.quantile(sizes, [0.05, 0.5])
    if usual > sizes.max() / 20:
        return colors.Normalize(least, most)
    if least > small / 10:
        return colors.LogNorm(least, most)
    linear_below = 10 ** np.ceil(np.log10(small))
    return colors.SymLogNorm(linear_below, vmin=least, vmax=most)


def draw_key(ax: Axes, colouring: Colouring) -> None:
    if colouring.legend:
        lines = [Line2D([], [], color=colour, linewidth=4) for _, colour in colouring.legend]
        draw_legend(ax, lines, [words for words, _ in colouring.legend], colouring.title)
    if scale := colouring.scale:
        shades = ScalarMappable(scale.norm, colors.ListedColormap(list(colouring.colours[1:])))
        shrink = min(1, _SCALE_POINTS / size_in_points(ax)[1])
        bar = ax.figure.colorbar(
            shades, ax=ax, ticks=scale.ticks, format=scale.words, shrink=shrink, pad=0.02
        )
        bar.set_label(colouring.title, fontsize=9, **PLAIN)
        bar.ax.tick_params(labelsize=NAME_POINTS)
        bar.ax.yaxis.set_minor_formatter(ticker.NullFormatter())
        bar.ax.spines[:].set_visible(False)


def draw_legend(ax: Axes, handles: Sequence[Artist], words: list[str], title: str = "") -> None:
    legend = ax.legend(
        handles,
        ["?"] * len(words),  # Matplotlib would read meaning into a leading underscore
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize=NAME_POINTS,
        title=title,
        title_fontsize=9,
        alignment="left",
        handlelength=1.2,
    )
    legend.get_title().set(**PLAIN)
    for text, own in zip(legend.get_texts(), words, strict=True):
        text.set(text=own, **PLAIN)
