"""The demo's three voices, in turns."""

import numpy as np

from streambss.demo import room
from streambss.voices.enrolment import Enrolment
from streambss.voices.spectral import Spectral
from streambss.voices.store import Store

RATE = room.RATE
SPEECH = room.speech(3)


def said(talker, *sentences):
    spans = [room.sentences(talker)[n] for n in sentences]
    return np.concatenate([SPEECH[talker, span.start : span.stop] for span in spans])


def conversation(turns):
    """Of (talker, seat, sentence) each. Returns the mix, and the middle of each turn."""
    clips = [np.pad(said(talker, n), RATE // 2) for talker, _, n in turns]
    edges = np.cumsum([0, *map(len, clips)])
    dry = np.zeros((4, edges[-1] + RATE), np.float32)
    for (_, seat, _), clip, start in zip(turns, clips, edges, strict=False):
        dry[seat, start : start + len(clip)] = clip
    return room.mix(dry), (edges[1:] + edges[:-1]) // 2


def rounds(seats, sentences):
    """Talker k sits in seats[k]."""
    return [(talker, seat, n) for n in sentences for talker, seat in enumerate(seats)]


def enrol(folder, name, talker):
    enrolment = Enrolment(name, Spectral())
    enrolment.hear(room.mix(said(talker, 3, 4, 5)[None], [2])[:, 0], RATE)
    Store(folder).add(name, enrolment.prints())


def at(utterances, middles):
    """The longest utterance that covers each."""
    covering = ([u for u in utterances if 0 <= n - u.sample < len(u.samples)] for n in middles)
    return [max(each, key=lambda u: len(u.samples)) for each in covering]
