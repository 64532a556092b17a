"""The lifelike scenes' figures. Each function gives sums, so that scenes can be pooled."""

from collections import Counter

import numpy as np

from benchmarks.yardstick.lifelike.render import AZIMUTH_RATE
from benchmarks.yardstick.scenes import Scene
from benchmarks.yardstick.score import fitted, octave_energies, span_of, turn_sdrs, weakest_db
from streambss.demo.score import project

WORD_S, WORD_FILTER_S = 0.3, 0.008  # the shortest span that is judged, and its filter
LOST_DB = -12.0  # against the word's level at the microphone
HARM_DB = -3.0  # against the microphone's SDR
NEAR_DEG, NEAR_S = 10, 0.5
RATIOS = {  # a figure's scale, numerator and denominator
    "sdr_mic": (1, "mic", "seconds"),
    "sdr_best": (1, "best", "seconds"),
    "colour_db": (1, "colour", "scenes"),
    "harmed_pct": (100, "harmed", "seconds"),
    "lost_pct": (100, "lost", "spoken"),
    "located_pct": (100, "located", "sought"),
    "ghost_pct": (100, "ghosts", "reported"),
    "wer_pct": (100, "named_errors", "words"),
    "wer_unnamed_pct": (100, "unnamed_errors", "words"),
    "der_pct": (100, "misattributed", "attributed"),
}


def score_audio(scene: Scene, streams: np.ndarray) -> dict[str, float]:
    """Each turn is judged on the stream that carries it best, whoever that is taken to be."""
    dry, rate = scene.read("dry").astype(float), scene.rate
    signals = np.vstack([scene.read()[0], fitted(streams, 1, dry.shape[1])])
    sums, octaves = Counter(), 0
    for turn in (t for t in scene.facts["turns"] if t["talker"] in scene.facts["wanted"]):
        own, span = dry[turn["talker"]], span_of(turn["start_s"], turn["end_s"], rate)
        seconds = turn["end_s"] - turn["start_s"]
        _, sdrs = turn_sdrs(own[span], signals[:, span], rate)
        best = 1 + sdrs[1:].argmax()
        sums.update(seconds=seconds, mic=sdrs[0] * seconds, best=sdrs[best] * seconds)
        sums.update(harmed=seconds * (sdrs[best] < sdrs[0] + HARM_DB))
        if seconds > 1:
            pair = signals[[0, best], span]
            octaves += np.stack([octave_energies(own[span], x, rate) for x in pair])
        for start_s, end_s in turn["word_spans_s"]:
            margin_s = max(WORD_S - (end_s - start_s), 0) / 2
            span = span_of(max(start_s - margin_s, 0), end_s + margin_s, rate)
            kept, _ = project(own[span], signals[:, span], rate, WORD_FILTER_S)
            sums.update(spoken=1, lost=int(kept[1:].max() < kept[0] * 10 ** (LOST_DB / 10)))
    return {**sums, "scenes": 1, "colour": weakest_db(octaves[1]) - weakest_db(octaves[0])}


def score_directions(scene: Scene, rows: list[dict]) -> dict[str, float]:
    """Of the lines of directions.jsonl."""
    turns, sums = scene.facts["turns"], Counter()
    times = np.array([row["time_s"] for row in rows])
    said = [[s["azimuth_deg"] for s in row["sources"] if s["active"]] for row in rows]
    truth = np.array(
        [
            (turn["start_s"] + n / AZIMUTH_RATE, azimuth)
            for turn in turns
            for n, azimuth in enumerate(turn["azimuths_deg"])
        ]
    )
    for turn in turns:
        for _, end_s in turn["word_spans_s"]:
            azimuth = turn["azimuths_deg"][int((end_s - turn["start_s"]) * AZIMUTH_RATE)]
            row = np.searchsorted(times, end_s, "right") - 1
            sums.update(sought=1, located=int(row >= 0 and _near(said[row], azimuth)))
    for time_s, azimuths in zip(times, said, strict=True):
        present = truth[np.abs(truth[:, 0] - time_s) <= NEAR_S, 1]
        sums.update(reported=len(azimuths), ghosts=sum(not _near(present, a) for a in azimuths))
    return dict(sums)


def _near(azimuths: np.ndarray | list[float], azimuth: float) -> bool:
    return bool((np.abs((np.array(azimuths) - azimuth + 180) % 360 - 180) <= NEAR_DEG).any())


def summarise(scores: list[dict]) -> dict[str, float]:
    def total(key: str) -> float:
        return sum(score.get(key, 0) for score in scores)

    figures = {
        name: round(float(scale * total(part) / total(whole)), 1)
        for name, (scale, part, whole) in RATIOS.items()
        if total(whole)
    }
    if excess := [score["excess_ids"] for score in scores if "excess_ids" in score]:
        figures |= {"counted_right": excess.count(0), "most_excess_ids": max(excess)}
    return figures
