"""What goes to standard error beside errors: warnings and, on a terminal, signs of life."""

import contextlib
import sys
import time
import warnings
from collections.abc import Iterator
from typing import Any

import click

from treequery.runtime import progress

_PATIENCE = 0.5  # seconds of work before a bar appears
_STEPS = 1000


def say(message: object) -> None:
    click.echo(message, err=True)


class _Signs:
    def __init__(self, draw_bars: bool) -> None:
        self._draw_bars, self._started, self._told = draw_bars, time.monotonic(), False
        self._bar: Any = None

    def __call__(self, work: str, share: float) -> None:
        if work == progress.COMPILING:
            if not self._told:
                self.close()
                say("Compiling kernels; later runs will start at once.")
            self._told = True
        elif self._draw_bars and time.monotonic() - self._started > _PATIENCE:
            if self._bar is None or self._bar.label != work:
                self.close()
                if share >= 1:
                    return
                self._bar = click.progressbar(length=_STEPS, label=work, file=sys.stderr)
            self._bar.update(int(share * _STEPS) - self._bar.pos)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.render_finish()
        self._bar = None


@contextlib.contextmanager
def attended(prints_answers: bool) -> Iterator[None]:
    """A bar is left out where it would be drawn among the answers."""
    signs = _Signs(draw_bars=not (prints_answers and sys.stdout.isatty()))
    progress.listeners[:] = [signs] if sys.stderr.isatty() else []
    with warnings.catch_warnings():
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
        try:
            yield
        finally:
            progress.listeners.clear()
            signs.close()
