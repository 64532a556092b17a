"""Scenes through the paced daemon and `streambss transcribe`: cpWER, speakers and repeats.

python -m benchmarks.live_transcript scenes/*/meeting-* --model base
"""

import argparse
import json
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.paced import paced_daemon
from benchmarks.words import cp_errors, plain
from tests.support import STREAMBSS

PHRASE = 5  # words; a run this long that is printed more often than it was said is a repeat


def phrases(text: str) -> list[tuple[str, ...]]:
    words = plain(text).split()
    return [tuple(words[n : n + PHRASE]) for n in range(len(words) - PHRASE + 1)]


def repeated_lines(said: list[str], lines: list[str]) -> int:
    allowed = Counter(phrase for text in said for phrase in phrases(text))
    printed, repeats = Counter(), 0
    for line in lines:
        printed.update(phrases(line))
        repeats += any(printed[phrase] > max(1, allowed[phrase]) for phrase in phrases(line))
    return repeats


def measure(scene: Path, model: str, show: bool) -> dict[str, int]:
    with paced_daemon(scene / "mix.wav") as endpoint:
        command = [*STREAMBSS, "transcribe", "--connect", endpoint, "--model", model]
        result = subprocess.run([*command, "--format", "jsonl"], capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(result.stderr)
    if show:
        print(result.stdout + result.stderr, end="")
    lines = [json.loads(row) for row in result.stdout.splitlines()]
    heard = defaultdict(str)
    for line in sorted(lines, key=lambda line: line["start_s"]):
        heard[line["speaker"]] += f" {line['text']}"
    said = json.loads((scene / "scene.json").read_text())["words"]
    errors, words = cp_errors(said, list(heard.values()))
    return {
        "errors": errors,
        "words": words,
        "speakers": len(heard),
        "right_count": int(len(heard) == len(said)),
        "repeats": repeated_lines(said, [line["text"] for line in lines]),
        "dropped": max(map(int, re.findall(r"dropped so far: (\d+)", result.stderr)), default=0),
    }


def report(name: str, counts: dict[str, int]) -> None:
    rate = round(100 * counts["errors"] / counts["words"], 1)
    print(json.dumps({"scene": name, "cpwer_pct": rate, **counts}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", type=Path, nargs="+", help="folders with mix.wav and scene.json")
    parser.add_argument("--model", default="base")
    parser.add_argument("--show", action="store_true", help="also print the transcripts")
    args = parser.parse_args()
    total = Counter()
    for scene in args.scenes:
        report(scene.name, counts := measure(scene, args.model, args.show))
        total.update(counts)
    report(f"all {len(args.scenes)}", total)


if __name__ == "__main__":
    main()
