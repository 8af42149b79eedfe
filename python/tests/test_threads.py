"""Calls from several threads, and from a forked child."""

import contextlib
import faulthandler
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from common import Case, integers, sizes

import tosa_aot

STEP = integers([1, 1])


@contextlib.contextmanager
def during_a_call(function: tosa_aot.Function) -> Iterator[None]:
    """Python is kept from switching threads, so the body runs only once a call has let go of the GIL."""
    stop = threading.Event()

    def call() -> None:
        while not stop.is_set():
            function(STEP)

    caller, interval = threading.Thread(target=call), sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        caller.start()
        yield
    finally:
        stop.set()
        sys.setswitchinterval(interval)
        caller.join()


class Threads(Case):
    def setUp(self) -> None:
        # What fails here hangs.
        faulthandler.dump_traceback_later(300, exit=True)
        self.addCleanup(faulthandler.cancel_dump_traceback_later)

    def test_calls_on_one_model_take_turns(self) -> None:
        model = sizes()

        def work(rows: int) -> list[int]:
            given, totals = np.full((rows, 3), rows, np.int32), []
            for _ in range(500):
                self.assert_same(model(given, given)[0], 2 * given)
                totals.append(int(model.functions["count"](STEP)[0]))
            return totals

        with ThreadPoolExecutor(4) as pool:
            totals = sorted(total for own in pool.map(work, [1, 7, 33, 80]) for total in own)
        self.assertEqual(totals, list(range(101, 2101)))

    def test_a_call_releases_the_gil(self) -> None:
        model = sizes()
        with during_a_call(model.functions["count"]):
            self.assert_same(model.new_context().functions["count"](STEP), integers([101, 201]))

    def test_a_forked_child_never_waits_for_its_parents_call(self) -> None:
        idle, busy = sizes(), sizes()
        with during_a_call(busy.functions["count"]), warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            if not (child := os.fork()):
                status = 1
                try:
                    self.assertRaisesRegex(tosa_aot.RunError, "new_context", busy.reset)
                    for model in idle, busy.new_context():
                        self.assert_same(model.functions["count"](STEP), integers([101, 201]))
                    status = 0
                finally:
                    os._exit(status)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
