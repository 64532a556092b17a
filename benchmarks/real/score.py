"""The real recordings' figures. docs/benchmarks.md describes them and a recording's folder."""

import json
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import optimize

from benchmarks.yardstick.score import fitted, span_of, turn_sdrs

MIX = "mix.flac"
FRAME_S = 0.1
HEARD_DB = -30  # against the first microphone, in a frame of speech
SHORTEST_S = 0.5  # of a sentence that is scored


def recordings(folder: Path) -> list[Path]:
    if not (found := sorted(file.parent for file in folder.glob(f"*/{MIX}"))):
        raise SystemExit(f"{folder} holds no recordings: folders with {MIX} and scene.json")
    return found


def sdr(dry: np.ndarray, streams: np.ndarray, sentences_s: list, rate: int) -> float:
    """Each talker has one stream throughout, and each sentence a filter of its own."""
    merit = []
    for own, sentences in zip(dry, sentences_s, strict=True):
        spans = [span_of(a, b, rate) for a, b in sentences if b - a > SHORTEST_S]
        sdrs = [turn_sdrs(own[span], streams[:, span], rate)[1] for span in spans]
        merit.append(np.average(sdrs, 0, [span.stop - span.start for span in spans]))
    return float(np.array(merit)[optimize.linear_sum_assignment(merit, maximize=True)].mean())


def kept_pct(mic: np.ndarray, streams: np.ndarray, speech_s: list, rate: int) -> float:
    """The share of a lone talker's speech that is on their one main stream."""
    frame, spans = int(FRAME_S * rate), [span_of(a, b, rate) for a, b in speech_s]
    starts = [n for span in spans for n in range(span.start, span.stop - frame, frame)]
    slopes = np.diff(np.vstack([mic, streams]))  # or rumble would set the level
    energy = np.stack([(slopes[:, n : n + frame] ** 2).sum(axis=1) for n in starts])
    return float(100 * (energy[:, 1:] > energy[:, :1] * 10 ** (HEARD_DB / 10)).mean(axis=0).max())


def score(recording: Path, streams: np.ndarray, speaker_ids: set[int]) -> dict[str, float]:
    """Of (streams, samples) at the recording's rate and aligned with it."""
    facts = json.loads((recording / "scene.json").read_text())
    mix, rate = sf.read(recording / MIX)
    mic, streams = mix[:, 0], fitted(streams, facts["talkers"], len(mix))
    figures = {"talkers": facts["talkers"], "found": len(speaker_ids)}
    if sentences_s := facts.get("sentences_s"):
        dry = sf.read(recording / "dry.flac", always_2d=True)[0].T
        figures["sdr_mic"] = sdr(dry, np.tile(mic, (len(dry), 1)), sentences_s, rate)
        figures["sdr"] = sdr(dry, streams, sentences_s, rate)
    if speech_s := facts.get("speech_s"):
        figures["kept_pct"] = kept_pct(mic, streams, speech_s, rate)
    return {name: round(value, 1) for name, value in figures.items()}


def summarise(scores: list[dict]) -> dict[str, float]:
    figures = {
        "recordings": len(scores),
        "counted_right": sum(s["found"] == s["talkers"] for s in scores),
    }
    if apart := [s["sdr"] for s in scores if "sdr" in s and s["talkers"] > 1]:
        figures["sdr_apart"] = round(float(np.mean(apart)), 1)
    if kept := [s["kept_pct"] for s in scores if "kept_pct" in s]:
        figures["least_kept_pct"] = min(kept)
    return figures
