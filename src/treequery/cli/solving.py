"""The `solve` command. Importing Click would take a tenth of its time, so it can do without."""

import threading
from collections.abc import Callable, Sequence

from treequery.cli import terminal
from treequery.errors import placed
from treequery.io import files, output

PROBLEMS = ("climb", "merchant", "hotels")


def is_plain(words: Sequence[str]) -> bool:
    """Whether these words are `solve PROBLEM [FILE]`, with nothing for a parser to do."""
    match words:
        case ["solve", problem] | ["solve", problem, "-"]:
            return problem in PROBLEMS
        case ["solve", problem, path]:
            return problem in PROBLEMS and not path.startswith("-")
    return False


def _start_reading(path: str) -> Callable[[], bytes | bytearray]:
    """Read on another thread. The function that is returned waits for the content."""
    outcome: list[bytes | bytearray | Exception] = []

    def read() -> None:
        try:
            outcome.append(files.whole_bytes(path))
        except Exception as error:
            outcome.append(error)

    def content() -> bytes | bytearray:
        reader.join()
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    return content


def solve(problem: str, path: str = "-") -> None:
    with terminal.attended(prints_answers=True), placed(files.name_of(path)):
        content = _start_reading(path)  # while NumPy is imported
        from treequery import problems

        with output.standard_output() as out:
            problems.solve(problem, content(), out)
