"""Word errors of `streambss transcribe --input`, as CHiME-8 counts them. Needs meeteval."""

import json
import subprocess
import sys
from pathlib import Path

from meeteval import wer
from meeteval.io import SegLST

from benchmarks.words import plain
from benchmarks.yardstick.recognise import MODEL
from benchmarks.yardstick.scenes import Scene

COLLAR_S = 5
NOTHING = {"speaker": 0, "text": "", "start_s": 0, "end_s": 1}  # meeteval needs one segment


def transcribe(recording: Path, method: str, speakers: int | None) -> list[dict]:
    command = [sys.executable, "-m", "streambss", "transcribe", "--input", str(recording)]
    command += ["--method", method, "--format", "jsonl", "--language", "en", "--model", MODEL]
    command += ["--speakers", str(speakers)] if speakers else []
    return [json.loads(line) for line in subprocess.check_output(command).splitlines()]


def score_transcript(scene: Scene, lines: list[dict]) -> dict[str, float]:
    said = _segments(scene.facts["turns"], "talker", "words")
    heard = _segments(lines or [NOTHING], "speaker", "text")
    named = wer.tcpwer(said, heard, collar=COLLAR_S)["scene"]
    unnamed = wer.greedy_tcorcwer(said, heard, collar=COLLAR_S)["scene"]
    return {"words": named.length, "named_errors": named.errors, "unnamed_errors": unnamed.errors}


def _segments(rows: list[dict], speaker: str, text: str) -> SegLST:
    return SegLST(
        [
            {
                "session_id": "scene",
                "speaker": str(row[speaker]),
                "words": plain(row[text]),
                "start_time": row["start_s"],
                "end_time": row["end_s"],
            }
            for row in sorted(rows, key=lambda row: row["start_s"])
        ]
    )
