import numpy as np
import pytest

from streambss.clients.transcription.backlog import Backlog
from streambss.clients.transcription.clip import clips
from tests.clients.support import RATE, utterance
from tests.support import wait_for


def filled(turns, limit_s=100):
    """`turns` holds (speaker, seconds); the n-th starts at 100 n s."""
    said = [
        utterance(100 * n, np.zeros(seconds * RATE), speaker=speaker)
        for n, (speaker, seconds) in enumerate(turns)
    ]
    dropped = []
    backlog = Backlog(clips(said), limit_s, dropped.append)
    wait_for(lambda: backlog.ended)
    return [[clip.line.start_s for clip in window] for window in backlog], dropped


def test_beyond_its_limit_the_oldest_go():
    kept, dropped = filled([(0, 4), (1, 4), (0, 4), (1, 4)], limit_s=9)
    assert [clip.line.start_s for clip in dropped] == [0, 100]
    assert kept == [[200], [300]]


def test_far_behind_it_joins_a_talker_s_utterances_up_to_one_window():
    kept, _ = filled([(0, 10), (1, 1), (0, 10), (0, 10), (0, 1)])
    assert kept == [[0, 200], [100], [300], [400]]


def test_unknown_talkers_are_never_joined():
    assert len(filled([(None, 1)] * 6)[0]) == 6


def test_an_error_of_the_source_comes_after_its_clips():
    def source():
        yield from clips([utterance(0, np.zeros(8))])
        raise OSError

    backlog = iter(Backlog(source(), 10, print))
    assert next(filter(None, backlog))[0].line.start_s == 0
    with pytest.raises(OSError):
        list(backlog)
