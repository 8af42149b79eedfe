"""One engine per process. The process is stopped whenever it is not its turn,
so that its spinning threads can take nothing from another engine."""

from __future__ import annotations

import ctypes
import gc
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from . import accuracy
from .engines import Bind
from .store import Entry

PR_SET_PDEATHSIG = 1
REPLY_SECONDS = 600


class WorkerError(Exception):
    """The engine raised, crashed or hung."""


def cpus(count: int) -> list[int]:
    """The CPUs that every engine gets: distinct cores first, their siblings last."""

    def is_sibling(cpu: int) -> bool:
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        return siblings.exists() and siblings.read_text().replace("-", ",").split(",")[0].strip() != str(cpu)

    return sorted(os.sched_getaffinity(0), key=lambda cpu: (is_sibling(cpu), -cpu))[:count]


class Session:
    """The side that lives in the worker process."""

    def __init__(self, entry: Entry) -> None:
        self.cases = entry.cases()

    def load(self, loader: Callable[[], Bind], library: str) -> tuple[float, int | None]:
        """Seconds from load to first result, the library's import aside; and workspace bytes."""
        __import__(library)
        start = time.perf_counter()
        self.bind = loader()
        self.call = self.bind(self.cases[0].inputs)
        self.call.run()
        return time.perf_counter() - start, self.call.workspace_bytes

    def check(self, peer: bool) -> tuple[float, bool]:
        """The worst error over all cases, and whether that passes."""
        worst = 0.0
        for case in self.cases:
            inputs = [array.copy() for array in case.inputs]
            self.call = self.bind(inputs)
            self.call.run()
            worst = max(worst, accuracy.error(self.call.results(), case.expected))
            if any(after.tobytes() != before.tobytes() for after, before in zip(inputs, case.inputs, strict=True)):
                raise ValueError("an input was overwritten")
        return worst, worst <= accuracy.tolerance(self.cases[0].expected, peer)

    def time(self, seconds: float) -> list[float]:
        """Latencies of one turn. Its first quarter, at least one call, refills the caches and is not counted."""
        run, clock = self.call.run, time.perf_counter
        start = clock()
        run()
        while clock() < start + seconds / 4:
            run()
        latencies: list[float] = []
        while not latencies or clock() < start + seconds:
            before = clock()
            run()
            latencies.append(clock() - before)
        return latencies


def serve(connection: Connection, entry: Entry) -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # Never outlive the benchmark.
    os.dup2(os.open(entry / "engines.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    gc.disable()
    session = Session(entry)
    while True:
        method, arguments = connection.recv()
        try:
            connection.send(method(session, *arguments))
        except Exception as error:  # noqa: BLE001 - whatever an engine raises is its result.
            connection.send(WorkerError(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"))


class Worker:
    def __init__(self, entry: Entry, threads: int) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=serve, args=(theirs, entry))
        everywhere = os.sched_getaffinity(0)
        os.sched_setaffinity(0, cpus(threads))  # Inherited before the child can start a thread.
        self._process.start()
        os.sched_setaffinity(0, everywhere)
        theirs.close()

    def ask(self, method: Callable[..., Any], *arguments: object) -> Any:
        """Wakes the process, has it call a method of its Session, and stops it again."""
        pid = self._process.pid
        assert pid is not None
        try:
            os.kill(pid, signal.SIGCONT)
            self._connection.send((method, arguments))
            if not self._connection.poll(REPLY_SECONDS):
                raise WorkerError(f"no answer in {REPLY_SECONDS} s")
            reply = self._connection.recv()
        except (EOFError, OSError):
            self._process.join()
            raise WorkerError(f"process died with exit code {self._process.exitcode}") from None
        os.kill(pid, signal.SIGSTOP)
        os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if isinstance(reply, WorkerError):
            raise reply
        return reply

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._connection.close()
