"""Rendering read speech from fixed points in simulated and measured rooms."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import signal

from benchmarks.yardstick import speech
from benchmarks.yardstick.rooms import first_arrival, measured_room, simulated_room
from benchmarks.yardstick.suites import STILL

ECHO_ABOVE_SPEECH_DB = 10
EARLY_S = 0.05


def render(name, rng, corpus: Path, rooms: Path | None, out: Path, angle: int | None) -> None:
    suite = replace(STILL[name], masker_angle_deg=angle)
    drawn = speech.draw_talkers(corpus, suite.talkers + suite.echo, suite.utterances, rng)
    broadcast = np.concatenate(drawn.pop()[0]) if suite.echo else None
    talkers = [_turns(utterances, suite) for utterances, _ in drawn]
    starts = speech.schedule([[len(t) for t in turns] for turns in talkers], suite.style, rng)
    seats = suite.talkers + (suite.moves or suite.fan_snr_db is not None)
    responses, room = (
        measured_room(rooms, suite, seats, rng)
        if suite.measured
        else simulated_room(suite, seats, rng)
    )

    rate, step = suite.rate, speech.RATE // suite.rate
    end = max(s[-1] + len(turns[-1]) for s, turns in zip(starts, talkers, strict=True))
    samples = end // step + (0 if suite.clip_s else rate // 2)
    mix = np.zeros((len(responses[0]), samples))
    dry, early = np.zeros((2, suite.talkers, samples))
    spans = []
    for k, turns in enumerate(talkers):
        gain = 10 ** (rng.uniform(-2.5, 2.5) / 20) if suite.style != "whole" else 1.0
        for start, turn in zip(starts[k], turns, strict=True):
            moved = bool(suite.moves and k == 0 and start >= end // 2)
            response = responses[-1 if moved else k]
            response = response * gain / np.sqrt((response**2).sum(axis=1).mean())
            turn, start = signal.resample_poly(turn, 1, step), int(start) // step
            arrival = first_arrival(response, rate)
            speech.add(mix, start, signal.fftconvolve(response, turn[None], axes=1))
            first = response[0, : arrival + int(EARLY_S * rate)]
            speech.add(early[k], start, signal.fftconvolve(first, turn))
            start += arrival
            speech.add(dry[k], start, turn)
            span = {"start_s": start / rate, "end_s": (start + len(turn)) / rate}
            spans.append({"talker": k, "moved": moved, **span})

    level = mix.std()

    def from_last_seat(sound, level_db):
        heard = signal.fftconvolve(responses[-1], sound, axes=1)[:, :samples]
        return heard * level / heard.std() * 10 ** (level_db / 20)

    if suite.fan_snr_db is not None:
        hum = signal.lfilter([1], [1, -0.9], rng.standard_normal(samples))
        mix += from_last_seat(hum[None], -suite.fan_snr_db)
    mix += rng.standard_normal(mix.shape) * level * 10 ** (-rng.uniform(20, 30) / 20)
    if broadcast is not None:
        played = np.resize(broadcast, (1, samples))
        mix += from_last_seat(played, ECHO_ABOVE_SPEECH_DB)
        mix = np.vstack([mix, played * mix.std() / played.std()])

    out.mkdir(parents=True, exist_ok=True)
    for stem, signals in {"mix": mix, "dry": dry, "early": early}.items():
        sf.write(out / f"{stem}.wav", 0.5 * signals.T / np.abs(signals).max(), rate, "PCM_24")
    facts = {"suite": name, "words": [text for _, text in drawn], "turns": spans, **room}
    (out / "scene.json").write_text(json.dumps(facts, indent=1))


def _turns(utterances, suite):
    if suite.clip_s:
        length = int(suite.clip_s * speech.RATE)
        clips = [x[(len(x) - length) // 2 :][:length] for x in utterances]
        return [clip / clip.std() for clip in clips]
    if suite.style == "whole":
        return utterances
    return [phrase for x in utterances for phrase in speech.phrases(x)]
