"""Talkers from any folder of LibriSpeech, and when each of them speaks."""

from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import signal

RATE = 16000
SHORTEST_UTTERANCE_S = 8
SHORTEST_PHRASE_S = 2


@cache
def catalogue(folder: Path) -> tuple[list[list[Path]], dict[str, str]]:
    """Each reader's utterances, and the words of every utterance."""
    readers, words = defaultdict(list), {}
    for file in sorted(folder.rglob("*.flac"), key=lambda file: file.name):
        readers[file.stem.split("-")[0]].append(file)
    for file in [*folder.rglob("*.trans.txt"), *folder.rglob("transcripts.tsv")]:
        words.update(line.split(maxsplit=1) for line in file.read_text().splitlines())
    if not readers or not words:
        raise SystemExit(f"{folder} holds no LibriSpeech: FLAC files and their transcripts")
    return [readers[name] for name in sorted(readers)], words


@cache
def word_times(folder: Path) -> dict[str, np.ndarray]:
    """Each utterance's (words, 2): the samples at which its words start and end."""
    if not (file := folder / "word_times.tsv").exists():
        raise SystemExit(f"the lifelike suites need {file}; docs/benchmarks.md gives its format")
    return {
        name: np.array([span.split("-") for span in spans_ms], int) * RATE // 1000
        for name, *spans_ms in map(str.split, file.read_text().splitlines())
    }


@cache
def _is_long(file: Path) -> bool:
    return sf.info(file).duration > SHORTEST_UTTERANCE_S


def draw_talkers(folder, talkers, utterances, rng) -> list[tuple[list[np.ndarray], str]]:
    """Each one's utterances, at unit level, and the words in them."""
    readers, words = catalogue(folder)
    readers = [list(filter(_is_long, files)) for files in readers]
    readers = [files for files in readers if len(files) >= utterances]
    drawn = []
    for reader in rng.choice(len(readers), talkers, replace=False):
        files = readers[reader]
        files = [files[n] for n in rng.choice(len(files), utterances, replace=False)]
        speech = [x / x.std() for x in (sf.read(file)[0] for file in files)]
        drawn.append((speech, " ".join(words[file.stem] for file in files)))
    return drawn


def phrases(speech: np.ndarray) -> list[np.ndarray]:
    """An utterance, cut in the middle of its pauses."""
    hop, least = RATE // 100, SHORTEST_PHRASE_S * 100
    power = (speech[: len(speech) // hop * hop].reshape(-1, hop) ** 2).mean(axis=1)
    level = 10 * np.log10(np.convolve(power, np.ones(20) / 20, "same") / power.mean() + 1e-12)
    pauses, _ = signal.find_peaks(-level, height=22, distance=least)
    return np.split(speech, [p * hop for p in pauses if least <= p <= len(level) - least])


def schedule(lengths: list[list[int]], style: str, rng) -> list[list[int]]:
    """The start sample of every turn of every talker."""
    if style != "turns":
        longest = max(map(sum, lengths))
        offsets = [rng.integers(longest - sum(n) + 1) if style == "whole" else 0 for n in lengths]
        return [list(o + np.cumsum([0, *n[:-1]])) for o, n in zip(offsets, lengths, strict=True)]
    starts, free = [[] for _ in lengths], [0] * len(lengths)
    floor_free, last, spoken = RATE, None, 0
    while waiting := [k for k, n in enumerate(lengths) if len(starts[k]) < len(n)]:
        present = [k for k in waiting if k < 2 or spoken >= 5] or waiting  # a third joins late
        last = int(rng.choice([k for k in present if k != last] or present))
        gap_s = rng.choice([rng.uniform(-2, -0.5), rng.uniform(0, 1), 4], p=[0.55, 0.38, 0.07])
        start = max(floor_free + int(gap_s * RATE), free[last]) if spoken else floor_free
        free[last] = start + lengths[last][len(starts[last])]
        starts[last].append(start)
        floor_free, spoken = max(free), spoken + 1
    return starts


def add(total: np.ndarray, start: int, piece: np.ndarray) -> None:
    """Add as much of `piece` as fits, from that sample on."""
    span = total[..., start : start + piece.shape[-1]]
    span += piece[..., : span.shape[-1]]
