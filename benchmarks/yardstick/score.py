"""The still scenes' figures. A talker has one stream for the whole scene: a swap costs."""

from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import optimize, signal

from benchmarks.yardstick.scenes import Scene
from streambss.demo.score import FILTER_S, project

SETTLED_AFTER_S = 10.0
POOR_SDR_DB = 7.0
WORST_SDR_DB = -20.0
OCTAVE_EDGES_HZ = 125, 250, 500, 1000, 2000, 4000, 7000


def read_streams(folder: Path) -> np.ndarray:
    """(streams, samples) of a result folder."""
    return np.stack([sf.read(file)[0] for file in sorted(folder.glob("speaker*.wav"))])


def fitted(given: np.ndarray, least: int, samples: int) -> np.ndarray:
    """(streams, samples), cut or filled with silence to that length and at least that many."""
    if not np.isfinite(given).all():
        raise SystemExit("the streams are not finite")
    streams = np.zeros((max(len(given), least), samples))
    streams[: len(given), : given.shape[1]] = given[:, :samples]
    return streams


def span_of(start_s: float, end_s: float, rate: int) -> slice:
    return slice(int(start_s * rate), int(end_s * rate))


def turn_sdrs(dry: np.ndarray, streams: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """As `project`, but floored, so that one lost turn does not outweigh the rest."""
    energies, sdrs = project(dry, streams, rate)
    return energies, np.maximum(sdrs, WORST_SDR_DB)


def octave_energies(dry, stream, rate):
    """Per octave: the dry speech's energy, and that of the part of the stream coherent with it."""
    size = int(4 * FILTER_S * rate)
    hertz, power = signal.welch(dry, rate, nperseg=size)
    coherent = np.abs(signal.csd(dry, stream, rate, nperseg=size)[1]) ** 2 / (power + 1e-30)
    edges = [edge for edge in OCTAVE_EDGES_HZ if edge <= rate / 2]
    return np.stack([np.histogram(hertz, edges, weights=w)[0] for w in (power, coherent)])


def weakest_db(octaves: np.ndarray) -> float:
    """Of `octave_energies`: the gain of the most attenuated octave against the strongest's."""
    dry, kept = octaves
    gains = kept / dry
    return float(10 * np.log10(max(gains.min() / max(gains.max(), 1e-30), 1e-6)))


def leak_db(turns, streams, stream_of, rate):
    """While one talker speaks alone: the level of all other streams against that talker's."""
    speaking = np.zeros((len(stream_of), streams.shape[1]), bool)
    for t in turns:
        speaking[t["talker"], int(t["start_s"] * rate) : int((t["end_s"] + 0.2) * rate)] = True
    alone = speaking & (speaking.sum(axis=0) == 1)
    if alone.sum() < rate:
        return None
    energy = [(streams[:, samples] ** 2).sum(axis=1) for samples in alone]
    own = sum(e[stream_of[k]] for k, e in enumerate(energy))
    return float(10 * np.log10(np.clip((np.sum(energy) - own) / own, 1e-6, 1e6))) if own else 60.0


def score(scene: Scene, given: np.ndarray, wer: bool = False) -> dict:
    """Of (streams, samples) at the scene's rate and aligned with it."""
    dry, rate = scene.read("dry").astype(float), scene.rate
    talkers, samples = dry.shape
    streams = fitted(given, talkers, samples)

    turns = [dict(turn) for turn in scene.facts["turns"]]
    merit = np.zeros((talkers, len(streams)))
    for turn in turns:
        span = turn["span"] = span_of(turn["start_s"], turn["end_s"], rate)
        turn["energy"], turn["sdrs"] = turn_sdrs(dry[turn["talker"], span], streams[:, span], rate)
        turn["seconds"] = turn["end_s"] - turn["start_s"]
        merit[turn["talker"]] += turn["sdrs"] * turn["seconds"] + 1e-3 * turn["energy"]
    stream_of = dict(zip(*optimize.linear_sum_assignment(merit, maximize=True), strict=True))

    for turn in turns:
        talker, span, energy = turn["talker"], turn["span"], turn["energy"]
        stream = stream_of[talker]
        seat = [t for t in turns if (t["talker"], t["moved"]) == (talker, turn["moved"])]
        turn["age_s"] = turn["start_s"] - seat[0]["start_s"]
        turn["sdr"] = turn["sdrs"][stream]
        turn["misplaced"] = energy[stream] <= np.delete(energy, stream).max(initial=0)
        turn["octaves"] = octave_energies(dry[talker, span], streams[stream, span], rate)
    octaves = [sum(t["octaves"] for t in turns if t["talker"] == k) for k in range(talkers)]
    scores = {
        "turns": turns,
        "stream_of": stream_of,
        "leak_db": leak_db(turns, streams, stream_of, rate),
        "weakest_band_db": np.mean([weakest_db(each) for each in octaves]),
    }
    if wer:
        from benchmarks.yardstick.recognise import word_errors

        scores["word_errors"], scores["words"] = word_errors(scene.facts["words"], streams, rate)
    return scores


def summarise(scores: list[dict]) -> dict[str, float]:
    turns = [turn for scene in scores for turn in scene["turns"]]

    def mean(key, keep=lambda turn: True):
        kept = [turn for turn in turns if keep(turn)]
        weights = [turn["seconds"] for turn in kept]
        return np.average([turn[key] for turn in kept], weights=weights) if kept else None

    leaks = [s["leak_db"] for s in scores if s["leak_db"] is not None]
    words = sum(s.get("words", 0) for s in scores)
    figures = {
        "sdr": mean("sdr"),
        "sdr_first": mean("sdr", lambda t: t["age_s"] == 0 and not t["moved"]),
        "sdr_settled": mean("sdr", lambda t: t["age_s"] >= SETTLED_AFTER_S),
        "sdr_moved": mean("sdr", lambda t: t["moved"]),
        "poor_pct": 100 * np.mean([turn["sdr"] <= POOR_SDR_DB for turn in turns]),
        "misplaced_pct": 100 * mean("misplaced"),
        "leak_db": np.mean(leaks) if leaks else None,
        "weakest_band_db": np.mean([s["weakest_band_db"] for s in scores]),
        "wer_pct": 100 * sum(s.get("word_errors", 0) for s in scores) / words if words else None,
    }
    return {name: round(float(value), 2) for name, value in figures.items() if value is not None}
