"""How Whisper tiny is called: full windows, and the ways in which it stops short."""

import numpy as np
import pytest

from streambss.clients.transcription.clip import clips
from tests.clients.support import RATE, utterance
from tests.clients.transcription.support import likeness, sentence

whisper = pytest.importorskip("streambss.clients.transcription.whisper")


@pytest.fixture
def tiny(whisper_model):
    return whisper.Whisper(whisper_model, "en")


@pytest.fixture
def window():
    """Three sentences of one talker, a minute apart, and their texts."""
    sounds, texts = zip(*(sentence(0, n) for n in range(3)), strict=True)
    said = [
        utterance(60 * n, np.pad(x / abs(x).max() / 2, RATE // 5)) for n, x in enumerate(sounds)
    ]
    return list(clips(said)), texts


def decodings(monkeypatch, tiny, first=lambda tokens: tokens):
    """The list of what is decoded from now on. The first result passes through `first`."""
    results, decode = [], tiny._decode

    def noting(*arguments):
        results.append(decode(*arguments))
        return results[-1] if results[1:] else first(results[0])

    monkeypatch.setattr(tiny, "_decode", noting)
    return results


def assert_heard(tiny, window):
    said, texts = window
    lines = tiny(said)
    assert [line.start_s for line in lines] == [0, 60, 120]
    assert min(map(likeness, texts, (line.text for line in lines))) > 0.8, lines


def test_a_window_is_heard_once_and_each_clip_gets_its_own_words(monkeypatch, tiny, window):
    results = decodings(monkeypatch, tiny)
    assert_heard(tiny, window)
    assert len(results) == 1


def test_clips_that_it_skips_are_heard_again(monkeypatch, tiny, window):
    full_stop = tiny._whisper.hf_tokenizer.token_to_id(".")
    decodings(monkeypatch, tiny, lambda tokens: tokens[: tokens.index(full_stop) + 1])
    assert_heard(tiny, window)


@pytest.mark.parametrize("first", [lambda tokens: tokens, lambda _: []])
def test_a_brief_clip_follows_a_longer_one_but_gets_only_its_own_words(
    monkeypatch, tiny, window, first
):
    (one, two, three), texts = window
    tiny(list(clips([utterance(0, np.concatenate([one.samples, two.samples]))])))
    monkeypatch.setattr(whisper, "BRIEF_S", three.seconds + 1)
    results = decodings(monkeypatch, tiny, first)
    [line] = tiny([three])
    assert likeness(texts[2], line.text) > 0.8, line
    assert len(results) == (1 if first([0]) else 2)


def test_no_word_is_lost_to_the_token_limit(monkeypatch, tiny, window):
    monkeypatch.setattr(whisper, "MOST_TOKENS", 20)
    results = decodings(monkeypatch, tiny)
    assert_heard(tiny, window)
    assert len(results[0]) == 20


def test_a_clip_longer_than_a_window_is_heard_to_its_end(tiny, window):
    (first, _, last), texts = window
    samples = np.concatenate([first.samples, np.zeros(29 * RATE, np.float32), last.samples])
    [line] = tiny(list(clips([utterance(0, samples)])))
    assert likeness(f"{texts[0]} {texts[2]}", line.text) > 0.8, line


@pytest.mark.parametrize(
    ("tokens", "left"),
    [([1, *[3, 4, 5] * 9, 2], [1, 3, 4, 5, 2]), ([7] * 40, [7]), ([1, 2] * 6, [1, 2] * 6)],
)
def test_a_loop_is_left_in_once(tokens, left):
    assert whisper.without_loops(tokens) == left
