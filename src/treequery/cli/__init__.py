"""The `treequery` command. Numba and Polars are imported only once a command needs them."""

import contextlib
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from treequery.cli.commands import treequery
from treequery.errors import TreeQueryError

BAD_INPUT, INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    try:
        status = treequery.main(arguments, "treequery", standalone_mode=False)
        sys.stdout.flush()
        return status or 0
    except click.Abort:
        return INTERRUPTED
    except (BrokenPipeError, SystemExit):  # Click turns a closed pipe into an exit
        return 0
    except click.ClickException as error:
        error.show()
    except (TreeQueryError, MemoryError) as error:
        click.echo(f"Error: {error or 'there is not enough memory'}", err=True)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        click.echo(f"Error: {place}{error.strerror or error}", err=True)
    return BAD_INPUT


def run() -> NoReturn:
    """`main` as a process that starts and ends quickly: no garbage collection and no teardown."""
    gc.disable()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if (threads := os.environ.get("TREEQUERY_THREADS", "")).isdecimal() and int(threads):
        os.environ.setdefault("POLARS_MAX_THREADS", threads)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are removed
    status = INTERRUPTED
    with contextlib.suppress(KeyboardInterrupt):
        status = main()
    with contextlib.suppress(OSError):
        sys.stderr.flush()
        sys.stdout.flush()
    os._exit(status)
