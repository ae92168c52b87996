"""What goes to standard error beside errors: warnings and, on a terminal, signs of life."""

import contextlib
import sys
import time
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

from treequery.runtime import progress

if TYPE_CHECKING:
    from click._termui_impl import ProgressBar

PATIENCE = 0.5  # seconds of work before a bar appears
_STEPS = 1000


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class _Signs:
    """Listens to the library's progress: one notice of compiling, and a bar for each long work."""

    def __init__(self, draw_bars: bool) -> None:
        self._draw_bars = draw_bars
        self._started = time.monotonic()
        self._told_of_compiling = False
        self._bar: ProgressBar[int] | None = None

    def __call__(self, work: str, share: float) -> None:
        if work == progress.COMPILING:
            self._tell_of_compiling()
        elif self._draw_bars and time.monotonic() - self._started > PATIENCE:
            self._draw(work, share)

    def _tell_of_compiling(self) -> None:
        if not self._told_of_compiling:
            self._told_of_compiling = True
            self.say("Compiling kernels; later runs will start at once.")

    def _draw(self, work: str, share: float) -> None:
        import click

        if self._bar is None or self._bar.label != work:
            self.end_bar()
            if share >= 1:
                return
            self._bar = click.progressbar(length=_STEPS, label=work, file=sys.stderr)
        self._bar.update(int(share * _STEPS) - self._bar.pos)

    def say(self, message: str) -> None:
        self.end_bar()
        say(message)

    def end_bar(self) -> None:
        if self._bar is not None:
            self._bar.render_finish()
        self._bar = None


@contextlib.contextmanager
def attended(prints_answers: bool) -> Iterator[None]:
    """Show warnings and progress. A bar is left out where it would be drawn among the answers."""
    signs = _Signs(draw_bars=not (prints_answers and sys.stdout.isatty()))
    progress.listeners[:] = [signs] if sys.stderr.isatty() else []
    with warnings.catch_warnings():
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = lambda message, *_, **__: signs.say(f"Warning: {message}")
        try:
            yield
        finally:
            progress.listeners.clear()
            signs.end_bar()
