"""What refined utterances and `auto` have in common, through both."""

import threading

import numpy as np
import pytest

import streambss
from streambss import Separator
from streambss.demo import room
from streambss.demo.score import project, sdr
from streambss.refit.refiner import Refiner
from tests.live.support import RATE, Result, separate, span, turns
from tests.live.test_spaced import KINDS, TURNS, heard


def refined(mix):
    """(streams, samples), and the spans of seconds on each stream."""
    utterances = separate(mix, utterances=True).utterances
    audio = np.zeros((1 + max(u.stream for u in utterances), len(mix)), np.float32)
    spans = [[] for _ in audio]
    for u in utterances:
        audio[u.stream, u.sample :][: len(u.samples)] += u.samples
        spans[u.stream].append((u.sample / RATE, (u.sample + len(u.samples)) / RATE))
    return audio, spans


def auto(mix):
    found = streambss.separate(mix, RATE)
    return found.audio, [list(speaker.turns) for speaker in found.speakers]


both = pytest.mark.parametrize("method", [refined, auto])


def remark(talker, start_s, seconds, length):
    """The first words of one of their sentences."""
    sentence = room.speech(3)[talker, slice(*room.sentences(talker)[1][:2])]
    onset, dry = np.argmax(np.abs(sentence) > 0.05 * np.abs(sentence).max()), np.zeros(length)
    dry[span(start_s, start_s + seconds)] = sentence[onset:][: int(seconds * RATE)]
    return dry.astype(np.float32)


@both
@pytest.mark.parametrize("known", [True, False], ids=["known", "a stranger"])
def test_a_two_word_remark_over_someone_is_a_turn_of_its_own(method, known):
    dry = turns(12, (0, 0.5, 3), (0, 6, 12), (1, 3.5, 6))
    dry[1] = dry[1] * known + remark(1, 7, 0.5, dry.shape[1])
    audio, spans = method(room.mix(dry))
    assert sdr(dry[1, span(7, 7.5)], audio[1, span(7, 7.5)], RATE) > 8
    assert sdr(dry[0, span(7, 7.5)], audio[0, span(7, 7.5)], RATE) > 8
    assert not audio[1, span(8.5)].any()
    assert len(spans) == 2


@both
def test_a_strong_reflection_is_never_published(method):
    [dry] = turns(14, (0, 0.5, 14))[:1]
    audio, spans = method(room.mix(np.stack([dry, 0.5 * np.roll(dry, 480)])))
    assert len(spans) == 1
    assert audio[0].any()


@both
@pytest.mark.parametrize("kind", KINDS)
def test_with_a_microphone_each_talkers_are_whole_and_no_worse_than_there(method, kind):
    dry = turns(16, *TURNS)
    mix = heard(dry, kind)
    audio, spans = method(mix)
    assert len(spans) == 2
    for k in range(2):
        levels, sdrs = project(dry[k], np.stack([audio[k], mix[:, k]]), RATE)
        assert 10 * np.log10(levels[0] / levels[1]) == pytest.approx(0, abs=1.5)
        assert sdrs[0] > min(sdrs[1], 25)


@both
def test_speech_on_the_one_microphone_that_is_left_is_not_lost(method):
    dry = turns(10, (0, 1, 4), (1, 6, 10))
    one = room.mix(dry)[:, :1]
    audio, _ = method(np.hstack([one, one]))
    assert sdr(one[:, 0], audio.sum(axis=0), RATE) > 20


def test_a_refit_that_hangs_holds_up_neither_the_audio_nor_the_learner(monkeypatch):
    pieces, release = Refiner.pieces, threading.Event()

    def held(*arguments):
        assert release.wait(120)
        return pieces(*arguments)

    monkeypatch.setattr(Refiner, "pieces", held)
    dry = turns(9, (0, 0.5, 4), (1, 4.5, 8))
    separator, outputs = Separator(6, RATE, utterances=True, background=True), []
    for chunk in np.array_split(room.mix(dry), 90):
        outputs.append(separator.process(chunk))
        separator.learn()
    assert Result(outputs).told("joined", "speaker") == [0, 1]
    assert not Result(outputs).utterances
    release.set()
    assert {u.speaker for u in separator.flush().utterances} == {0, 1}


def test_what_was_said_before_utterances_were_asked_for_is_not_published():
    mix, separator = room.mix(turns(9, (0, 0.5, 4), (1, 5.5, 8))), Separator(6, RATE)
    separator.process(mix[: 5 * RATE])
    separator.utterances = True
    utterances = separator.process(mix[5 * RATE :]).utterances + separator.flush().utterances
    assert [u.speaker for u in utterances] == [1]
