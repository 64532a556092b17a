"""Where sound comes from, who makes it, and which stream they have, from the microphones alone.

measure.py   frames to measurements: a direct sound's place, strength and voicing
tracker.py   measurements to tracks: one sound, for as long as it lasts
people.py    tracks to people, who have the speaker ids
streams.py   people to streams, seats and events
priors.py    every number that those three decide by
"""
