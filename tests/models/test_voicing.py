import numpy as np
import pytest
from scipy import signal

from streambss.demo import room
from streambss.dsp.levels import Levels, smooth
from streambss.dsp.linalg import power
from streambss.dsp.stft import Stft
from streambss.models.voicing import LEAST, MOST, Voicing
from tests.sounds import KINDS, sound

SLOT_MS, SPEAKER, CLAMP = 48, 6, -6
HERTZ = np.arange(8, 120, dtype=np.float32) * 31.25
ALL = np.ones((3, len(HERTZ)), np.float32)


def analysed(signals, rate=16000):
    voicing, slots = Voicing(rate, SLOT_MS), signals.shape[1] * 1000 // (rate * SLOT_MS)
    whole = signals[:, : slots * rate * SLOT_MS // 1000].astype(np.float32)
    return voicing, voicing.analyse(np.pad(whole, ((0, 0), (voicing.history, 0)))), slots


def judged(signals, share=ALL):
    """Each slot's evidence."""
    voicing, features, slots = analysed(signals)
    return np.array([voicing.judge(features, n, share, HERTZ) for n in range(slots)])


def sums(dry, rate=16000):
    """The running evidence for a sound alone in the room, which owns most of each onset."""
    heard = signal.resample_poly(room.mix(dry[None], [2]), rate, room.RATE).T
    (voicing, features, slots), stft = analysed(heard, rate), Stft.of(rate, 32, 16)
    spectra = stft.analyse(np.pad(heard, ((0, 0), (stft.overlap, 0))))[: 3 * slots, :, 8:120]
    level = smooth(power(spectra).mean(axis=1), 3)
    floor, tail = Levels(len(HERTZ), 0.016).follow(level)
    onsets = 0.7 * np.maximum(0, 1 - np.maximum(2.5 * floor, tail) / level)
    totals = [0.0]
    for n, share in enumerate(onsets.reshape(slots, 3, -1)):
        evidence = voicing.judge(features, n, share, HERTZ) if share.sum() > 3 else 0
        totals.append(max(CLAMP, totals[-1] + evidence))
    return np.array(totals)


def speech(talker, seconds):
    start = room.sentences(talker)[0].start
    return room.speech(3)[talker, start : start + round(seconds * room.RATE)]


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("talker", range(3))
def test_a_talker_is_known_within_a_second(talker, rate):
    assert sums(speech(talker, 1), rate).max() >= SPEAKER


@pytest.mark.parametrize("kind", KINDS)
def test_other_sounds_never_add_up_to_a_speaker(kind):
    totals = sums(sound(kind, 8))
    assert totals.max() < SPEAKER
    assert totals[-1] < 0


def test_a_sound_is_judged_by_its_own_bands():
    def band(dry, kind):
        return signal.sosfilt(signal.butter(10, 1500, kind, fs=room.RATE, output="sos"), dry)

    voice, organ = band(speech(0, 3), "low"), band(sound("organ", 3), "high")
    both = (voice / voice.std() + organ / organ.std())[None]
    assert judged(both, ALL * (HERTZ < 1200)).sum() > SPEAKER
    assert judged(both, ALL * (HERTZ > 1800)).sum() < CLAMP


def test_calls_of_any_length_agree_so_nothing_looks_ahead():
    signals = room.mix(speech(0, 1)[None]).T
    voicing, features, slots = analysed(signals)
    padded = np.pad(signals, ((0, 0), (voicing.history, 0)))
    for n in range(slots):
        alone = voicing.analyse(padded[:, 768 * n : 768 * (n + 1) + voicing.history])
        expected = voicing.judge(features, n, ALL, HERTZ)
        assert voicing.judge(alone, 0, ALL, HERTZ) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("scale", [1e-6, 32768])
def test_the_scale_does_not_matter(scale):
    signals = room.mix(speech(1, 1)[None]).T
    np.testing.assert_allclose(judged(signals * scale)[1:], judged(signals)[1:], atol=1e-2)


@pytest.mark.parametrize("share", [ALL, 0 * ALL])
def test_digital_silence_is_no_voice(share):
    evidence = judged(np.zeros((2, 4000)), share)
    np.testing.assert_allclose(evidence, LEAST, atol=0.01)
    after = judged(np.pad(speech(0, 0.5), 4000)[None], share)
    assert ((after >= LEAST) & (after <= MOST)).all()
