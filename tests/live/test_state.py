import io
import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import signal

from streambss import ArrayConfig, InputError, Separator
from streambss.demo import room
from streambss.demo.score import sdr
from tests.live.support import RATE, duet, separate, span, turns
from tests.live.test_masks import PAIR, trio

# As the releases that had format 1 wrote them.
LINEAR_1, MASKS_1 = (Path(__file__).with_name(f"state-1-{m}.npz") for m in ("linear", "masks"))


@cache
def learnt():
    separator = Separator(6, RATE)
    separate(duet()[1], separator)
    return separator.state()


def restored(saved, channels=6, rate=RATE, **options):
    separator = Separator(channels, rate, **options)
    separator.restore(saved)
    return separator


@pytest.mark.parametrize("silence_s", [0, 0.3])
def test_the_first_turn_after_a_restart_is_as_good_as_a_settled_one(silence_s):
    dry = turns(4, (1, silence_s + 0.1, 4), (0, 1, 4))
    mix = room.mix(dry)
    mix[: int(silence_s * RATE)] = 0
    settled = separate(np.concatenate([duet()[1], mix]))
    settled.audio = settled.audio[:, -len(mix) :]
    result = separate(mix, restored(learnt()))
    assert result.told("joined", "speaker") == [0, 1]
    for talker in (0, 1):
        assert result.sdr(dry[talker], talker, 0.5) > settled.sdr(dry[talker], talker, 0.5) - 2


@pytest.mark.parametrize(("speakers", "cost_db"), [(4, 0.5), (2, 1)])
def test_a_state_from_another_seating_gives_nobody_an_old_id(speakers, cost_db):
    dry = turns(12, (0, 1, 6), (1, 5, 12))
    mix = room.mix(dry, [2, 3])
    cold = separate(mix, speakers=speakers)
    warm = separate(mix, restored(learnt(), speakers=speakers))
    assert warm.told("joined", "speaker") == [0, 1, 2, 3]
    assert not warm.told("channels_rotated")
    assert warm.best(dry[0], 1, 5) > cold.best(dry[0], 1, 5) - cost_db
    assert warm.best(dry[1], 8) > cold.best(dry[1], 8) - 1


def test_a_door_before_the_first_word_does_not_cost_the_state():
    dry = turns(8, (0, 3, 8), (1, 4, 8))
    slam = np.zeros_like(dry[:1])
    slam[0, span(1, 1.2)] = np.random.default_rng(0).standard_normal(3200) * dry.max()
    result = separate(room.mix(np.vstack([dry, slam])), restored(learnt()))
    assert result.told("joined", "speaker") == [0, 1]
    assert result.sdr(dry[1], 1, 4) > 15


def test_the_state_does_not_grow_with_what_was_heard():
    separator = restored(learnt())
    separate(duet()[1], separator)
    assert len(separator.state()) == pytest.approx(len(learnt()), abs=1000)


def with_array(name, change):
    arrays, buffer = dict(np.load(io.BytesIO(learnt()))), io.BytesIO()
    np.savez(buffer, **arrays | {name: change(arrays[name])})
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: b"", "damaged"),
        (lambda: learnt()[:-999], "damaged"),
        (lambda: learnt()[:99999] + b"x" + learnt()[100000:], "damaged"),
        (lambda: with_array("demix", lambda a: a * np.nan), "damaged"),
        (lambda: with_array("wpe/1", lambda a: a[1:]), "damaged"),
        (lambda: with_array("facts", lambda a: '{"format": 3}'), "later release"),
    ],
)
def test_a_damaged_state_is_refused_and_leaves_a_cold_start(spoil, message):
    separator, mix = Separator(6, RATE), duet()[1][span(0, 2)]
    with pytest.raises(InputError, match=message):
        separator.restore(spoil())
    assert np.array_equal(separate(mix, separator).audio, separate(mix).audio)


@pytest.mark.parametrize(
    "options", [{"channels": 4}, {"rate": 8000}, {"dereverb": False}, {"speakers": 1}]
)
def test_a_state_from_another_set_up_is_refused(options):
    with pytest.raises(InputError, match="the state is for"):
        restored(learnt(), **options)


@pytest.mark.parametrize(
    "options",
    [
        {"dereverb": False},
        {"speakers": 1},
        {"speakers": 7},
        {"profile": "light"},
        {"array": ArrayConfig(microphone_channels=[4, 2, 0])},
    ],
)
def test_another_set_up_can_still_take_the_people(options):
    separator = Separator(6, RATE, **options)
    separator.restore(learnt(), whole=False)
    dry = turns(12, (1, 0.3, 3), (0, 4.5, 7), (2, 8.5, 12))
    result = separate(room.mix(dry), separator)
    for talker, moment_s in (1, 2.5), (0, 6.5), (2, 11.5):
        loudest = np.square(result.audio[:, span(moment_s - 1, moment_s)]).sum(axis=1).argmax()
        frames = (frame for output in result.outputs for frame in output.frames())
        frame = next(f for f in frames if f.stream == loudest and f.sample > moment_s * RATE)
        assert frame.speaker == talker


def small_scene():
    """Two microphones and a playback channel at 8 kHz, which keeps the stored file small."""
    dry, played = turns(12, (0, 0.3, 12)), turns(12, (2, 0, 12))[2]
    mix = room.mix(np.stack([dry[0], 0.5 * played]))[:, [0, 3]]
    return signal.resample_poly(np.column_stack([mix, played]), 1, 2)


def test_format_1_still_opens_whole():
    options = {"channels": 3, "rate": 8000, "array": ArrayConfig(playback_channels=[2])}
    separator = restored(LINEAR_1.read_bytes(), **options)
    stored, again = np.load(LINEAR_1), np.load(io.BytesIO(separator.state()))
    for name in {*stored.files} - {"facts", "background", "place/0"}:
        assert np.array_equal(stored[name], again[name]), name
    old, new = (json.loads(str(file["facts"])) for file in (stored, again))
    assert new["format"] == 2
    assert (new["next_speaker"], new["seconds"]) == (old["next_speaker"], old["seconds"])
    result = separate(small_scene()[4 * 8000 :], separator)
    assert [(e.type, e.sample) for e in result.events if "speech" not in e.type] == [("joined", 0)]
    assert set(result.told("speech_start", "speaker")) == {0}


def test_format_1_of_the_masks_mode_still_opens_whole():
    separator = restored(MASKS_1.read_bytes(), 2, 8000, speakers=3)
    stored, again = np.load(MASKS_1), np.load(io.BytesIO(separator.state()))
    assert np.array_equal(stored["heard"], again["heard"])
    for n in range(3):
        assert np.array_equal(stored[f"place/{n}"], again[f"shape/{n}"])
    dry, mix = (signal.resample_poly(x[span(6, 14)], 1, 2) for x in (trio()[0].T, trio()[1]))
    result = separate(mix[:, PAIR], separator)
    assert [(e.details["speaker"], e.sample) for e in result.told("joined")] == [
        (speaker, 0) for speaker in range(3)
    ]
    assert all(sdr(dry[:16000, k], result.audio[k, :16000], 8000) > 0 for k in range(3))
