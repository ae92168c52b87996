"""Run the command, or a script, in a process of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[1]
TOWNS = [ROOT / "examples/towns.csv", "--node", "town", "--parent", "toward", "--length", "km"]
TRIPS = ROOT / "examples/trips.csv"
PATIENCE = 600  # seconds, after which a process counts as hung


def start(*words, env=None, limits=None, **options):
    """`limits` is a shell command, such as `ulimit -v 100`, to run first."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    environment |= {name: str(value) for name, value in (env or {}).items()}
    shell = ["sh", "-c", f'{limits}; exec "$@"', "sh"] if limits else []
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
    command = [*shell, sys.executable, *map(str, words)]
    return subprocess.Popen(command, env=environment, text=True, **streams)


def command(*words, **options):
    return start("-m", "treequery", *words, **options)


def finish(process, given=None):
    """The exit status, the output and the errors."""
    try:
        out, err = process.communicate(given, timeout=PATIENCE)
    finally:
        process.kill()
    return process.returncode, out, err


def output_of(process):
    status, out, err = finish(process)
    assert status == 0, err
    return out.strip()


def script(code, *arguments, **options):
    return start("-c", textwrap.dedent(code), *arguments, **options)
