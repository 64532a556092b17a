"""Dry sounds that are not speech. `sound(kind, seconds, seed)` makes any of `KINDS`."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal

RATE = 16000
SCALE = (0, 2, 4, 5, 7, 9, 11, 12)  # semitones
Wave = NDArray[np.float64]
Maker = Callable[[Wave, Generator], Wave]  # from the samples' times in seconds


def _harmonics(hertz: Wave, slope: float, most: int = 24, step: int = 1) -> Wave:
    phase = (2 * np.pi * (np.cumsum(hertz) / RATE % 1)).astype(np.float32)
    numbers = range(1, min(most, int(0.47 * RATE / hertz.max())) + 1, step)
    return np.asarray(sum(np.sin(h * phase + h * h) / h**slope for h in numbers), float)


def _noise(t: Wave, rng: Generator, low: float, high: float) -> Wave:
    sections = signal.butter(1, (low, high), "bandpass", fs=RATE, output="sos")
    return np.asarray(signal.sosfilt(sections, rng.standard_normal(len(t))))


def _modes(t: Wave, rng: Generator, hertz: Wave, decay_s: float) -> Wave:
    heard = hertz[hertz < 0.47 * RATE, None]
    sizes, decays = rng.uniform(0.2, 1, heard.shape), decay_s * np.sqrt(heard[0] / heard)
    waves = np.sin((2 * np.pi * heard * t).astype(np.float32)) * np.exp(-t / decays)
    return np.asarray((sizes * heard[0] / heard * waves).sum(axis=0))


def _faded(t: Wave, wave: Wave, seconds: float = 0.02) -> Wave:
    return np.asarray(wave * np.minimum(1, np.minimum(t, t[::-1]) / seconds))


def _note(rng: Generator, lowest: float) -> float:
    return float(lowest * 2 ** (rng.choice(SCALE) / 12 + rng.integers(2)))


def _events(
    event: Maker, gaps_s: tuple[float, ...], ring_s: float, t: Wave, rng: Generator
) -> Wave:
    """One event after each of these gaps, lasting `ring_s`, or until the next if that is 0."""
    out, start = np.zeros_like(t), RATE // 2
    while start < len(t) - RATE // 10:
        gap = int(rng.choice(gaps_s) * rng.uniform(0.95, 1.05) * RATE)
        part = out[start : start + (int(ring_s * RATE) or gap)]
        part += event(t[: len(part)], rng) * rng.uniform(0.5, 1)
        start += gap
    return out


def _bell(t: Wave, rng: Generator) -> Wave:
    return _modes(t, rng, _note(rng, 330) * np.array([0.5, 1, 1.19, 1.5, 2, 2.74, 3, 4.1]), 0.6)


def _marimba(t: Wave, rng: Generator) -> Wave:
    return _modes(t, rng, _note(rng, 392) * np.array([1, 3.9, 9.2]), 0.12)


def _beep(t: Wave, rng: Generator) -> Wave:
    return _faded(t, _harmonics(np.full_like(t, _note(rng, 500)), 1, step=2), 0.003)


def _piano(t: Wave, rng: Generator) -> Wave:
    numbers = np.arange(1, 17)
    strings = _modes(t, rng, _note(rng, 131) * numbers * np.sqrt(1 + 4e-4 * numbers**2), 0.5)
    return _faded(t, strings + 0.3 * _noise(t, rng, 100, 1500) * np.exp(-t / 0.01), 0.003)


def _pluck(t: Wave, rng: Generator) -> Wave:
    return _faded(t, _modes(t, rng, _note(rng, 82) * np.arange(1.0, 31), 0.4), 0.002)


def _organ(t: Wave, rng: Generator) -> Wave:
    return _faded(t, _harmonics(np.full_like(t, _note(rng, 110)), 1))


def _bowed(t: Wave, rng: Generator) -> Wave:
    vibrato = 1 + rng.uniform(0.003, 0.012) * np.sin(2 * np.pi * rng.uniform(5, 6.5) * t)
    string = _harmonics(_note(rng, 147) * vibrato, 1)
    return _faded(t, string + 0.05 * _noise(t, rng, 500, 5000), 0.06)


def _chord(t: Wave, rng: Generator) -> Wave:
    notes = _note(rng, 110) * 2 ** (np.array([0, rng.choice([3, 4]), 7]) / 12)
    return _faded(t, np.sum([_harmonics(np.full_like(t, hz), 1.2, 12) for hz in notes], axis=0))


def _drum(t: Wave, rng: Generator) -> Wave:
    skin = _harmonics(rng.uniform(60, 200) * (1 + 0.4 * np.exp(-t / 0.03)), 2, 3)
    rattle = _noise(t, rng, rng.choice([200, 1000, 5000]), 7500)
    return (rng.integers(2) * skin + rattle) * np.exp(-t / rng.uniform(0.02, 0.1))


def _clap(t: Wave, rng: Generator) -> Wave:
    return _noise(t, rng, rng.uniform(500, 1200), 2500) * np.exp(-t / 0.008)


def _key(t: Wave, rng: Generator) -> Wave:
    case = _modes(t, rng, np.sort(rng.uniform(400, 5000, 6)), 0.012)
    return case + rng.standard_normal(len(t)) * np.exp(-t / 0.005)


def _door(t: Wave, rng: Generator) -> Wave:
    panel = _modes(t, rng, np.sort(rng.uniform(80, 900, 12)), 0.08)
    return panel + 2 * _noise(t, rng, 80, 1500) * np.exp(-t / 0.05)


def _dish(t: Wave, rng: Generator) -> Wave:
    return _key(t, rng) / 3 + _modes(t, rng, np.sort(rng.uniform(900, 7000, 7)), 0.1)


def _burst(t: Wave, rng: Generator) -> Wave:
    low = rng.choice([100, 300, 1000, 2500])
    return _faded(t, _noise(t, rng, low, min(7500, low * rng.uniform(2, 20))), 0.04)


def _fan(t: Wave, rng: Generator) -> Wave:
    blades = _harmonics(np.full_like(t, rng.uniform(60, 200)), 1, 8)
    return (_noise(t, rng, 80, 2000) + 0.1 * blades) * (t % 8 > 2)


def _motor(swing: float, t: Wave, rng: Generator) -> Wave:
    speed = rng.uniform(70, 220) * (1 + swing * np.sin(2 * np.pi * t / rng.uniform(2, 6)))
    return (_harmonics(speed, 0.6, 40) + rng.standard_normal(len(t)) / 2) * (t % 4 > 1.5)


def _siren(t: Wave, rng: Generator) -> Wave:
    return _harmonics(900 + 300 * np.sin(2 * np.pi * t / rng.uniform(0.5, 4)), 1.5)


def _ringtone(t: Wave, rng: Generator) -> Wave:
    trill = np.where(t * rng.uniform(8, 20) % 1 < 0.5, 1, 1.26) * _note(rng, 440)
    return _harmonics(trill, 1, step=2) * (t % 3 > 1)


def _band(t: Wave, rng: Generator) -> Wave:
    parts = [KINDS[kind](t, rng) for kind in ("chords", "drums", "guitar", "piano")]
    return np.asarray(sum(part / part.std() for part in parts))


KINDS: dict[str, Maker] = {
    "bells": partial(_events, _bell, (0.4, 0.8, 1.5), 2),
    "marimba": partial(_events, _marimba, (0.15, 0.3), 0.6),
    "beeps": partial(_events, _beep, (0.2, 0.4), 0.12),
    "piano": partial(_events, _piano, (0.15, 0.3, 0.6), 0.8),
    "guitar": partial(_events, _pluck, (0.2, 0.4), 0.8),
    "organ": partial(_events, _organ, (0.12, 0.25, 0.5), 0),
    "bowed": partial(_events, _bowed, (0.3, 0.6, 1), 0),
    "chords": partial(_events, _chord, (0.25, 0.5, 1), 0),
    "drums": partial(_events, _drum, (0.125, 0.25), 0.4),
    "claps": partial(_events, _clap, (0.25, 0.35), 0.1),
    "typing": partial(_events, _key, (0.07, 0.12, 0.2, 0.4), 0.06),
    "door": partial(_events, _door, (0.2, 0.8, 2), 0.5),
    "dishes": partial(_events, _dish, (0.1, 0.3, 0.9), 0.5),
    "bursts": partial(_events, _burst, (0.2, 0.5, 0.9), 0.3),
    "fan": _fan,
    "motor": partial(_motor, 0.003),
    "revving": partial(_motor, 0.25),
    "siren": _siren,
    "ringtone": _ringtone,
    "band": _band,
}


def sound(kind: str, seconds: float, seed: int = 0) -> NDArray[np.float32]:
    """At 16 kHz, and of unit power."""
    wave = KINDS[kind](np.arange(round(seconds * RATE)) / RATE, np.random.default_rng(seed))
    return np.asarray(wave / wave.std(), np.float32)
