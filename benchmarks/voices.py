"""Words under the wrong id or name, from the scenes' true word times and with no recogniser.

python -m benchmarks.voices chat table swap walk --method live --seed 0

Each utterance's words are those of the talker that it follows most closely. Ten readers are
enrolled from 10 s of their dry speech that is not in the scene, and one of the scene's is not.
With --restart, the engine is restarted from its state when `swap`'s people change seats.
STREAMBSS_VOICE_MODEL chooses the model.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import optimize, signal

from benchmarks.yardstick.scenes import Scene, add_options, scenes
from benchmarks.yardstick.speech import RATE, catalogue
from benchmarks.yardstick.suites import LIFELIKE
from streambss import Separator
from streambss.batch.method import Job
from streambss.batch.utterances import separated
from streambss.config import load_config
from streambss.voices.choice import best_model
from streambss.voices.enrolment import Enrolment
from streambss.voices.store import Store
from streambss.wire import Utterance

ENROLLED, ENROLLED_S, LAGS = 10, 10, 100


def enrol(scene: Scene, speech: Path, folder: Path) -> list[str | None]:
    """Returns the name that each talker should get."""
    files, texts = catalogue(speech)
    said = [turn["words"] for turn in scene.facts["turns"] if len(turn["words"]) > 20]
    readers = []
    for talker in range(len(scene.facts["words"])):
        longest = max((t["words"] for t in scene.facts["turns"] if t["talker"] == talker), key=len)
        readers.append(next(name.split("-")[0] for name in texts if longest in texts[name]))
    everyone = {own[0].stem.split("-")[0]: own for own in files}
    for reader in [*readers[:-1], *sorted(everyone.keys() - readers)][:ENROLLED]:
        unheard = [f for f in everyone[reader] if not any(s in texts[f.stem] for s in said)]
        Store(folder).add(reader, _prints(*(unheard or everyone[reader])[-2:]))
    return [*readers[:-1], None]


@cache
def _prints(*files: Path) -> dict:
    samples = np.concatenate([sf.read(file, dtype="float32")[0] for file in files])
    enrolment = Enrolment(files[-1].name, best_model())
    enrolment.hear(samples[-ENROLLED_S * RATE :], RATE)
    return enrolment.prints()


def live(scene: Scene, voices: Path, restart: bool) -> Iterator[Utterance]:
    """As they were published, but with each id that was merged replaced."""
    mix, state, outputs = scene.read().T, None, []
    moved = [round(turn["start_s"] * RATE) for turn in scene.facts["turns"] if turn["moved"]]
    edges = [0, *moved[:restart], len(mix)]
    for start, end in pairwise(edges):
        separator = Separator(mix.shape[1], RATE, utterances=True, voices=voices)
        if state:
            separator.restore(state)
            separator.skip(start)
        outputs += [separator.process(mix[start:end]), separator.flush()]
        state = separator.state()
    merges = [e.details for output in outputs for e in output.events if e.type == "merged"]
    for utterance in (utterance for output in outputs for utterance in output.utterances):
        for merge in merges:
            if utterance.speaker == merge["speaker"]:
                utterance.speaker = merge["into"]
        yield utterance


def auto(scene: Scene, voices: Path) -> Iterator[Utterance]:
    with tempfile.TemporaryDirectory() as folder:
        job = Job((scene.mix,), Path(folder), load_config(None, {"voices.folder": voices}))
        for talker in separated(job, lambda seconds: None):
            yield from talker


def score(scene: Scene, utterances: list[Utterance], names: list[str | None]) -> Counter:
    dry, sums, words = scene.read("dry"), Counter(), Counter()
    for utterance in utterances:
        start, end = utterance.sample, utterance.sample + len(utterance.samples)
        talker = _talker(dry[:, start:end], utterance.samples)
        turns = [turn for turn in scene.facts["turns"] if turn["talker"] == talker]
        middles = np.concatenate([np.mean(turn["word_spans_s"], axis=1) for turn in turns]) * RATE
        count = int(((start < middles) & (middles < end)).sum())
        words[talker, utterance.speaker] += count
        kind = "enrolled" if names[talker] else "stranger"
        sums.update({kind: count, f"{kind}_right": count * (utterance.name == names[talker])})
    ids = sorted({speaker for _, speaker in words} - {None})
    table = np.array([[words[talker, n] for n in ids] for talker in range(len(dry))])
    right = int(table[optimize.linear_sum_assignment(-table)].sum())
    nobodys = sum(words[talker, None] for talker in range(len(dry)))
    sums.update(words=words.total(), wrong=words.total() - right - nobodys, nobodys=nobodys)
    return sums + Counter(counted_right=int(len(ids) == len(dry)))


def _talker(dry: np.ndarray, samples: np.ndarray) -> int:
    fits = signal.fftconvolve(dry, samples[None, ::-1], axes=1)
    near = fits[:, max(0, len(samples) - LAGS) : len(samples) + LAGS]
    energies = np.square(dry).sum(axis=1)
    return int((np.square(near).sum(axis=1) / (energies + 1e-3 * energies.sum() + 1e-12)).argmax())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=LIFELIKE, metavar="SUITE")
    parser.add_argument("--method", choices=("auto", "live"), default="auto")
    parser.add_argument("--restart", action="store_true")
    add_options(parser)
    options = parser.parse_args()
    for suite in options.suites:
        sums = Counter()
        for scene in scenes(suite, options):
            with tempfile.TemporaryDirectory() as name:
                names = enrol(scene, options.speech, folder := Path(name))
                is_live = options.method == "live"
                heard = live(scene, folder, options.restart) if is_live else auto(scene, folder)
                sums += score(scene, list(heard), names)
        shares = {
            "wrong_id_pct": sums["wrong"] / sums["words"],
            "no_id_pct": sums["nobodys"] / sums["words"],
            "named_right_pct": sums["enrolled_right"] / sums["enrolled"],
            "stranger_named_pct": 1 - sums["stranger_right"] / sums["stranger"],
        }
        figures = {key: round(100 * share, 1) for key, share in shares.items()}
        print(json.dumps({"suite": suite, **figures, "counted_right": sums["counted_right"]}))


if __name__ == "__main__":
    main()
