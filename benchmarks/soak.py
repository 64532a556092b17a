"""A day of audio through one engine, faster than real time, with every signal fault mixed in.

python -m benchmarks.soak                          # Linux only
python -m benchmarks.soak --hours 7 --minutes 9    # each fault once, in shortened hours

One `overlap` scene repeats. The first and the last hour are clean. Of those between, every other
is digital silence, and in the others every fourth repeat has a fault. Each clean repeat is scored.
A fault's recovery is the SDR of the turns that start 10 s or more after it, within one repeat,
against that of the same turns in the first hour. Exits 1 if a target is missed.
"""

import argparse
import itertools
import json
import os
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from benchmarks.yardstick.scenes import add_options, scenes
from streambss import Separator
from streambss.demo.score import sdr

RATE = 16000
CHUNKS = 40  # of a repeat
RECOVERY_S = 10
LEARNING = 0.09  # of the first hour, which would lower the mark


def with_channel(mix, channel, samples):
    mix = mix.copy()
    mix[:, channel] = samples
    return mix


FAULTS = {
    "dead": lambda x, c: with_channel(x, c, 0),
    "duplicate": lambda x, c: with_channel(x, c, x[:, c - 1]),
    "clipping": lambda x, c: with_channel(x, c, (30 * x[:, c]).clip(-0.3, 0.3)),
    "nan": lambda x, c: with_channel(x, c, np.where(x[:, c] > 0.05, np.nan, x[:, c])),
    "inf": lambda x, c: np.where(np.abs(x) > 0.35, np.inf, x),
    "offset": lambda x, c: x + 0.4,
    "faint": lambda x, c: x * 1e-4,
    "loud": lambda x, c: x * 3e4,
    "rotation": None,  # the device reopens, and its channels stay rotated
}


def resident_mb():
    """Without the libraries' own pages, which the system drops when they have long lain unused."""
    _, resident, from_files, *_ = map(int, Path("/proc/self/statm").read_text().split())
    return (resident - from_files) * os.sysconf("SC_PAGE_SIZE") / 2**20


class Soak:
    def __init__(self, scene):
        self.mix, self.events, self.non_finite = scene.read().T.copy(), Counter(), 0
        self._turns, self._dry = scene.facts["turns"], scene.read("dry")
        self._separator, self._given = Separator(6, RATE, utterances=True), 0
        self._audio = np.ones((self._separator.streams, len(self.mix)), np.float32)

    def reopen(self, lost, rotation):
        self._given += lost
        self._count(self._separator.skip(lost))
        for chunk in np.array_split(self.mix, CHUNKS):
            chunk[:] = np.roll(chunk, rotation, axis=1)

    def play(self, spoil=lambda x, c: x, channel=0):
        """One repeat's streams, aligned with the scene. It allocates nothing large, so that the
        process's memory changes only with the engine's."""
        self._audio[:] = 0
        for chunk in np.array_split(self.mix, CHUNKS):
            self._count(output := self._separator.process(spoil(chunk, channel)))
            start = output.sample - self._given
            audio = output.audio[:, max(0, -start) :]
            self._audio[:, max(0, start) :][:, : audio.shape[1]] = audio
        self._given += len(self.mix)
        return self._audio

    def quality(self, audio):
        """The mean SDR of each talker's turns but the first, and of those after `RECOVERY_S`, on
        the stream that suits them best over the whole scene."""
        means = []
        for talker, track in enumerate(self._dry):
            turns = [turn for turn in self._turns if turn["talker"] == talker][1:]
            spans = [slice(int(t["start_s"] * RATE), int(t["end_s"] * RATE)) for t in turns]
            heard = [stream for stream in audio if stream.any()] or audio[:1]
            scores = np.array([[sdr(track[s], y[s], RATE) for s in spans] for y in heard])
            later = [turn["start_s"] >= RECOVERY_S for turn in turns]
            means.append([scores.mean(axis=1).max(), scores[:, later].mean(axis=1).max()])
        return np.mean(means, axis=0)

    def _count(self, output):
        pieces = [output.audio, *(utterance.samples for utterance in output.utterances)]
        self.non_finite += sum(int(np.sum(~np.isfinite(piece))) for piece in pieces)
        self.events.update(event.type for event in output.events)


def run(soak, hours, repeats):
    """Prints each hour. Returns their SDRs and memory, and each fault's recoveries in dB."""
    rng, faults = np.random.default_rng(0), itertools.cycle(FAULTS)
    sdrs, memories, recoveries, ended = [], [], defaultdict(list), None
    for hour in range(hours):
        clean, scores, memory = hour in (0, hours - 1), [], []
        for repeat in range(repeats):
            fault = next(faults) if not clean and hour % 2 and repeat % 4 == 0 else None
            if fault == "rotation":
                soak.reopen(int(rng.integers(RATE)), rng.integers(1, 6))
                fault, ended = None, fault
            if fault:
                soak.play(FAULTS[fault], rng.integers(6))
                ended = fault
            elif not clean and hour % 2 == 0:
                soak.play(lambda x, c: np.zeros_like(x))
                ended = "silence"
            else:
                scores.append(soak.quality(soak.play()))
                if ended:
                    recoveries[ended].append(scores[-1][1] - sdrs[0][1])
                ended = None
            memory.append(resident_mb())
        memories.append(np.median(memory))
        figures = {"hour": hour + 1, "non_finite": soak.non_finite, "mb": round(memories[-1])}
        if scores := scores[0 if hour else max(1, int(LEARNING * repeats)) :]:
            sdrs.append(np.mean(scores, axis=0))
            figures |= {"sdr": round(sdrs[-1][0], 2), "worst": round(np.min(scores, axis=0)[0], 2)}
        print(json.dumps(figures), flush=True)
    return [whole for whole, _ in sdrs], memories, recoveries


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    parser.add_argument("--hours", type=int, default=24)
    parser.add_argument("--minutes", type=int, default=60, help="in each hour")
    parser.add_argument("--scene", type=int, default=0)
    options = parser.parse_args()
    soak = Soak(scenes("overlap", options)[options.scene])
    repeats = options.minutes * 60 * RATE // len(soak.mix)
    if repeats < 2 or options.hours < 2:
        parser.error("it takes two hours or more, each of two repeats of the scene or more")
    sdrs, memories, recoveries = run(soak, options.hours, repeats)
    print(json.dumps(soak.events))

    spread, change = 100 * (max(memories) / min(memories) - 1), sdrs[-1] - sdrs[0]
    rotations, found = len(recoveries.get("rotation", [])), soak.events["channels_rotated"]
    verdicts = [
        (not soak.non_finite, f"{soak.non_finite} non-finite samples (none)"),
        (spread <= 5, f"memory varied by {spread:.1f} % (5 at most)"),
        (change >= -0.5, f"the last hour against the first: {change:+.2f} dB (-0.5 at least)"),
        (found == rotations, f"{found} of {rotations} rotations recognised (all)"),
        *(
            (min(db) >= -1.5, f"worst of {len(db)} after {name}: {min(db):+.1f} dB (-1.5 at least)")
            for name, db in recoveries.items()
        ),
    ]
    for met, text in verdicts:
        print("met   " if met else "MISSED", text)
    raise SystemExit(not all(met for met, _ in verdicts))


if __name__ == "__main__":
    main()
