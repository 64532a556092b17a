"""The learner of the linear filter, for a microphone or more per stream. Start at `learner.py`."""
