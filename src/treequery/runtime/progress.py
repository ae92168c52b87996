"""Long work says how far it is. The command line listens; for the library, nobody does."""

from collections.abc import Callable

COMPILING = "compiling"

listeners: list[Callable[[str, float], None]] = []


def report(work: str, share: float) -> None:
    for listen in listeners:
        listen(work, share)
