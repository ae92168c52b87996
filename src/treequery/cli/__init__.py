"""The `treequery` command as a process: its signals, its errors and its exit status.

`commands` declares the commands, and `jobs` says what each does. Click, NumPy and Polars are each
imported only once a command needs them.
"""

import contextlib
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from treequery.cli import solving, terminal
from treequery.errors import TreeQueryError

DONE, BAD_INPUT, INTERRUPTED = 0, 2, 130


def _dispatch(words: Sequence[str]) -> int:
    if solving.is_plain(words):
        solving.solve(*words[1:])
        return DONE

    import click

    from treequery.cli.commands import treequery

    try:
        return treequery.main(words, "treequery", standalone_mode=False) or DONE
    except click.Abort:
        return INTERRUPTED
    except click.ClickException as error:
        error.show()
        return BAD_INPUT


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    try:
        status = _dispatch(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except (BrokenPipeError, SystemExit):  # Click turns a closed pipe into an exit
        return DONE
    except (TreeQueryError, MemoryError) as error:
        terminal.say(f"Error: {str(error) or 'there is not enough memory'}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        terminal.say(f"Error: {place}{error.strerror or error}")
    return BAD_INPUT


def _stop_as_on_ctrl_c() -> None:
    """So that drafts are removed. A signal that is ignored, as under `nohup`, stays ignored."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def run() -> NoReturn:
    """`main` as a process that starts and ends quickly: no garbage collection and no teardown."""
    gc.disable()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("NUMBA_OPT", "0")  # a checkout then optimises each kernel just once
    threads = os.environ.get("TREEQUERY_THREADS", "")
    if threads.isdecimal() and int(threads):
        os.environ.setdefault("POLARS_MAX_THREADS", threads)
    _stop_as_on_ctrl_c()
    status = main()
    with contextlib.suppress(OSError):
        sys.stderr.flush()
        sys.stdout.flush()
    os._exit(status)
