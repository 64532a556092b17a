"""The kinds of scene."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Suite:
    talkers: int
    utterances: int  # per talker, about 12 s each
    style: str  # "whole": one turn each; "overlap": all talk at once; "turns": a conversation
    count: int  # the usual number of scenes
    rate: int = 16000
    mics: int = 6
    radius_m: float = 0.1
    measured: str | None = None  # a glob of rooms in the folder of responses; None simulates one
    min_angle_deg: float = 20.0
    moves: bool = False  # talker 0 changes seat half way
    fan_snr_db: float | None = None
    echo: bool = False  # a loudspeaker beside the array; what it plays is the last channel
    masker_angle_deg: int | None = None  # binaural rooms; None draws one
    clip_s: float | None = None  # only so much from the middle of each utterance


@dataclass(frozen=True)
class LifelikeSuite:
    talkers: int
    seconds: float
    style: str  # "talk": a conversation; "overlap": all at once; "commands": over a television
    count: int = 3
    mics: int = 6
    radius_m: float = 0.0463
    spread_db: float = 4.0  # of the talkers' levels, either way
    walks: bool = False  # talker 0
    swaps: bool = False  # half way, everyone moves on by one seat


LIFELIKE = {
    "chat": LifelikeSuite(2, 60, "talk", mics=4, radius_m=0.032),
    "table": LifelikeSuite(5, 150, "talk"),
    "crosstalk": LifelikeSuite(2, 45, "overlap", spread_db=2.5),
    "walk": LifelikeSuite(2, 60, "talk", walks=True),
    "swap": LifelikeSuite(3, 120, "talk", swaps=True),
    "commands": LifelikeSuite(2, 70, "commands", mics=4, radius_m=0.032, spread_db=0),
}
STILL = {
    # The SMS-WSJ recipe (rooms, array, noise, no least angle) with LibriSpeech for WSJ.
    "paper": Suite(2, 1, "whole", 12, rate=8000, min_angle_deg=0),
    "clip5": Suite(2, 1, "whole", 12, rate=8000, min_angle_deg=0, clip_s=5),
    "clip3": Suite(2, 1, "whole", 12, rate=8000, min_angle_deg=0, clip_s=3),
    "overlap": Suite(2, 3, "overlap", 6),
    "meeting": Suite(3, 2, "turns", 6),
    "solo": Suite(1, 3, "turns", 3),
    "move": Suite(2, 4, "overlap", 4, moves=True),
    "small": Suite(2, 3, "overlap", 4, mics=4, radius_m=0.032),
    "noisy": Suite(2, 3, "turns", 4, fan_snr_db=5.0),
    "wide": Suite(2, 2, "overlap", 4, mics=16),
    "measured": Suite(2, 3, "overlap", 4, measured="array-*"),
    "binaural": Suite(3, 1, "whole", 10, measured="binaural-*"),
    "binaural3": Suite(3, 1, "whole", 15, measured="binaural-*", clip_s=3),
    "binaural_long": Suite(3, 3, "overlap", 4, measured="binaural-*"),
    "pair": Suite(3, 2, "overlap", 4, mics=2, radius_m=0.085, min_angle_deg=50),
    "triangle": Suite(4, 2, "overlap", 3, mics=3, radius_m=0.05, min_angle_deg=45),
    "crowd": Suite(5, 1, "turns", 3, mics=4, radius_m=0.032, min_angle_deg=45),
    "echo": Suite(2, 3, "overlap", 4, echo=True),
}
SUITES = LIFELIKE | STILL
