"""The linear filter, for a microphone or more per stream. Start at `backend.py`."""
