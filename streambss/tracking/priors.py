"""What the tracker believes about people and rooms before it has heard any."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Priors:
    """Distances are those of `place.apart`: on a ring of microphones, about the angle in radians.
    A hit is one slot that a sound has to itself, clearly. Odds are natural logarithms."""

    # Measurements
    half_hit: float = 9.0  # the strength that is worth half a hit
    scatter: float = 0.04  # of the strongest, from early reflections
    faint_scatter: float = 0.4  # and more, at a strength of one
    least_hit: float = 0.25  # to start a track
    gate: float = 3.0  # deviations within which one belongs to a track

    # Tracks
    pace: float = 0.2  # per second: the deviation of a talker's speed
    stride_s: float = 2.0  # for which they keep it up
    pause_s: float = 0.7  # without a measurement, and a track ends
    heard_hits: float = 0.9  # before a track counts as anyone's speech
    near_stray: float = 0.15
    stray: float = 0.15  # reflections and errors win this share of the other sounds' hits

    # People
    trial_hits: float = 2.5  # beyond strays, for a sound to get a filter
    proven_hits: float = 9.0  # and an id
    trial_voicing: float = 3.0  # nepers of evidence that it is a voice, likewise
    proven_voicing: float = 6.0
    lean: float = 0.1  # the deviation of a seated talker from their home
    home_hits: float = 200.0  # over which home is averaged
    trail_hits: float = 30.0
    roaming: float = 0.13  # the spread around home at which they are as likely to be walking
    walk: float = 0.3  # per second, of someone who walks in silence
    newcomer_odds: float = -2.0  # of one more person, against a given one who could be anywhere
    jump_odds: float = -6.0  # of a seated person's being somewhere else
    jump_s: float = 2.5
    turn_odds: float = -3.5
    rival_hits: float = 4.0  # of two sounds at once, for them to be two people
    trial_s: float = 10.0  # of silence, and a sound without an id is forgotten
    remembered: int = 16  # people

    # Streams
    yield_s: float = 2.0  # of silence, before a stream can be taken away
    moved: float = 0.35  # from where they were last announced, for another event
    seat_deg: float = 30.0  # to each side of a named seat
