"""Checks every contender on one model, then times them in interleaved rounds."""

from __future__ import annotations

import math
import random
import statistics
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial

from .contenders import PRODUCT, Contender
from .store import Entry
from .worker import Session, Worker, WorkerError

TURN_SECONDS = 0.15
TRIAL_ROUNDS = 3


@dataclass
class Result:
    engine: str
    setting: str
    failure: str | None = None
    error: float | None = None
    compile_seconds: float | None = None
    compile_peak_bytes: int | None = None
    artifact_bytes: int | None = None
    workspace_bytes: int | None = None
    first_result_seconds: float | None = None
    trial_seconds: float | None = None
    round_seconds: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float | None:
        """The mean of the faster half of the rounds: a shared host slows whole rounds at random."""
        if self.failure or not self.round_seconds:
            return None
        return statistics.fmean(sorted(self.round_seconds)[: (len(self.round_seconds) + 1) // 2])


@dataclass
class Race:
    model: str
    threads: int
    flops: int
    results: list[Result]

    @property
    def product(self) -> Result:
        return next(r for r in self.results if r.engine == PRODUCT)

    @property
    def fastest_peer(self) -> Result | None:
        peers = [r for r in self.results if r.engine != PRODUCT and r.seconds]
        return min(peers, key=lambda r: r.seconds or math.inf, default=None)

    @property
    def ratio(self) -> float | None:
        """Above 1, tosa-aot wins."""
        peer = self.fastest_peer
        return peer.seconds / self.product.seconds if peer and peer.seconds and self.product.seconds else None


@dataclass
class Lane:
    worker: Worker
    result: Result

    @contextmanager
    def recording_failure(self) -> Iterator[None]:
        try:
            yield
        except WorkerError as error:
            self.result.failure = str(error)
            self.worker.close()

    def check(self) -> None:
        error, passed = self.worker.ask(Session.check, self.result.engine != PRODUCT)
        self.result.error = error if math.isfinite(error) else None
        if not passed:
            size = f"error {error:.3g}" if math.isfinite(error) else "a NaN, or wrong type or shape"
            raise WorkerError(f"wrong output: {size}")


def running(lanes: Sequence[Lane]) -> list[Lane]:
    return [lane for lane in lanes if not lane.result.failure]


def time_rounds(lanes: Sequence[Lane], rounds: int) -> None:
    order = random.Random(0)
    for _ in range(rounds):
        for lane in order.sample(running(lanes), len(running(lanes))):
            with lane.recording_failure():
                lane.result.round_seconds.append(statistics.median(lane.worker.ask(Session.time, TURN_SECONDS)))


def best_settings(lanes: Sequence[Lane]) -> list[Lane]:
    """One lane per engine, chosen in trial rounds that do not count."""
    time_rounds(lanes, TRIAL_ROUNDS)
    best: dict[str, Lane] = {}
    for lane in sorted(running(lanes), key=lambda lane: min(lane.result.round_seconds)):
        lane.result.trial_seconds, lane.result.round_seconds = min(lane.result.round_seconds), []
        best.setdefault(lane.result.engine, lane)
    return list(best.values())


def run(entry: Entry, contenders: Sequence[Contender], threads: int, rounds: int) -> Race:
    results, lanes = [], []
    with ExitStack() as stack:
        for contender in contenders:
            result = Result(contender.engine, contender.setting)
            results.append(result)
            if build := contender.build:
                result.compile_seconds, result.compile_peak_bytes = build.seconds, build.peak_bytes
                result.failure = build.failure
            if result.failure:
                continue
            lane = Lane(stack.enter_context(closing(Worker(entry, threads))), result)
            lanes.append(lane)
            with lane.recording_failure():
                loader = partial(contender.loader, contender.artifact, threads)
                loaded = lane.worker.ask(Session.load, loader, contender.library)
                result.first_result_seconds, result.workspace_bytes = loaded
                result.artifact_bytes = contender.artifact.stat().st_size
                lane.check()
        if rounds:
            lanes = best_settings(lanes)
            time_rounds(lanes, rounds)
            for lane in running(lanes):  # Still right after many calls?
                with lane.recording_failure():
                    lane.check()
    return Race(entry.name, threads, entry.flops, results)
