import re
from difflib import SequenceMatcher

from streambss.demo import room


def likeness(said, heard):
    """1 for the same words; lower for missing, wrong and repeated ones alike."""
    words = (re.findall(r"\w+", text.lower()) for text in (said, heard))
    return SequenceMatcher(None, *words, autojunk=False).ratio()


def sentence(talker, number):
    start, stop, text = room.sentences(talker)[number]
    return room.speech(3)[talker, start:stop], text
