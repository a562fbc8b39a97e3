"""Ending the command on a signal, with no process or file left behind. The library installs no handler."""

import os
import signal
import socket
import threading
import time
from typing import Any

from atmost._support.files import discard_drafts

_ENDING = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_SECONDS_TO_UNWIND = 2
_received: list[int] = []


def end_on_signals() -> None:
    """Make each of them act as Ctrl-C, which every search, query and draft already cleans up after."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach(), warn_on_full_buffer=False)
    threading.Thread(target=_end_if_stuck, args=[reader], daemon=True).start()
    for number in _ENDING:
        # nohup, and a shell's background jobs, ask for a signal to be ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)


def signal_status() -> int | None:
    """The exit status for the signal that came, if one did."""
    return 128 + _received[0] if _received else None


def _interrupt(number: int, _: Any) -> None:
    _received.append(number)
    # A second one would cut the cleaning up short.
    if len(_received) == 1:
        raise KeyboardInterrupt


def _end_if_stuck(wakeups: socket.socket) -> None:
    """Python runs no handler during a long call into the compiler or a solver, and waits for threads as it exits."""
    while (number := wakeups.recv(1)[0]) not in _ENDING:
        pass
    time.sleep(_SECONDS_TO_UNWIND)
    try:
        from multiprocessing import active_children

        for worker in active_children():
            worker.terminate()
        discard_drafts()
    finally:
        os._exit(128 + number)
