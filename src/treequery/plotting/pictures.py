"""What every picture shares: a figure to draw on, text that stays text, and saving."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from treequery.errors import InputError, MissingExtraError
from treequery.io import files, output
from treequery.runtime.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # for all that holds users' text
INK = "#3b3b3b"
MARK = "#c1121f"
NAME_POINTS = 8  # the size of names and legends
INCHES_A_LETTER = 0.07  # at that size, with some to spare

_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")
_DOTS_AN_INCH = 150
_MOST_LETTERS = 300
_POINTS_A_TITLE_LETTER = 5.5


def require_matplotlib() -> None:
    try:
        import matplotlib.figure  # noqa: F401
    except ImportError:
        raise MissingExtraError.of("plot", "Matplotlib") from None


def canvas(ax: "Axes | None", width: float, height: float) -> "tuple[Figure, Axes]":
    """The user's axes, or new ones in a figure of so many inches, which pyplot does not hold."""
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    if ax is None:
        ax = Figure((width, height), layout="compressed").subplots()
    elif not isinstance(ax, Axes):
        raise InputError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}")
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=9)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure, ax


def size_in_points(ax: "Axes") -> Array:
    """Its width and height. A point is 1/72 inch."""
    size: Array = np.asarray(ax.bbox.size) * 72 / ax.figure.dpi
    return size


def wrapped(text: str, width: int) -> str:
    """In lines of so many letters. Only text that would fill a paragraph loses its end."""
    if len(text) > _MOST_LETTERS:
        text = text[:_MOST_LETTERS] + "…"
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return textwrap.fill(printable, width)


def inches_for(texts: list[str]) -> float:
    """About how wide the widest is, before there is a figure to measure it in."""
    lines = (line for text in texts for line in text.splitlines())
    return INCHES_A_LETTER * max(map(len, lines), default=0)


def set_title(ax: "Axes", title: str) -> None:
    letters = max(30, int(size_in_points(ax)[0] / _POINTS_A_TITLE_LETTER))
    ax.set_title(textwrap.fill(title, letters), loc="left", fontsize=11, **PLAIN)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def save(figure: "Figure", path: files.FilePath) -> None:
    """Write a picture in the format that its name says, whole or not at all."""
    if (suffix := files.suffix(path)) not in _FORMATS or files.is_gzip(path):
        raise InputError(f"cannot write {path}: end its name in .{', .'.join(_FORMATS)}")
    with output.replacing(path) as file:
        figure.savefig(file, format=suffix, dpi=_DOTS_AN_INCH)
