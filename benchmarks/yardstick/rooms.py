"""Impulse responses, (microphones, taps) for each seat, and the facts about their room."""

from pathlib import Path

import numpy as np
import soundfile as sf

from benchmarks.yardstick.suites import Suite

MASKER_ANGLES_DEG = 15, 30, 45, 60, 75
ALIGNMENT_MARGIN_S = 0.002


def ring(mics: int, radius_m: float) -> np.ndarray:
    """(microphones, 3): a level circle, anticlockwise from +x."""
    angles = 2 * np.pi * np.arange(mics) / mics
    return radius_m * np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)


def spread_angles(count: int, least_deg: float, rng) -> np.ndarray:
    while True:
        angles = rng.uniform(0, 360, count)
        gaps = np.abs((angles[:, None] - angles + 180) % 360 - 180)[np.triu_indices(count, 1)]
        if np.all(gaps >= least_deg):
            return angles


def simulated_room(suite: Suite, seats: int, rng) -> tuple[list[np.ndarray], dict]:
    import pyroomacoustics as pra  # the tests use the other scenes without it

    size = np.array([8, 6, 3]) + rng.uniform(-0.2, 0.2, 3)
    centre = np.array([4, 3, 1.5]) + rng.uniform(-0.2, 0.2, 3)
    t60 = rng.uniform(0.2, 0.5)
    absorption, order = pra.inverse_sabine(t60, size)
    room = pra.ShoeBox(size, fs=suite.rate, materials=pra.Material(absorption), max_order=order)
    mics = ring(suite.mics, suite.radius_m)
    room.add_microphone_array((centre + mics).T)
    azimuths = spread_angles(seats, suite.min_angle_deg, rng)
    for angle in np.radians(azimuths):
        distance = np.sqrt(rng.uniform(1, 4))
        room.add_source(centre + distance * np.array([np.cos(angle), np.sin(angle), 0]))
    if suite.echo:
        room.add_source(centre + np.array([0.12, 0.12, -0.1]))
    room.compute_rir()
    taps = min(len(h) for row in room.rir for h in row)
    responses = [np.stack([row[n][:taps] for row in room.rir]) for n in range(len(room.sources))]
    return responses, {"t60_s": t60, "mics_m": mics.tolist(), "azimuths_deg": azimuths.tolist()}


def measured_room(folder: Path | None, suite: Suite, seats: int, rng) -> tuple[list, dict]:
    """A room is a folder of 16 kHz WAV files, one a seat; binaural ones are named as az+030.wav."""
    if not (rooms := sorted(folder.glob(suite.measured)) if folder else []):
        raise SystemExit(f"this suite needs --responses, a folder of rooms named {suite.measured}")
    room = rooms[rng.integers(len(rooms))]
    if room.name.startswith("binaural"):  # the target ahead, one masker on either side
        drawn = int(rng.choice(MASKER_ANGLES_DEG))
        angle = suite.masker_angle_deg or drawn
        files = [room / f"az{a:+04d}.wav" for a in (0, -angle, angle)]
    else:
        files = sorted(room.glob("*.wav"))
        files = [files[n] for n in rng.choice(len(files), seats, replace=False)]
    return [sf.read(f)[0].T for f in files], {"room": room.name, "seats": [f.stem for f in files]}


def first_arrival(response: np.ndarray, rate: int) -> int:
    loud = np.abs(response) > 0.3 * np.abs(response).max()
    return max(0, int(loud.any(axis=0).argmax()) - int(ALIGNMENT_MARGIN_S * rate))
