"""Stopping a command at once, whatever it is doing.

Python acts on Ctrl-C only between bytecodes, and one call into NumPy, Arrow or LLVM can take a minute. So the
command runs in a child process, and its parent only waits. On Ctrl-C the parent asks the child to stop, kills it if
that takes too long, and clears away its processes and unfinished files.
"""

import contextlib
import faulthandler
import logging
import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

_SECONDS_TO_STOP = 0.5
_SHOW_CURSOR = "\x1b[?25h"  # a progress bar hides it

_scratch: Path | None = None  # the child's temporary folder, which the parent removes
_stopping = False


def supervise(command: Callable[[], None]) -> None:
    """Call this before any thread starts. Windows cannot fork, so there Ctrl-C is Python's own."""
    if sys.platform == "win32":
        return command()
    # A background job, or one under nohup, is meant to ignore some of these.
    stops = [s for s in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) != signal.SIG_IGN]
    signal.pthread_sigmask(signal.SIG_BLOCK, stops)  # until each process has its handlers
    scratch = Path(tempfile.mkdtemp(prefix="abm-"))
    lifeline, parents_end = os.pipe()
    if child := os.fork():
        _Parent(child, scratch).wait(stops)
    os.close(parents_end)
    _become_child(scratch, lifeline)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, stops)
    command()


def is_stopping() -> bool:
    """Whether the parent has asked this command to stop, and will tell the user so."""
    return _stopping


def remove_at_end(draft: Path) -> None:
    """Have this file removed, if it is still there when the command ends or is killed."""
    if _scratch is not None:
        (_scratch / f"{draft.name}.draft").symlink_to(draft)


def show_stack_on_stop() -> None:
    if _scratch is not None:
        faulthandler.register(signal.SIGTERM, all_threads=False, chain=True)


def _become_child(scratch: Path, lifeline: int) -> None:
    global _scratch

    def leave_with_parent() -> None:
        os.read(lifeline, 1)
        _clear(scratch)
        os._exit(1)

    _scratch, tempfile.tempdir = scratch, str(scratch)
    # A terminal signals every process of the command. Workers inherit this, so are deaf even while they start.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _stop)
    # The process that frees a killed pool's semaphores would report each as a leak.
    filters = [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"]
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _stop(*_: object) -> None:
    global _stopping
    if not _stopping:
        _stopping = True
        # Libraries that are cut short fail in their own ways, none of which is news.
        sys.excepthook = sys.unraisablehook = threading.excepthook = _ignore
        logging.disable()
        raise KeyboardInterrupt


def _ignore(*_: object) -> None:
    pass


def _clear(scratch: Path) -> None:
    for link in scratch.glob("*.draft"):
        with contextlib.suppress(OSError):
            link.readlink().unlink()
    shutil.rmtree(scratch, ignore_errors=True)


class _Parent:
    def __init__(self, child: int, scratch: Path) -> None:
        self._child, self._scratch = child, scratch
        self._received = 0  # the signal
        self._family: set[Any] = set()

    def wait(self, stops: list[signal.Signals]) -> NoReturn:
        for number in stops:
            signal.signal(number, self._ask_to_stop)
        signal.signal(signal.SIGALRM, self._kill)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, stops)
        status = os.waitstatus_to_exitcode(os.waitpid(self._child, 0)[1])
        signal.pthread_sigmask(signal.SIG_BLOCK, [*stops, signal.SIGALRM])
        self._end(status)

    def _ask_to_stop(self, number: int, _: object) -> None:
        if not self._received:
            self._received = number
            self._note_family()
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._child, signal.SIGTERM)
            signal.setitimer(signal.ITIMER_REAL, _SECONDS_TO_STOP)

    def _kill(self, *_: object) -> NoReturn:
        self._note_family()
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._child, signal.SIGKILL)
        self._end(-signal.SIGKILL)  # without waiting while the system takes back its memory

    def _note_family(self) -> None:
        import psutil

        with contextlib.suppress(psutil.Error):
            self._family.update(psutil.Process(self._child).children(recursive=True))

    def _end(self, status: int) -> NoReturn:
        for process in self._family:
            with contextlib.suppress(OSError):
                if process.is_running() and os.getpgid(process.pid) == os.getpgrp():  # a browser has its own group
                    os.kill(process.pid, signal.SIGTERM)
        _clear(self._scratch)
        message = _SHOW_CURSOR if status < 0 and os.isatty(2) else ""
        if self._received and status:
            message, status = f"{message}Interrupted.\n", 128 + self._received
        elif status < 0:
            cause = ", most likely for want of memory" if status == -signal.SIGKILL else ""
            message += f"Error: the process was ended by {signal.Signals(-status).name}{cause}\n"
            status = 128 - status
        with contextlib.suppress(OSError):  # the terminal may have gone
            os.write(2, message.encode())
        if self._received and status:
            # A shell leaves a loop of commands only if one dies of the signal.
            signal.signal(self._received, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [self._received])
            signal.raise_signal(self._received)
        os._exit(status)
