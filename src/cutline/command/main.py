"""The process around a command: progress, errors, interrupts and exit codes."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

from cutline.basics.errors import InputError
from cutline.basics.options import on_command_line
from cutline.basics.progress import current_step
from cutline.basics.wording import printable
from cutline.command.parser import parse

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141
_SECONDS_BEFORE_PROGRESS = 0.7


def main(arguments: Sequence[str] | None = None) -> int:
    # cutline does no large linear algebra, and idle BLAS threads would spin against the readers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if arguments is None:
        # This process is ours. Collecting garbage through the imports, and again at exit, is a fifth of a short run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        atexit.register(_let_go_of_standard_error)
    if sys.stdout is None:
        return PIPE_CLOSED
    token = on_command_line.set(True)
    try:
        return _run(sys.argv[1:] if arguments is None else arguments)
    except InputError as error:
        return _complain(str(error))
    except MemoryError:
        return _complain("There is not enough memory for this input.")
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        # Python flushes standard output again on exit, and would report the same error.
        if sys.stdout is sys.__stdout__:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):
            return PIPE_CLOSED
        return _complain(f"Could not write: {error.strerror or error}.")
    finally:
        on_command_line.reset(token)


def _let_go_of_standard_error() -> None:
    """Python exits with 120 if its last flush fails, and that would hide the status."""
    try:
        if sys.stderr is not None:
            sys.stderr.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _run(arguments: Sequence[str]) -> int:
    options = parse(arguments)
    with _progress() if os.isatty(2) else nullcontext(), _termination_as_interrupt():
        from cutline.command.run import run

        text, code = run(options)
    print(text, flush=True)
    return code


def _complain(message: str) -> int:
    """The exit code must tell, even if nobody reads standard error."""
    with suppress(OSError, ValueError):
        if sys.stderr is not None:
            print(f"cutline: {printable(message, 4000)}", file=sys.stderr, flush=True)
    return BAD_INPUT


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """So that a job that is told to stop still removes its temporary files."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _progress() -> Iterator[None]:
    done = threading.Event()

    def show() -> None:
        if done.wait(_SECONDS_BEFORE_PROGRESS):
            return
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        columns = (SpinnerColumn("line"), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
            task = progress.add_task(current_step())
            while not done.wait(0.1):
                progress.update(task, description=current_step())

    watcher = threading.Thread(target=show, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
