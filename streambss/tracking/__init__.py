"""Where sound comes from, who makes it, and which stream they have.

`diarizer.py` runs this chain on the microphones alone, and hands out `snapshot.py`'s views:

    measure.py   frames to measurements: a direct sound's `place.py`, strength and voicing
    tracker.py   measurements to tracks: one sound, for as long as it lasts
    people.py    tracks to people (`person.py`), who have the speaker ids, by `identity.py`'s odds
    streams.py   people to streams, seats and events

`priors.py` holds what the last three believe. `voices.py` then weighs those ids against the voice
in each refined turn.
"""
