"""Separate the scenes of some suites as `streambss separate` does, and print a line of scores each.

python -m benchmarks.yardstick chat overlap --method live --speech LibriSpeech/train-clean-5

`--method microphone` scores the first microphone, and `--method dry` the speech before the room.
"""

import argparse
import json

from benchmarks.yardstick.measure import measure, summarise
from benchmarks.yardstick.scenes import add_options, scenes
from benchmarks.yardstick.separate import add_method_options
from benchmarks.yardstick.suites import SUITES


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=SUITES, metavar="SUITE")
    add_options(parser)
    add_method_options(parser)
    parser.add_argument("--geometry", action="store_true", help="give the microphones' positions")
    parser.add_argument("--wer", action="store_true", help="also run the recogniser")
    parser.add_argument("--der", action="store_true", help="also score who spoke when")
    parser.add_argument("--each", action="store_true", help="also print a line per scene")
    return parser


def line(scores: list[dict], **names: object) -> str:
    return json.dumps(names | summarise(scores))


def main() -> None:
    options = parser().parse_args()
    for name in options.suites:
        scores = []
        for scene in scenes(name, options):
            scores.append(measure(scene, options))
            if options.each:
                print(line(scores[-1:], scene=scene.folder.name), flush=True)
        print(line(scores, suite=name, scenes=len(scores)), flush=True)


if __name__ == "__main__":
    main()
