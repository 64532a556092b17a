"""The engine's mode for more streams than microphones: a filter that changes with every frame.

`masker.py` takes the linear filter's place in the audio path, and `backend.py` learns it.
"""
