import numpy as np
import soundfile as sf

from streambss.batch.method import Speaker
from streambss.batch.turns import Turns
from streambss.batch.utterances import LONGEST_S, Talker

RATE = 8000


def test_a_long_turn_is_cut_in_its_pauses_and_nothing_of_it_is_lost(tmp_path):
    samples = np.random.default_rng(0).uniform(-1, 1, 100 * RATE).astype(np.float32)
    samples[np.arange(len(samples)) % (5 * RATE) < 0.3 * RATE] *= 0.01
    sf.write(tmp_path / "a.wav", samples, RATE, "FLOAT")
    speaker = Speaker(2, "a.wav", [1], "driver", turns=Turns([(-0.2, 2), (7, 100.2)]))
    first, *rest = Talker(speaker, tmp_path)
    assert (first.sample, len(first.samples), first.speaker) == (0, 2 * RATE, 1)
    assert np.array_equal(np.concatenate([said.samples for said in rest]), samples[7 * RATE :])
    assert max(len(said.samples) for said in rest) <= LONGEST_S * RATE
    assert all(said.sample / RATE % 5 < 0.3 for said in rest[1:])
