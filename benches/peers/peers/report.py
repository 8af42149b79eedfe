"""Races as Markdown and as JSON."""

from __future__ import annotations

import json
import statistics
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from tabulate import tabulate

from .contenders import PEERS, PRODUCT
from .race import Race, Result


def number(value: float | None, scale: float = 1) -> str:
    if value is None:
        return "-"
    return f"{value * scale:.0f}" if 1000 <= value * scale + 0.5 < 1e9 else f"{value * scale:.3g}"


def table(rows: Sequence[Sequence[str]]) -> str:
    alignment = ["left", *["right"] * (len(rows[0]) - 1)]
    return tabulate(rows, "firstrow", "pipe", disable_numparse=True, colalign=alignment if rows[1:] else None)


def spread(result: Result) -> float | None:
    """The rounds' interquartile range over the reported time."""
    if not result.seconds or len(result.round_seconds) < 2:
        return None
    low, _, high = statistics.quantiles(result.round_seconds)
    return (high - low) / result.seconds


def details(race: Race) -> str:
    title = f"{race.model}, {race.threads} thread{'s' * (race.threads > 1)}"
    rows = [
        [title, "ms", "spread %", "GFLOP/s", "error", "compile s", "peak MB", "first ms", "workspace MB", "file MB"]
    ]
    failures = []
    for r in race.results:
        name = f"{r.engine} {r.setting}".rstrip()
        if r.failure:
            failures.append(f"- {name}: {'FAILED' if r.engine == PRODUCT else 'left out'}: {r.failure}")
        elif r.seconds or not r.trial_seconds:
            rows.append([
                name, number(r.seconds, 1e3), number(spread(r), 100), number(r.seconds and race.flops / r.seconds, 1e-9),
                number(r.error), number(r.compile_seconds), number(r.compile_peak_bytes, 1e-6),
                number(r.first_result_seconds, 1e3), number(r.workspace_bytes, 1e-6), number(r.artifact_bytes, 1e-6),
            ])  # fmt: skip
    return "\n".join([table(rows), "", *failures, *[""] * bool(failures)])


def summary(races: Sequence[Race]) -> str:
    engines = [e for e in (PRODUCT, *PEERS) if any(r.engine == e for race in races for r in race.results)]
    rows = [["ms", "threads", *engines, "fastest peer", "ratio"]]
    for race in races:
        times = {r.engine: r.seconds for r in race.results if r.seconds}
        cells = [number(times.get(engine), 1e3) for engine in engines]
        fastest = race.fastest_peer.engine if race.fastest_peer else "-"
        rows.append([race.model, str(race.threads), *cells, fastest, number(race.ratio)])
    count = sum(race.ratio is not None for race in races)
    mean = f"Geometric mean of fastest peer / tosa-aot: {number(geometric_mean(races))}"
    return f"{table(rows)}\n\n{mean}, over {count} of {len(races)} rows."


def geometric_mean(races: Sequence[Race]) -> float | None:
    ratios = [race.ratio for race in races if race.ratio]
    return statistics.geometric_mean(ratios) if ratios else None


def write_json(races: Sequence[Race], path: Path) -> None:
    records = [
        asdict(race) | {"ratio": race.ratio, "results": [asdict(r) | {"seconds": r.seconds} for r in race.results]}
        for race in races
    ]
    document = {"format": 1, "geometric_mean": geometric_mean(races), "races": records}
    path.write_text(json.dumps(document, indent=1) + "\n")
