"""Undoes what the engine would undo by itself, so that it is not taken for a fault."""

import numpy as np

from streambss.audio.clocks.correction import synchronised
from streambss.audio.recording import Recording
from streambss.config import ArrayConfig
from streambss.doctor.listening import Sample
from streambss.dsp import Real
from streambss.errors import InputError
from streambss.live.timing import STEP_MS
from streambss.live.wiring import Wiring


def as_the_engine_takes(sample: Sample, array: ArrayConfig) -> tuple[Real, list[str]]:
    """(channels, samples) on one clock and in the array's order, and a sentence on each change."""
    channels, spell = len(sample.signals), sample.rate * STEP_MS // 1000
    try:
        wiring = Wiring.of(channels, sample.rate, None, array)
    except InputError:  # the examination will say more
        return sample.signals, []
    recording = Recording.of("the sample", sample.rate, sample.signals.T)
    spells = [nearest.T for _, nearest in synchronised(recording, wiring.microphones, spell)]
    signals = np.hstack(spells)
    remarks = [
        f"{str(clock).capitalize()}; the engine corrects that." for clock in recording.clocks
    ]
    if search := wiring.loopback_search(channels, sample.rate):
        shift = next((by for by in map(search.hear, spells[:-1]) if by is not None), 0)
        if shift:
            signals = np.roll(signals, -shift, axis=0)
            remarks.append(f"The channels came shifted by {shift}, and are shown as put back.")
    return signals, remarks
