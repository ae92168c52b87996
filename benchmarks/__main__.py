"""Print the figures of docs/performance.md. Every answer that is timed is also checked."""

import argparse
import importlib
import tempfile
from pathlib import Path

SECTIONS = sorted(
    {path.stem for path in Path(__file__).parent.glob("[a-z]*.py")} - {"chart", "harness", "inputs"}
)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=" ".join(SECTIONS))
    parser.add_argument("--textbook", type=Path, help="folder of built textbook programs")
    parser.add_argument("--data", type=Path, help="folder of the real trees")
    parser.add_argument("--huge", action="store_true", help="also run 10^8 nodes (12 GB)")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    for section in options.sections or SECTIONS:
        with tempfile.TemporaryDirectory() as folder:
            options.folder = Path(folder)
            importlib.import_module(f"benchmarks.{section}").run(options)


main()
