"""Exports models, checks tosa-aot's outputs on them, then times it beside its peers."""

import argparse
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

from . import contenders, exporting, race, report
from .store import DEFAULT_ZOO, Entry


def arguments() -> argparse.Namespace:
    def integers(text: str) -> list[int]:
        return [int(n) for n in text.split(",")]

    parser = argparse.ArgumentParser("benches/peers/run", description=__doc__)
    parser.add_argument("--only", type=re.compile, default="", metavar="REGEX", help="models whose name matches")
    parser.add_argument("--int8-models", type=Path, metavar="DIR", help="where the published .tflite files are")
    parser.add_argument("--threads", type=integers, default=[1], metavar="1,2")
    parser.add_argument("--flags", type=shlex.split, default=[], help="more for tosa-aot, as --flags='...'")
    parser.add_argument("--peers", default=",".join(contenders.PEERS), help="default: %(default)s")
    parser.add_argument("--check-only", action="store_true", help="no peers and no timing")
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--zoo", type=Path, default=DEFAULT_ZOO, metavar="DIR", help="default: %(default)s")
    parser.add_argument("--json", type=Path, metavar="FILE")
    args = parser.parse_args()

    args.peers = [] if args.check_only else args.peers.split(",")
    args.entries = [Entry(args.zoo.absolute() / name) for name in exporting.RECIPES if args.only.search(name)]
    if unknown := set(args.peers) - set(contenders.PEERS):
        parser.error(f"no such peer: {', '.join(sorted(unknown))}")
    if not args.entries:
        parser.error(f"--only matches none of {', '.join(exporting.RECIPES)}")
    if not all(1 <= count <= len(os.sched_getaffinity(0)) for count in args.threads):
        parser.error(f"--threads must be from 1 to {len(os.sched_getaffinity(0))} on this machine")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    return args


def main() -> int:
    args = arguments()
    problems = exporting.export([entry for entry in args.entries if not entry.complete], args.int8_models)
    races = []
    for entry in (entry for entry in args.entries if entry.complete):
        with tempfile.TemporaryDirectory() as scratch:
            field = [contenders.product(entry, Path(scratch), args.flags)]
            field += [contender for peer in args.peers for contender in contenders.PEERS[peer](entry)]
            for threads in args.threads:
                races.append(race.run(entry, field, threads, 0 if args.check_only else args.rounds))
                print(report.details(races[-1]), flush=True)

    if args.json:
        report.write_json(races, args.json)
    if races and not args.check_only:
        print(report.summary(races))
    problems += [f"{r.model}: {r.product.failure}" for r in races if r.product.failure]
    problems += [] if races else ["no model could be run"]
    for problem in dict.fromkeys(problems):
        print(f"FAILED {problem}", file=sys.stderr)
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
