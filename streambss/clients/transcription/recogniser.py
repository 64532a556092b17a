"""What a speech recogniser must do."""

from collections.abc import Sequence
from typing import Protocol

from streambss.clients.transcription.clip import Clip, Line
from streambss.errors import StreambssError


class Recogniser(Protocol):
    times_words: bool  # if so, clips that are heard together still make a line each

    def __call__(self, clips: Sequence[Clip]) -> list[Line]:
        """Of one talker's clips, in order, that fit one window."""


class Unavailable(StreambssError):
    """The recogniser failed, and may yet succeed if asked again."""
