"""The engine's contracts: quality, latency, chunking, limits and the timeline."""

import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import signal

from streambss import ArrayConfig, InputError, Separator
from streambss.demo import room
from streambss.demo.score import sdr
from tests.live.support import RATE, Result, duet, first_changes, separate, span, turns


@pytest.mark.parametrize("options", [{}, {"speakers": 2}, {"latency_ms": 8}])
def test_two_who_talk_at_once_get_a_clean_stream_each(options):
    dry, mix = duet()
    result = separate(mix, **options)
    assert result.told("joined", "stream") == [0, 1]
    assert result.audio.shape[1] == len(mix)
    for talker in (0, 1):
        assert sdr(dry[talker], mix[:, 0], RATE) < 3
        assert result.sdr(dry[talker], talker, 10) > 17


def test_dereverberation_and_waiting_both_help():
    dry, mix = duet()
    plain, wet = separate(mix), separate(mix, dereverb=False)
    assert plain.sdr(dry[0], 0, 10) > wet.sdr(dry[0], 0, 10) + 3
    assert separate(mix, latency_ms=2000).sdr(dry[1], 1, 0, 5) > plain.sdr(dry[1], 1, 0, 5) + 4


@pytest.mark.parametrize(
    ("rate", "latency_ms", "profile"),
    [
        (16000, 16, "full"),
        (16000, 8, "full"),
        (48000, 8, "full"),
        (8000, 300, "full"),
        (44100, 24, "light"),
    ],
)
def test_changing_the_future_leaves_the_past_alone(rate, latency_ms, profile):
    mix = signal.resample_poly(duet()[1][span(0, 4)], rate, RATE)
    for moment, first in first_changes(mix, rate, latency_ms=latency_ms, profile=profile):
        assert moment - latency_ms * rate / 1000 <= first <= moment + 0.01 * rate


@pytest.mark.parametrize("rate", [16000, 44100])
def test_any_chunking_gives_the_same_result(rate):
    mix = signal.resample_poly(duet()[1][span(0, 5)], rate, RATE)
    whole = separate(mix, rate=rate, chunk=len(mix), utterances=True)
    separator = Separator(6, rate, utterances=True)
    cuts = np.sort(np.random.default_rng(0).integers(len(mix), size=900))
    pieces = Result([*map(separator.process, np.split(mix, cuts)), separator.flush()])
    assert whole.audio.any()
    np.testing.assert_allclose(pieces.audio, whole.audio, atol=1e-6)
    assert pieces.events == whole.events
    assert [u.sample for u in pieces.utterances] == [u.sample for u in whole.utterances]


@pytest.mark.parametrize("rate", [16000, 48000])
def test_each_block_of_input_comes_out_at_once_and_in_its_place_also_after_a_gap(rate):
    mix, block = duet()[1][span(0.9, 1.3)], rate // 125
    blocks = signal.resample_poly(mix, rate, RATE)[: 50 * block].reshape(50, block, 6)
    separator = Separator(6, rate, background=True)
    for lost in (0, 3):
        start = lost and 50 + lost
        if lost:
            separator.skip(lost * block)
        outputs = [separator.process(samples) for samples in blocks]
        end = outputs[-1].sample + outputs[-1].audio.shape[1]
        assert 0 < (start + 50) * 128 - end <= 128  # the look-ahead, and no part of a block more
        heard = np.hstack([output.audio[0] for output in outputs])[:3000]
        assert outputs[0].sample == start * 128
        assert signal.correlate(heard, mix[:3000, 0]).argmax() == 2999


@pytest.mark.parametrize("speakers", [None, 3])
def test_a_separator_s_memory_is_freed_without_waiting_for_the_collector(speakers):
    separator = Separator(2, RATE, speakers=speakers, utterances=True)
    separator.process(duet()[1][span(0, 3), :2])
    ring = weakref.ref(separator._ring)
    del separator
    assert ring() is None


def test_a_learner_in_another_thread_that_keeps_up_changes_nothing():
    mix, separator, outputs = duet()[1][span(0, 5)], Separator(6, RATE, background=True), []
    for block in np.split(mix, len(mix) // separator.block):
        outputs.append(separator.process(block))
        if separator.learning_due:
            learner = threading.Thread(target=separator.learn)
            learner.start()
            learner.join()
    threaded = Result([*outputs, separator.flush()])
    np.testing.assert_allclose(threaded.audio, separate(mix).audio, atol=1e-6)


def test_the_two_threads_running_at_once_lose_nothing():
    """The input comes at ten times its pace, with a rotation that the learner may find late."""
    (dry, mix), separator = duet(), Separator(6, RATE, background=True, utterances=True)
    finished, overlaps, outputs = threading.Event(), [], []

    def learn():
        while not finished.wait(0.001):
            before = len(outputs)
            separator.learn()
            separator.state()
            overlaps.append(len(outputs) - before)

    with ThreadPoolExecutor(1) as pool:
        learner = pool.submit(learn)
        for rotation in (0, 2):
            for block in np.split(np.roll(mix, rotation, axis=1), len(mix) // separator.block):
                outputs.append(separator.process(block))
                time.sleep(0.0008)
                while separator.learner_lag_s > 0.4 and not learner.done():
                    time.sleep(0.001)
            outputs.append(separator.skip(0))
        finished.set()
        learner.result()
    result = Result([*outputs, separator.flush()])
    assert max(overlaps) > 1
    assert result.audio.shape[1] == 2 * len(mix)
    assert result.told("channels_rotated", "by") == [2]
    assert result.told("joined", "speaker") == [0, 1]
    assert all(result.sdr(np.tile(dry[k], 2), k, 30) > 17 for k in (0, 1))


def test_a_lagging_learner_learns_nothing_from_channels_that_are_not_yet_put_back():
    (dry, mix), separator = duet(), Separator(6, RATE, background=True)
    outputs = []
    for rotation, chunks in (0, 100), (2, 8):
        for chunk in np.split(np.roll(mix, rotation, axis=1), chunks):
            outputs.append(separator.process(chunk))
            separator.learn()
        outputs.append(separator.skip(0))
    result = Result([*outputs, separator.flush()])
    assert result.told("channels_rotated", "by") == [2]
    assert result.told("joined", "speaker") == [0, 1]
    assert all(result.sdr(np.tile(dry[k], 2), k, 25) > 17 for k in (0, 1))


def test_there_is_no_input_after_the_end():
    separator = Separator(6, float(RATE), array={"positions_m": room.POSITIONS_M})
    separator.flush()
    for more in lambda: separator.process(np.zeros((1, 6))), lambda: separator.skip(1):
        with pytest.raises(InputError, match="ended by flush"):
            more()


def test_a_learner_that_falls_behind_says_so_and_skips_ahead():
    dry, mix = duet()
    separator = Separator(6, RATE, background=True)
    outputs = [separator.process(mix), separator.process(mix)]
    assert separator.learner_lag_s > 39
    for chunk in np.split(mix, 100):
        outputs.append(separator.process(chunk))
        separator.learn()
    assert separator.learner_lag_s == 0
    result = Result([*outputs, separator.flush()])
    assert sdr(mix[:, 0], result.audio[0, : len(mix)], RATE) > 25
    assert result.best(np.tile(dry[1], 3), 52) > 15


@pytest.mark.parametrize(("mics", "rate"), [(2, 8000), (3, 11025), (16, 96000)])
def test_the_limits_of_microphones_and_rates(mics, rate):
    dry = turns(9, (0, 0.3, 9), (1, 2, 9))
    six = room.mix(dry)
    later = [np.roll(six, 3 * n, axis=0) for n in range(3)]
    wide = np.hstack(later)[:, [0, 3, 1, 2, *range(4, 16)][:mics]]
    wide += 0.01 * six.std() * np.random.default_rng(0).standard_normal(wide.shape)
    separator = Separator(mics, rate)
    result = separate(signal.resample_poly(wide, rate, RATE), separator)
    assert separator.rate == (8000 if rate == 8000 else 16000)
    result.audio = signal.resample_poly(result.audio, RATE, separator.rate, axis=1)
    assert min(result.best(track, 6, 9) for track in dry) > 6


@pytest.mark.parametrize("samples", [0, 1, 127, 128, 5000])
def test_however_short_the_input_the_output_is_as_long(samples):
    mix = duet()[1][span(1)][:samples]
    audio = separate(mix, utterances=True).audio
    assert audio.shape == (4, samples)
    assert samples < 127 or np.corrcoef(audio[0], mix[:, 0])[0, 1] > 0.9


def test_lost_input_is_a_jump_and_an_event_and_nothing_is_unlearnt():
    dry, mix = duet()
    separator, cut, resumed = Separator(6, RATE, utterances=True), 12 * RATE + 5, 13 * RATE + 77
    result = Result(
        [
            separator.process(mix[:cut]),
            separator.skip(resumed - cut),
            separator.process(mix[resumed:]),
            separator.flush(),
        ]
    )
    assert [(e.sample, e.details) for e in result.told("gap")] == [
        (cut, {"samples": resumed - cut})
    ]
    result.audio, covered = np.zeros((4, len(mix))), np.zeros(len(mix), int)
    for frame in result.frames:
        result.audio[frame.stream, frame.sample :][: len(frame.samples)] = frame.samples
        covered[frame.sample :][: len(frame.samples)] += 1
    assert np.array_equal(
        covered == 4, (np.arange(len(mix)) < cut) | (np.arange(len(mix)) >= resumed)
    )
    assert result.sdr(dry[0], 0, 13.3, 16) > 15
    for utterance in result.utterances:
        place = slice(utterance.sample, utterance.sample + len(utterance.samples))
        assert place.stop <= cut or place.start >= resumed
        if len(utterance.samples) > RATE:
            assert sdr(dry[utterance.stream, place], utterance.samples, RATE) > 5


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((1, RATE), {}, "1 microphone channel"),
        ((17, RATE), {}, "set array.microphone_channels"),
        ((2, 192000), {}, "resample"),
        ((2, RATE), {"latency_ms": 7}, "latency_ms"),
        ((4, RATE), {"array": ArrayConfig(playback_channels=[4])}, "names channel 4"),
        ((4, RATE), {"array": ArrayConfig(microphone_channels=[0, 1, 1])}, "twice"),
        ((4, RATE), {"array": ArrayConfig(positions_m=[(0, 0, 0)])}, "1 position for 4"),
        ((4, RATE), {"array": ArrayConfig(seats={"driver": 0})}, "positions_m"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(arguments, options, message):
    with pytest.raises(InputError, match=message):
        Separator(*arguments, **options)


WARMED_UP = """
import gc, numba, numpy as np
from streambss import ArrayConfig
from streambss.live.separator import warm_up
from tests.live.support import first_changes, duet, separate

def compiled():
    kernels = [o for o in gc.get_objects() if type(o) is numba.core.registry.CPUDispatcher]
    return {(k.__name__, s) for k in kernels if "streambss" in k.__module__ for s in k.signatures}

warm_up()
before, (dry, mix) = compiled(), duet()
mix = np.column_stack([mix, dry[0, ::-1]])[:128000]
mix[64000:, 0] = 0
array = ArrayConfig(playback_channels=[6], positions_m=np.eye(6, 3).tolist())
for rate, chunk, latency_ms in (16000, 128, 16), (8000, 4096, 8), (44100, 99, 200):
    separate(mix, rate=rate, chunk=chunk, latency_ms=latency_ms, array=array, utterances=True)
array = ArrayConfig(playback_channels=[3])
separate(mix[:, [0, 3, 1, 6]], speakers=4, array=array, utterances=True)
separate(mix[:, [0, 3]], speakers=3, chunk=128, utterances=True)
assert before and compiled() == before, compiled() - before
"""


def test_nothing_is_left_to_compile_after_warming_up():
    """Compiling holds the GIL for seconds, which would stall the audio."""
    subprocess.run([sys.executable, "-c", WARMED_UP], check=True)


def test_transposed_samples_are_refused():
    with pytest.raises(InputError, match=r"expected \(samples, 6\)"):
        Separator(6, RATE).process(np.zeros((6, 100)))


def test_the_light_profile_separates_and_locates_with_four_microphones():
    dry, mix = duet()
    mix = mix.copy()
    mix[:, [2, 5]] = np.nan
    separator = Separator(6, RATE, profile="light", array=ArrayConfig(positions_m=room.POSITIONS_M))
    result = separate(mix, separator)
    assert separator.latency_ms == 24
    assert not result.told("channel_fault")
    for stream, track in enumerate(dry):
        assert result.sdr(track, stream, 10) > 12
        assert abs(separator.labels[stream].azimuth_deg - room.AZIMUTHS_DEG[stream]) < 10
