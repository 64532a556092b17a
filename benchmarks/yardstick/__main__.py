"""Separate the scenes of some suites as `streambss separate` does, and print a line of scores each.

python -m benchmarks.yardstick overlap meeting --method live --speech LibriSpeech/train-clean-5
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.yardstick.scenes import Scene, add_options, scenes
from benchmarks.yardstick.score import read_streams, score, summarise
from benchmarks.yardstick.suites import SUITES
from streambss.batch import runner
from streambss.batch.bootstrap import Bootstrap
from streambss.batch.method import Job
from streambss.cli.options import separation
from streambss.config import load_config


def measure(scene: Scene, options: argparse.Namespace) -> dict:
    if options.method == "dry":
        return score(scene, scene.read("dry"), options.wer)
    if options.method == "microphone":
        return score(scene, scene.read()[[0] * len(scene.facts["words"])], options.wer)
    overrides = separation(options.speakers, options.latency_ms, options.dereverb, options.profile)
    config = load_config(None, overrides | {f"array.{k}": v for k, v in scene.array.items()})
    with tempfile.TemporaryDirectory() as folder:
        job = Job(
            (scene.mix,),
            Path(folder),
            config,
            options.method,
            options.refined,
            bootstrap=Bootstrap(options.bootstrap),
        )
        result = runner.run(job)
        return score(scene, read_streams(job.folder), options.wer) | {"result": result}


def line(scores: list[dict], **names: object) -> str:
    figures: dict[str, object] = {**names, **summarise(scores)}
    if results := [s["result"] for s in scores if "result" in s]:
        cpu_s, audio_s = (sum(r[key] for r in results) for key in ("cpu_seconds", "duration_s"))
        figures["cpu_per_audio_s"] = round(cpu_s / audio_s, 4)
        counted = [len(s["result"]["speakers"]) == len(s["stream_of"]) for s in scores]
        figures["right_count"] = sum(counted)
    return json.dumps(figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suites", nargs="+", choices=SUITES, metavar="SUITE")
    add_options(parser)
    parser.add_argument("--method", default=Job.method, help="or 'microphone' or 'dry'")
    parser.add_argument("--speakers", type=int)
    parser.add_argument("--latency-ms", type=float)
    parser.add_argument("--dereverb", action=argparse.BooleanOptionalAction)
    parser.add_argument("--profile")
    parser.add_argument("--bootstrap", type=int, default=0, metavar="B")
    parser.add_argument("--refined", action="store_true")
    parser.add_argument("--wer", action="store_true", help="also run the recogniser")
    parser.add_argument("--each", action="store_true", help="also print a line per scene")
    options = parser.parse_args()
    for name in options.suites:
        scores = []
        for scene in scenes(name, options):
            scores.append(measure(scene, options))
            if options.each:
                print(line(scores[-1:], scene=scene.folder.name), flush=True)
        print(line(scores, suite=name, scenes=len(scores)), flush=True)


if __name__ == "__main__":
    main()
