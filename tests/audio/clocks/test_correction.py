from functools import cache

import numpy as np
import pytest
from scipy.signal import resample_poly

from streambss.audio.clocks.correction import Synchroniser, synchronised
from streambss.audio.clocks.estimate import Clocks
from streambss.audio.clocks.meter import Meter
from streambss.audio.recording import Recording
from streambss.demo import room
from tests.clocks import drifted, lag, retimed
from tests.live.support import RATE, span, turns
from tests.sounds import sound

SPELL = 3072


@cache
def talk(seconds=28):
    return room.mix(turns(seconds, (0, 0.3, seconds), (1, 1.5, seconds)))[:, :4]


def live(mix, rate=RATE, microphones=None, gap_at=None):
    spell, channels = rate * 192 // 1000, mix.shape[1]
    synchroniser, out = Synchroniser(channels, microphones or [*range(channels)], rate, spell), []
    for n, samples in enumerate(np.split(mix, range(spell, len(mix), spell))):
        if n == gap_at:
            synchroniser.clocks.restart()
        out.append(synchroniser.process(samples))
        if len(samples) == spell:
            synchroniser.end_spell(samples.T)
    return np.concatenate(out), synchroniser.clocks.others


def hindsight(mix, rate=RATE):
    recording = Recording.of("take", rate, mix)
    pieces = synchronised(recording, [*range(mix.shape[1])], rate * 192 // 1000)
    return np.concatenate([exact for exact, _ in pieces]), recording.clocks


def lags(out, original, at_s):
    """Of each channel, against the same channel on one clock."""
    during = span(at_s, at_s + 1)
    return np.array([lag(a[during], b[during]) for a, b in zip(original.T, out.T, strict=True)])


@pytest.mark.parametrize("ppm", [(0, 0, 5, 5), (0, 0, -20, -20), (0, 100, -100, -100)])
def test_hindsight_puts_a_recording_on_its_first_clock(ppm):
    out, clocks = hindsight(mix := drifted(talk(), ppm))
    assert [c.ppm for c in clocks] == pytest.approx(list(dict.fromkeys(filter(None, ppm))), abs=0.3)
    assert clocks[-1].channels == [2, 3]
    assert np.array_equal(out[:, 0], mix[:, 0])
    for at_s in (1, 13, 25):
        assert np.abs(lags(out, talk(), at_s)).max() < 0.4


@pytest.mark.parametrize("ppm", [-100, 20, 100])
def test_live_the_channels_stay_together_and_wait_little_for_the_latest(ppm):
    out, [clock] = live(drifted(talk(), (0, 0, ppm, ppm)))
    assert clock == ([2, 3], pytest.approx(ppm, abs=0.3))
    for at_s in (8, 17, 26):
        late = lags(out, talk(), at_s)
        assert np.ptp(late) < 0.7
        assert -0.1 < late[0] <= (ppm > 0) * (1e-6 * ppm * (at_s + 1) + 0.0026) * RATE


@pytest.mark.parametrize("ppm", [-100, 100])
def test_live_correction_never_looks_ahead(ppm):
    mix, moment = drifted(talk()[span(0, 8)], (0, 0, ppm, ppm)), 6 * RATE + 17
    changed = np.vstack([mix[:moment], -mix[moment:]])
    out, clocks = live(mix)
    assert clocks
    assert np.array_equal(live(changed)[0][:moment], out[:moment])


@pytest.mark.parametrize("correct", [live, hindsight])
def test_a_late_start_and_a_slip_of_one_device_are_taken_out(correct):
    offsets = np.outer(np.where(np.arange(len(talk())) < 14 * RATE, 400, 80), [0, 0, 1, 1])
    out, _ = correct(drifted(talk(), (0, 0, -50, -50), offsets))
    for at_s in (8, 23):
        assert np.ptp(lags(out, talk(), at_s)) < 10  # the array's own width is not told from it


@pytest.mark.parametrize("correct", [live, hindsight])
def test_an_offset_of_a_millisecond_is_taken_out_for_it_would_hide_the_talkers_delays(correct):
    out, _ = correct(drifted(talk(), (0, 0, -50, -50), np.array([0, 0, 16, 16])))
    assert np.ptp(lags(out, talk(), 15)) < 4


@pytest.mark.parametrize("reopened", [False, True])
def test_after_a_gap_the_lag_is_kept_unless_the_devices_started_anew(reopened):
    """Slips bring it to 120 ms, which is beyond what is searched."""
    now = np.arange(len(talk()))
    late = np.select([now < 5 * RATE, now < 10 * RATE, now < 80 * SPELL], [640, 1280, 1920], 1920)
    late[80 * SPELL :] *= not reopened
    out, _ = live(drifted(talk(), (0, 0, 50, 50), np.outer(late, [0, 0, 1, 1])), gap_at=80)
    for at_s in (14, 25):
        assert np.ptp(lags(out, talk(), at_s)) < 24


def test_a_drift_of_one_ppm_is_found_in_the_end():
    mix = np.tile(talk()[:, ::2], (6, 1))
    out, [clock] = hindsight(drifted(mix, (0, 1)))
    assert clock.ppm == pytest.approx(1, abs=0.2)
    assert np.ptp(lags(out, mix, 148)) < 0.4


@pytest.mark.parametrize("rate", [8000, 44100])
def test_other_rates(rate):
    mix = resample_poly(talk()[span(0, 10)], rate, RATE).astype(np.float32)
    _, [clock] = live(drifted(mix, (0, 0, 60, 60)), rate)
    assert clock == ([2, 3], pytest.approx(60, abs=1))


@pytest.mark.parametrize("fault", [0, np.nan])
def test_a_dead_first_microphone_does_not_hide_a_drift(fault):
    mix = drifted(talk(), (0, 0, 60, 60))
    mix[:, 0] = fault
    assert live(mix)[1] == [([2, 3], pytest.approx(60, abs=1))]


def test_a_loopback_goes_with_its_device():
    mix = np.pad(drifted(talk()[span(0, 8)], (0, 0, 60, 60)), ((0, 0), (0, 1)))
    assert live(mix, microphones=[0, 1, 2, 3])[1][0].channels == [2, 3, 4]


def heard_from(source, angles, reflections):
    """By a square of microphones, at those angles to a fixed set of plane waves."""
    rng, mix = np.random.default_rng(1), np.zeros((len(source), 4), np.float32)
    for n in range(1 + reflections):
        turn, delay = rng.uniform(0, 2 * np.pi) * (n > 0), rng.uniform(50, 2000) * (n > 0)
        delays = delay + 2.5 * np.cos(angles[:, None] + turn + np.arange(4) * np.pi / 2)
        mix += retimed(np.tile(source[:, None], 4), delays) * (0.3 if n else 1)
    return mix + rng.normal(0, 0.02 * source.std(), mix.shape).astype(np.float32)


def steady_turn(source, reflections):
    """The worst case: two microphones' delays grow steadily and alike, against the other two."""
    return heard_from(source, np.linspace(0.3, 1.3, len(source)), reflections)


ONE_CLOCK = {
    "still": talk,
    "new seats": lambda: room.mix(turns(12, (0, 0, 4), (1, 4, 8), (2, 8, 12)), [0, 3, 1]),
    "a walker in the open": lambda: steady_turn(turns(10, (0, 0, 10))[0], 0),
    "an array that turns": lambda: steady_turn(turns(10, (0, 0, 10))[0], 8),
    "an array that turns beside a fan": lambda: steady_turn(sound("fan", 10), 8),
    "a call": lambda: turns(20, (0, 0, 9), (1, 8, 20)).T.copy(),
    "silence": lambda: np.zeros((12 * RATE, 3), np.float32),
}


@pytest.mark.parametrize("scene", ONE_CLOCK)
def test_on_one_clock_the_samples_pass_unchanged(scene):
    mix = ONE_CLOCK[scene]()
    for out, clocks in live(mix), hindsight(mix):
        assert not clocks
        assert np.array_equal(out, mix)


def test_in_the_open_a_drift_shows_once_no_walk_could_explain_it():
    mix = heard_from(turns(28, (0, 0, 28))[0], np.zeros(28 * RATE), 0)
    assert hindsight(drifted(mix, (0, 0, 100, 100)))[1] == [([2, 3], pytest.approx(100, abs=1))]


def test_a_diffuse_background_shows_a_drift():
    """It has no pattern of reflections."""
    rng, hertz = np.random.default_rng(0), np.fft.rfftfreq(10 * RATE, 1 / RATE)
    places = 0.04 * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    apart = np.linalg.norm(places[:, None] - places, axis=2)
    root = np.linalg.cholesky(np.sinc(2 * hertz[:, None, None] * apart / 343) + 0.01 * np.eye(4))
    noise = np.fft.rfft(rng.standard_normal((10 * RATE, 4)), axis=0)
    mix = np.fft.irfft((root @ noise[..., None])[..., 0], axis=0).astype(np.float32)
    assert not live(mix)[1]
    assert live(drifted(mix, (0, 0, 30, 30)))[1] == [([2, 3], pytest.approx(30, abs=2))]


def test_a_biased_drift_does_not_add_up(monkeypatch):
    """As talkers who keep leaning one way make it. Unchecked, this would be 3 samples."""
    peak = Meter.peak
    monkeypatch.setattr(Meter, "peak", lambda meter, scores: peak(meter, scores) + 0.7e-6)
    mix = np.tile(talk()[:, ::2], (10, 1))
    out, _ = live(drifted(mix, (0, -50)))
    assert np.ptp(lags(out, mix, 275)) < 1.5


@pytest.mark.parametrize("lead_in", range(8))
def test_a_clock_is_found_once_whichever_block_shows_it(lead_in):
    """The slow meter takes every eighth, and must not see the correction as a drift."""
    mix = np.pad(drifted(talk()[span(0, 14)], (0, 0, 20, 20)), ((3 * SPELL * lead_in, 0), (0, 0)))
    clocks, none = Clocks(4, [0, 1, 2, 3], RATE, SPELL), np.zeros(4)
    for spell in np.split(mix, range(SPELL, len(mix), SPELL))[:-1]:
        clocks.hear(spell.T, none)
    assert clocks.changes == 1
