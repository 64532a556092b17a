"""A talker who moves and turns their head, as an array in a shoebox room hears them.

The direct sound and the reflections up to second order are delayed sample by sample for each
microphone. Later ones are grouped by the direction in which they leave the mouth: each group is
one fixed response, fed with speech that is delayed by the head's movement along that direction.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import signal

from benchmarks.yardstick.speech import RATE

SOUND_M_S = 343.0
OVERSAMPLING = 8  # for fractional delays
POSE_STEP = 160  # samples between poses
EARLY_ORDER, GROUPS = 2, 32
CROSSOVER_HZ, BEHIND_DB = 1200, (-3.0, -14.0)  # a mouth's directivity, below and above


@dataclass(frozen=True)
class Room:
    size: np.ndarray
    t60_s: float
    mics: np.ndarray  # (microphones, 3)

    def images(self, reach_m: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Offsets, flips and orders: an image of the point p lies at offset + flip * p."""
        spans = [np.arange(-n, n + 1) for n in np.ceil(reach_m / self.size).astype(int)]
        cells = np.stack(np.meshgrid(*spans), axis=-1).reshape(-1, 3)
        cells = cells[np.linalg.norm(cells * self.size, axis=1) < reach_m]
        return (cells + cells % 2) * self.size, 1 - 2 * (cells % 2), np.abs(cells).sum(axis=1)

    @property
    def reflection(self) -> float:
        """The walls' coefficient, by Eyring's formula."""
        surface = 2 * (self.size * np.roll(self.size, 1)).sum()
        return float(np.exp(-0.5 * 0.161 * self.size.prod() / (surface * self.t60_s)))


def sphere(count: int) -> np.ndarray:
    """(count, 3): evenly spread directions."""
    height, turn = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    ring = np.sqrt(1 - height**2)
    return np.stack([ring * np.cos(turn), ring * np.sin(turn), height], axis=1)


def late_responses(room: Room, seat: np.ndarray, rng: Generator) -> np.ndarray:
    """(groups, microphones, taps). Walls scatter, so the decay is Eyring's in every direction."""
    reach_m, fine_rate = 0.8 * room.t60_s * SOUND_M_S, RATE * OVERSAMPLING
    offset, flip, order = room.images(reach_m)
    late = order > EARLY_ORDER
    images = offset[late] + flip[late] * seat + rng.uniform(-0.1, 0.1, (late.sum(), 3))
    group = ((room.mics.mean(axis=0) - images) * flip[late] @ sphere(GROUPS).T).argmax(axis=1)
    signs = rng.choice([-1, 1], len(images))
    taps = int((reach_m + 12) / SOUND_M_S * RATE) * OVERSAMPLING
    responses = []
    for mic in room.mics:
        metres = np.linalg.norm(images - mic, axis=1)
        gains = signs * 10 ** (-3 * metres / SOUND_M_S / room.t60_s) / metres
        at = group * taps + np.round(metres / SOUND_M_S * fine_rate).astype(int)
        fine = np.bincount(at, gains, GROUPS * taps).reshape(GROUPS, taps)
        responses.append(OVERSAMPLING * signal.resample_poly(fine, 1, OVERSAMPLING, axis=1))
    return np.stack(responses, axis=1).astype(np.float32)


def heard(
    speech: np.ndarray,
    path: np.ndarray,
    facing: np.ndarray,
    room: Room,
    seat: np.ndarray,
    late: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """What the microphones hear, (microphones, samples), and the direct sound at the first.

    `path` (poses, 3) and `facing` (poses,), in radians, hold a pose every POSE_STEP samples.
    `late` holds the late responses from `seat`.
    """
    speech = np.pad(speech, (0, RATE // 8))
    low = signal.sosfiltfilt(signal.butter(2, CROSSOVER_HZ, fs=RATE, output="sos"), speech)
    bands = [signal.resample_poly(x, OVERSAMPLING, 1) for x in (low, speech - low)]
    now, poses = np.arange(len(speech)), np.arange(len(path)) * POSE_STEP
    ahead = np.stack([np.cos(facing), np.sin(facing), 0 * facing], axis=1)

    def ray(metres: np.ndarray, leaving: np.ndarray, gain: np.ndarray | float) -> np.ndarray:
        at = np.maximum((now - np.interp(now, poses, metres) / SOUND_M_S * RATE) * OVERSAMPLING, 0)
        whole = np.minimum(at.astype(int), len(bands[0]) - 2)
        part, away = np.minimum(at - whole, 1), (1 - (leaving * ahead).sum(axis=-1)) / 2
        return sum(
            np.interp(now, poses, gain * 10 ** (behind_db * away / 20))
            * (band[whole] * (1 - part) + band[whole + 1] * part)
            for band, behind_db in zip(bands, BEHIND_DB, strict=True)
        )

    groups = np.stack([ray(-(path - seat) @ u, u, 1.0) for u in sphere(GROUPS)]).astype(np.float32)
    sound = sum(signal.fftconvolve(h, x[None], axes=1) for h, x in zip(late, groups, strict=True))
    direct = np.zeros(sound.shape[1])
    for offset, flip, order in zip(*room.images(3 * room.size.max()), strict=True):
        for m, mic in enumerate(room.mics if order <= EARLY_ORDER else ()):
            towards = mic - (offset + flip * path)
            metres = np.linalg.norm(towards, axis=1)
            early = ray(metres, towards * flip / metres[:, None], room.reflection**order / metres)
            sound[m, : len(early)] += early
            if order == 0 and m == 0:
                direct[: len(early)] = early
    return sound, direct


def diffuse_noise(mics: np.ndarray, samples: int, rng: Generator) -> np.ndarray:
    """Pink noise from all sides, of unit level: (microphones, samples)."""
    hertz = np.fft.rfftfreq(1024, 1 / RATE)[:, None, None]
    apart = np.linalg.norm(mics[:, None] - mics, axis=2)
    values, vectors = np.linalg.eigh(np.sinc(2 * hertz * apart / SOUND_M_S))
    root = vectors * np.sqrt(np.maximum(values, 0))[:, None] @ vectors.transpose(0, 2, 1)
    taps = np.roll(np.fft.irfft(root / np.sqrt(hertz + 100), axis=0), 512, axis=0)
    white = rng.standard_normal((len(mics), 1 << int(np.ceil(np.log2(samples)))), np.float32)
    rows = [signal.oaconvolve(white, h, "same", axes=1).sum(0) for h in taps.transpose(1, 2, 0)]
    noise = np.stack(rows)[:, :samples]
    return noise / noise.std()
