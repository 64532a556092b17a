"""From a saved state of format 1 to one of format 2.

Format 1 has `talkers` in its facts, and n counts them. The linear mode's arrays are as in format
2, and a talker's place is the onsets' covariance `place/n`: (2 halves, mics, mics, bins), in bins
of 62.5 Hz from 875 Hz up. The masks mode has `heard`, each talker's mixture sums `place/n`, and
`bearing/n`: delays in samples and levels in units of 6 dB, with 1e6 where they are unknown.
"""

import json
import re

import numpy as np

from streambss.dsp import Complex, Real
from streambss.models.gcc_phat import REACH_MS, Gcc, pairs, phases
from streambss.tracking.place import LEAST_SIZE_MS

FIRST_HZ, BIN_HZ, LEVEL_DB, UNKNOWN = 875, 62.5, 6, 1e6
HITS_PER_S = 10


def migrate(text: str, arrays: dict[str, Complex], setup: str) -> tuple[str, dict[str, Complex]]:
    """The facts and the arrays. Masks were saved for any dereverberation, so they get `setup`'s."""
    facts = json.loads(text)
    if not (found := re.match(r"microphones (\[.*?\]).* (\d+) Hz", facts["setup"])):
        raise ValueError("setup")
    channels, rate = json.loads(found[1]), int(found[2])
    by_masks, people = facts["setup"].endswith("by masks"), []
    if by_masks and setup.startswith(found[0]) and setup.endswith("by masks"):
        facts["setup"] = setup
    for n, talker in enumerate(facts["talkers"]):
        if by_masks:
            bearing = arrays[f"bearing/{n}"].real
            microphones = np.flatnonzero(bearing[0] != UNKNOWN).tolist()
            values = bearing[:, microphones] * np.array([[1000 / rate], [LEVEL_DB]], np.float32)
            if talker["stream"] is not None:
                arrays[f"shape/{n}"], facts["seconds"][f"shape/{n}"] = arrays[f"place/{n}"], 1
        else:
            microphones, values = facts["microphones"], _place(arrays[f"place/{n}"].sum(axis=0))
        place = {channels[m]: pair for m, pair in zip(microphones, values.T.tolist(), strict=True)}
        hits = HITS_PER_S * talker["speech_s"]
        people.append(talker | {"place": place, "home": place, "spread": 0, "hits": hits})
        people[-1]["speech_s"] *= talker["stream"] is not None  # for they had no filter
    return json.dumps(facts | {"people": people, "aperture_ms": LEAST_SIZE_MS}), arrays


def _place(covariance: Complex) -> Real:
    radians = ((FIRST_HZ + BIN_HZ * np.arange(covariance.shape[2])) * np.pi / 500).astype("f")
    delays = Gcc(radians, REACH_MS, 1 / 256).delays(phases(pairs(covariance))[None])[0]
    return np.stack([delays, 10 * np.log10(np.einsum("iif->i", covariance.real) + 1e-20)])
