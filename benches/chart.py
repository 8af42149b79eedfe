#!/usr/bin/env python3
"""Draws the README's chart as SVG, from the JSON files of `benches/peers/run`."""

import argparse
import json
from html import escape
from pathlib import Path
from typing import Any

LEFT, UNIT, ROW, TOP = 140, 150, 22, 40


def lead(race: dict[str, Any]) -> float:
    """The fastest peer's time over that of tosa-aot."""
    timed = [result for result in race["results"] if result["seconds"] and not result["failure"]]
    own = min(result["seconds"] for result in timed if result["engine"] == "tosa-aot")
    return float(min(result["seconds"] for result in timed if result["engine"] != "tosa-aot") / own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    races = [race for path in parser.parse_args().results for race in json.loads(path.read_text())["races"]]
    leads = {race["model"]: lead(race) for race in races if race["threads"] == 1}
    width, height = LEFT + round(UNIT * max(leads.values())) + 60, TOP + ROW * len(leads) + 24
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif"')
    print('font-size="13"><rect width="100%" height="100%" fill="white"/>')
    print('<text x="12" y="22" font-weight="bold">Speed over the fastest other engine, on one thread</text>')
    for row, (model, ratio) in enumerate(leads.items()):
        y, length = TOP + ROW * row, round(UNIT * ratio)
        print(f'<text x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{escape(model)}</text>')
        print(f'<rect x="{LEFT}" y="{y}" width="{length}" height="16" fill="#3b75c4"/>')
        print(f'<text x="{LEFT + length + 6}" y="{y + 13}">{ratio:.2f}\N{MULTIPLICATION SIGN}</text>')
    print(f'<path d="M{LEFT + UNIT} {TOP - 6}V{height - 22}" stroke="black" stroke-dasharray="3"/>')
    print(f'<text x="{LEFT + UNIT}" y="{height - 8}" text-anchor="middle">the fastest other engine</text></svg>')


if __name__ == "__main__":
    main()
