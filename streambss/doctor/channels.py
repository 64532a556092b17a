"""What each channel of a sample is."""

from typing import NamedTuple

import numpy as np

from streambss.audio.health import Health
from streambss.audio.survey import LARGEST
from streambss.doctor.roles import has_voice, recognise
from streambss.dsp import TINY, Real
from streambss.dsp.resample import Resampler
from streambss.live.timing import STEP_MS

RATE = 16000  # at most, for recognising roles
LASTING = ("clipping", "non-finite")  # worth knowing even if they pass
REASONS = {
    "microphone": "",
    "silent": "dead, unused, or a loopback with nothing playing",
    "noisy": "hiss or static drowns it; check the microphone and its wiring",
    "duplicate": "a copy of an earlier channel",
    "clipping": "lower the capture gain",
    "non-finite": "holds NaN or infinity; check the sample format",
}


class Channel(NamedTuple):
    level_db: float
    peak_db: float
    kind: str  # a key of REASONS, "processed" or "loopback"
    reason: str


def examine(signals: Real, rate: int) -> tuple[list[Channel], bool]:
    """Each channel, and whether there was enough sound to be sure."""
    numbers = range(len(signals))
    finite = np.where(np.abs(signals) < LARGEST, signals, np.float32(0))
    centred = finite - finite.mean(axis=1, keepdims=True)
    slow_rate = min(rate, RATE)
    slow = Resampler(len(signals), rate, slow_rate).process(centred)
    slow[flat := np.ptp(finite, axis=1) == 0] = 0

    flawed = _faults(signals, rate, list(numbers))
    roles = {number: role for number, role in recognise(slow, slow_rate).items() if role.timed}
    # The other roles show against the majority, in which an array's hiss must have no part.
    untimed = [number for number in numbers if number not in roles]
    found = _faults(signals, rate, untimed)
    if len(untimed) - len(found) >= 2:
        slow[[number for number, fault in found.items() if fault == "noisy"]] = 0
    roles |= {
        number: role
        for number, role in recognise(slow, slow_rate).items()
        if flawed.get(number) not in LASTING
    }
    # Faults are judged among equals: beside the microphones, a loopback would seem dead.
    microphones = [number for number in numbers if number not in roles]
    faults = _faults(signals, rate, microphones)
    loopbacks = [number for number, role in roles.items() if role.name == "loopback"]
    faults |= {n: f for n, f in _faults(signals, rate, loopbacks).items() if f == "duplicate"}

    channels = []
    for number in numbers:
        level_db = 20 * np.log10(centred[number].std(dtype=np.float64) + TINY)
        peak_db = 20 * np.log10(np.abs(finite[number]).max() + TINY)
        if number in roles and number not in faults:
            kind, reason, _ = roles[number]
        else:
            kind = faults.get(number, "silent" if flat[number] else "microphone")
            reason = REASONS[kind]
        channels.append(Channel(float(level_db), float(peak_db), kind, reason))
    working = [n for n in microphones if channels[n].kind in ("microphone", "clipping")]
    return channels, bool(working) and has_voice(slow[working], slow_rate)


def _faults(signals: Real, rate: int, among: list[int]) -> dict[int, str]:
    """As the daemon would find them."""
    health, spell = Health(len(signals), among), rate * STEP_MS // 1000
    passing: dict[int, str] = {}
    for start in range(0, signals.shape[1] - spell + 1, spell) if among else ():
        health.judge(signals[:, start : start + spell])
        passing |= {number: fault for number, fault in health.faults.items() if fault in LASTING}
    return passing | health.faults
