"""Logging, progress and interruption, as the long-running commands share them."""

import atexit
import logging
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from logging.handlers import QueueHandler, QueueListener

from streambss.errors import printable

BACKLOG = 1000  # log lines that may wait for a blocked standard error
SYSLOG_PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}  # the rest are 3


def start_logging(level: int) -> None:
    """Lines are written by a thread, so that a slow terminal or journal holds up no audio."""
    lines: queue.Queue[logging.LogRecord] = queue.Queue(BACKLOG)
    handler = _Dropping(lines)
    handler.setFormatter(_Lines(journal=_stderr_is_journal()))
    logger = logging.getLogger("streambss")
    logger.addHandler(handler)
    logger.setLevel(level)
    listener = QueueListener(lines, logging.StreamHandler())
    listener.start()
    atexit.register(listener.stop)


@contextmanager
def progress_bar(name: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Gives the function that advances it. It shows only on a terminal, and leaves no trace."""
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:]
    with Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),  # else what is meant for a file would be lost
        disable=not console.is_terminal,
    ) as progress:
        yield partial(progress.advance, progress.add_task(printable(name), total=total))


def exit_on(*signals: signal.Signals, code: int) -> None:
    """Leave by an exception, so that everything is cleaned up."""

    def leave(number: int, frame: object) -> None:
        if number == signal.SIGHUP:  # a closing terminal sends another, in mid-cleanup
            signal.signal(number, signal.SIG_IGN)
        sys.exit(code)

    for number in signals:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, leave)

    def insist(lost: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception in a destructor or a C callback, and numba runs many."""
        again = {SystemExit: signals[0], KeyboardInterrupt: signal.SIGINT}.get(lost.exc_type)
        if again:
            threading.Timer(0.01, os.kill, (os.getpid(), again)).start()
        else:
            sys.__unraisablehook__(lost)

    sys.unraisablehook = insist


class _Dropping(QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        with suppress(queue.Full):
            super().enqueue(record)


class _Lines(logging.Formatter):
    """The journal has its own timestamps, and reads a priority from the start of each line."""

    def __init__(self, journal: bool) -> None:
        super().__init__()
        self._journal = journal

    def format(self, record: logging.LogRecord) -> str:
        lines = [printable(record.getMessage())]
        if record.exc_info:
            lines += self.formatException(record.exc_info).splitlines()
        if self._journal:
            prefix = f"<{SYSLOG_PRIORITIES.get(record.levelno, 3)}>"
        else:
            prefix = f"{self.formatTime(record, '%H:%M:%S')} {record.levelname.lower()}: "
        return "\n".join(prefix + line for line in lines)


def _stderr_is_journal() -> bool:
    stderr = os.fstat(2)
    return os.environ.get("JOURNAL_STREAM") == f"{stderr.st_dev}:{stderr.st_ino}"
