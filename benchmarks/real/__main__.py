"""Separate real recordings, and print a line of scores for each and one for all.

python -m benchmarks.real --method live --recordings DIR
python -m benchmarks.real --daemon --jobs 3 --recordings DIR
"""

import argparse
import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.real.score import MIX, recordings, score, summarise
from benchmarks.yardstick.separate import add_method_options, separate


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these recordings")
    parser.add_argument(
        "--recordings",
        type=Path,
        default=os.environ.get("YARDSTICK_RECORDINGS"),
        help="a folder with a folder for each; $YARDSTICK_RECORDINGS",
    )
    add_method_options(parser)
    parser.add_argument("--daemon", action="store_true", help="play them into `streambss run`")
    parser.add_argument("--jobs", type=int, default=1, help="daemons at once")
    return parser


def from_file(recording: Path, options: argparse.Namespace) -> dict[str, float]:
    separated = separate(recording / MIX, options)
    return score(recording, separated.streams, separated.speaker_ids)


def from_daemon(recording: Path, options: argparse.Namespace) -> dict[str, float]:
    from benchmarks.real.daemon import play

    given = {name: getattr(options, name) for name in ("speakers", "latency_ms", "profile")}
    flags = [f"--{name.replace('_', '-')}={v}" for name, v in given.items() if v is not None]
    received = play(recording / MIX, flags + ["--no-dereverb"] * (options.dereverb is False))
    figures = score(recording, received.streams, received.speaker_ids)
    return figures | {"lost_s": round(received.lost_s, 2)}


def main() -> None:
    options = parser().parse_args()
    if not options.recordings:
        raise SystemExit("name a folder of recordings with --recordings or $YARDSTICK_RECORDINGS")
    if options.daemon and (options.refined or options.bootstrap):
        raise SystemExit("--daemon scores the audio/ topics; leave out --refined and --bootstrap")
    found = {folder.name: folder for folder in recordings(options.recordings)}
    if unknown := set(options.names) - set(found):
        raise SystemExit(f"{options.recordings} has no {', '.join(sorted(unknown))}")
    chosen, scores = [found[name] for name in options.names or found], []
    with ThreadPoolExecutor(options.jobs) as pool:
        each, measure = (pool.map, from_daemon) if options.daemon else (map, from_file)
        for folder, row in zip(
            chosen, each(partial(measure, options=options), chosen), strict=True
        ):
            scores.append(row)
            print(json.dumps({"recording": folder.name, **row}), flush=True)
    print(json.dumps(summarise(scores)))


if __name__ == "__main__":
    main()
