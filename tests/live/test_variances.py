import numpy as np

from streambss.dsp.linalg import identity
from streambss.live.linear.variances import LOW_BINS, variances

BINS, HIGH = 769, 600


def of(*frames):
    """Frames of (sources, bins) amplitudes, from filters whose outputs have unit mean power."""
    unit = identity(2, BINS)
    return variances(np.array(frames, np.complex64), unit, unit)


def test_what_may_be_another_s_leak_is_not_taken_for_speech():
    alone, beside = (of([np.full(BINS, 0.5), np.full(BINS, other)]) for other in (0, 5))
    np.testing.assert_allclose(alone[0, 0], 0.25, rtol=0.05)
    assert beside[0, 0, HIGH] < 0.2 * alone[0, 0, HIGH]
    np.testing.assert_allclose(beside[0, 1], 25, rtol=0.05)


def test_a_faint_sound_after_another_s_loud_one_is_taken_for_its_reverberation():
    loud, faint = ([np.full(BINS, 0.5), np.full(BINS, level)] for level in (10, 0))
    assert of(loud, faint)[1, 0, HIGH] < 0.2 * of(faint, faint)[1, 0, HIGH]


def test_low_bins_without_a_formant_are_doubted_only_while_another_speaks():
    low = np.arange(BINS) < LOW_BINS // 2
    alone, beside = (of([low, other * ~low])[0, 0, 20] for other in (0, 1))
    assert alone > 0.9
    assert beside < 0.1


def test_silence_has_a_finite_weight():
    assert (of(np.zeros((2, BINS))) > 0).all()
