"""What the tracker believes about people and rooms before it has heard any."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Priors:
    """Distances are those of `Aperture.apart`: on a ring of microphones, about the angle in
    radians. A hit is one slot that a sound clearly has to itself. Odds are natural logarithms."""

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

    # Whether a sound is a talker
    stray: float = 0.11  # reflections and errors win this share of the other sounds' hits,
    near_stray: float = 0.3  # this much more beside them,
    chance: float = 0.3  # and noises this many a second
    trial_hits: float = 2.5  # beyond strays, for a sound to get a filter,
    proven_hits: float = 9.0  # and an id
    trial_voicing: float = 2.0  # nepers of evidence that it is a voice, likewise
    proven_voicing: float = 6.0
    trial_s: float = 10.0  # of silence, and a sound without an id is forgotten
    rival_hits: float = 4.0  # of two sounds at once, for them to be two people

    # Who it is
    lean: float = 0.07  # the deviation of a seated talker from their home
    home_hits: float = 200.0  # over which home is averaged
    roaming: float = 0.13  # the spread around home at which they are as likely to be walking
    walk: float = 0.22  # per second: the deviation of someone who walks in silence
    stay_s: float = 60.0  # of that, after which they have more likely left the room
    guest_hits: float = 20.0  # at another's home, more than it takes to walk past
    newcomer_odds: float = -2.0  # of one more person, against a given one who could be anywhere
    jump_odds: float = -6.0  # of a seated person's being somewhere else,
    jump_s: float = 2.5  # within this long of their last word
    turn_odds: float = -1.5  # that it was the array that moved, when a seated person seemed to
    remembered: int = 16  # people

    # Streams
    yield_s: float = 2.0  # of silence, before a stream can be taken away
    moved: float = 0.35  # from where someone was last announced, for another event
    seat_deg: float = 30.0  # to each side of a named seat
