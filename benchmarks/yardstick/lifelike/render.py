"""Puts a script in a room, with people who sway, shift, turn and walk."""

import json
from pathlib import Path

import numpy as np
import soundfile as sf
from numpy.random import Generator
from scipy import ndimage

from benchmarks.yardstick.lifelike import motion
from benchmarks.yardstick.lifelike.script import draw_turns
from benchmarks.yardstick.rooms import ALIGNMENT_MARGIN_S, ring
from benchmarks.yardstick.speech import RATE, add
from benchmarks.yardstick.suites import LIFELIKE

POSE_RATE = RATE // motion.POSE_STEP
AZIMUTH_RATE = 10  # a second, in scene.json
SWAY_M, SWAY_S = 0.01, 0.5  # standard deviation and time scale: a talking head
SHIFT_M, SHIFT_S = 0.05, 8.0  # posture
GLANCE_DEG, GLANCE_S = 20.0, 1.0
WALK_M_S, WALK_RADIUS_M = 0.5, 1.9
SEATED_M, STANDING_M = 0.4, 0.8  # a mouth's height over the table


def wander(poses: int, scale_s: float, rng: Generator, axes: int = 1) -> np.ndarray:
    """Smooth noise of unit standard deviation: (poses, axes)."""
    width = scale_s * POSE_RATE
    noise = ndimage.gaussian_filter1d(rng.standard_normal((poses, axes)), width, 0, mode="wrap")
    return noise * np.sqrt(2 * np.sqrt(np.pi) * width)


def render(name: str, rng: Generator, corpus: Path, out: Path) -> None:
    suite = LIFELIKE[name]
    turns, talkers = draw_turns(suite, corpus, rng), range(suite.talkers)
    samples = int(max(turn.start_s * RATE + len(turn.speech) for turn in turns)) + 2 * RATE
    poses = samples // motion.POSE_STEP + POSE_RATE

    size = np.array([6.5, 5.5, 2.7]) + rng.uniform(-0.5, 0.5, 3) * [1, 1, 0.4]
    centre = np.array([*size[:2] / 2 + rng.uniform(-0.2, 0.2, 2), 0.78])
    layout = ring(suite.mics, suite.radius_m)
    room = motion.Room(size, rng.uniform(0.3, 0.6), centre + layout)

    def spot(angle: np.ndarray | float, metres: float, height_m: float) -> np.ndarray:
        offset = [metres * np.cos(angle), metres * np.sin(angle), 0 * angle + height_m]
        return centre + np.stack(offset, axis=-1)

    slots = rng.permutation(max(suite.talkers + 1, 5))
    angles = (slots + rng.uniform(-0.15, 0.15, len(slots)) + rng.random()) * 2 * np.pi / len(slots)
    seats = [spot(angles[k], rng.uniform(0.8, 1.5), SEATED_M) for k in talkers]
    if suite.style == "commands":
        seats[1] = spot(angles[1], 2.0, 0.3)  # the television
    tails = [motion.late_responses(room, seat, rng) for seat in seats]
    gains = 10 ** (rng.uniform(-suite.spread_db, suite.spread_db, suite.talkers) / 20)
    fidgets = [
        (SWAY_M * wander(poses, SWAY_S, rng, 3) + SHIFT_M * wander(poses, SHIFT_S, rng, 3))
        * [1, 1, 0.4]
        for _ in talkers
    ]
    glances = [np.radians(GLANCE_DEG) * wander(poses, GLANCE_S, rng)[:, 0] for _ in talkers]
    walked_m = np.cumsum(np.tanh(3 * wander(poses, 2.0, rng)[:, 0])) * WALK_M_S / POSE_RATE
    stroll = spot(angles[0] + walked_m / WALK_RADIUS_M, WALK_RADIUS_M, STANDING_M)

    mix, dry = np.zeros((suite.mics, samples)), np.zeros((suite.talkers, samples))
    facts = []
    for talker, start_s, speech, words, spans_s in turns:
        start = int(start_s * RATE)
        during = slice(start // motion.POSE_STEP, (start + len(speech)) // motion.POSE_STEP + 2)
        moved = bool(suite.swaps and start_s > suite.seconds / 2)
        seat, tail = (each[(talker + moved) % suite.talkers] for each in (seats, tails))
        fidget, glance = fidgets[talker][during], glances[talker][during]
        path = seat + fidget
        if suite.walks and talker == 0:
            path = stroll[during] + fidget
            seat = path.mean(axis=0)
            tail = motion.late_responses(room, seat, rng)
        elif suite.style == "commands" and talker == 0:
            seat = spot(rng.uniform(0, 2 * np.pi), rng.uniform(1, 2.2), STANDING_M)
            path, tail = seat + fidget, motion.late_responses(room, seat, rng)
        elif suite.style == "commands":
            path, glance = seat + 0 * fidget, 0 * glance
        away = path - centre
        azimuths = np.arctan2(away[:, 1], away[:, 0])
        facing = azimuths + np.pi + glance
        sound, direct = motion.heard(speech * gains[talker], path, facing, room, seat, tail)
        add(mix, start, sound)
        add(dry[talker], start, direct[int(ALIGNMENT_MARGIN_S * RATE) :])
        start_s += np.linalg.norm(away[0]) / motion.SOUND_M_S
        azimuths_deg = np.degrees(azimuths[:: POSE_RATE // AZIMUTH_RATE]) % 360
        facts.append(
            {
                "talker": talker,
                "moved": moved,
                "start_s": start_s,
                "end_s": start_s + len(speech) / RATE,
                "words": " ".join(words),
                "word_spans_s": (start_s + spans_s).round(3).tolist(),
                "azimuths_deg": azimuths_deg.round(1).tolist(),
            }
        )

    level = mix.std()
    mix += motion.diffuse_noise(room.mics, samples, rng) * level * 10 ** (-rng.uniform(15, 25) / 20)
    mix += rng.standard_normal(mix.shape) * level * 10 ** (-38 / 20)  # each microphone's own noise
    mix *= 10 ** (rng.uniform(-1, 1, (suite.mics, 1)) / 20)  # and its own gain
    scale = 0.5 / np.abs(mix).max()
    out.mkdir(parents=True, exist_ok=True)
    sf.write(out / "mix.wav", scale * mix.T, RATE, "PCM_24")
    sf.write(out / "dry.wav", scale * dry.T, RATE, "FLOAT")
    scene = {
        "suite": name,
        "words": [" ".join(t["words"] for t in facts if t["talker"] == k) for k in talkers],
        "wanted": [0] if suite.style == "commands" else list(talkers),
        "t60_s": room.t60_s,
        "mics_m": layout.tolist(),
        "turns": facts,
    }
    (out / "scene.json").write_text(json.dumps(scene))
