"""The `solve` command. Importing Click would take a tenth of its time, so it can do without."""

from collections.abc import Sequence

from treequery.cli import terminal
from treequery.errors import placed

PROBLEMS = ("climb", "merchant", "hotels")


def is_plain(words: Sequence[str]) -> bool:
    """Whether these words are `solve PROBLEM [FILE]`, with nothing for a parser to do."""
    match words:
        case ["solve", problem] | ["solve", problem, "-"]:
            return problem in PROBLEMS
        case ["solve", problem, path]:
            return problem in PROBLEMS and not path.startswith("-")
    return False


def solve(problem: str, path: str = "-") -> None:
    from treequery import problems
    from treequery.io import files, output

    with terminal.attended(prints_answers=True), placed(files.name_of(path)):
        content = files.whole_bytes(path)
        with output.standard_output() as out:
            problems.solve(problem, content, out)
