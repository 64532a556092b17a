import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soundfile as sf
from distributed import LocalCluster
from scipy.signal import resample_poly

from streambss import separate
from streambss.batch import binaural, runner
from streambss.batch.bootstrap import Bootstrap
from streambss.batch.method import Job
from streambss.batch.offline import windows
from streambss.config import load_config
from streambss.demo.score import match
from streambss.errors import InputError
from tests.batch.support import RATE, overlapping, worst_sdr
from tests.support import streambss, wait_for

PAIR = [0, 3]


def stereo(talkers=3, seconds=10):
    dry, mix = overlapping(talkers, seconds)
    return dry, mix[:, PAIR]


def mean_sdr(dry, streams):
    return np.mean([sdr for _, sdr in match(dry, streams, RATE)])


@pytest.mark.parametrize("method", binaural.FITS)
def test_two_microphones_count_and_part_three_talkers(method):
    dry, mix = stereo()
    streams = separate(mix, RATE, method=method).audio
    assert streams.shape == dry.shape
    assert worst_sdr(dry, streams) > 3


@pytest.mark.parametrize("method", binaural.FITS)
def test_an_array_at_another_rate(method):
    dry, mix = overlapping(2, 5)
    streams = separate(resample_poly(mix[:, :4], 441, 160), 22050, method=method).audio
    assert len(streams) == 2
    assert worst_sdr(dry, resample_poly(streams, 160, 441, axis=1)) > 6


def test_speakers_is_an_upper_bound():
    assert len(separate(stereo(2)[1], RATE, method="alinaghi", speakers=8).audio) == 2
    assert len(separate(stereo(3)[1], RATE, method="alinaghi", speakers=2).audio) == 2


def test_streams_stay_with_their_talkers_across_windows(monkeypatch):
    monkeypatch.setattr(windows, "WINDOW_S", 10)
    monkeypatch.setattr(windows, "MARGIN_S", 1)
    dry, mix = stereo(3, 20)
    streams = separate(mix, RATE, method="messl", speakers=3).audio
    assert worst_sdr(dry, streams) > 3


@pytest.mark.parametrize("method", ["smm", *binaural.FITS])
def test_anything_gives_finite_audio_of_its_length(method):
    mix = stereo()[1][: 2 * RATE]
    gap = mix * (np.arange(len(mix)) > RATE)[:, None]
    for samples in mix[:0], mix[:1], mix[:700], 0 * mix, gap, mix * [1, 0], mix[:, [0, 0]]:
        audio = separate(samples, RATE, method=method, speakers=2, bootstrap=2).audio
        assert audio.shape[1] == len(samples) and np.isfinite(audio).all()
        assert len(samples) < RATE or audio.any() == samples.any()


@pytest.mark.parametrize(("method", "channels"), [("alinaghi", PAIR), ("smm", slice(None))])
def test_the_bootstrap_gains(method, channels):
    dry, mix = overlapping(3, 4)
    plain, bagged = (
        separate(mix[:, channels], RATE, method=method, speakers=3, bootstrap=fits, dereverb=False)
        for fits in (0, 12)
    )
    assert mean_sdr(dry, bagged.audio) > mean_sdr(dry, plain.audio) + 0.1


def test_only_the_seed_decides_and_memory_does_not_grow_with_the_fits():
    signals = np.ascontiguousarray(stereo()[1][:RATE].T)

    def run(bootstrap):
        tracemalloc.start()
        streams = binaural.separate("messl", signals, RATE, 3, bootstrap)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return streams, peak

    few, peak = run(Bootstrap(6, threads=1))
    np.testing.assert_array_equal(run(Bootstrap(6, threads=3))[0], few)
    assert not np.allclose(run(Bootstrap(6, seed=1))[0], few)
    assert run(Bootstrap(60, threads=1))[1] < 1.3 * peak


@pytest.fixture
def job(tmp_path):
    sf.write(tmp_path / "mix.wav", stereo()[1][: 3 * RATE], RATE, "FLOAT")
    config = load_config(None, {"separation.speakers": 3})
    return Job((tmp_path / "mix.wav",), tmp_path / "here", config, "alinaghi")


def test_a_cluster_gives_what_the_cores_give_and_each_fit_is_progress(job, tmp_path):
    job, steps = replace(job, bootstrap=Bootstrap(5, seed=4)), []
    here = runner.run(job, steps.append)
    assert steps == pytest.approx([0.6] * 5 + [0])
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, protocol="tcp", **options
    ) as cluster:
        arguments = "--method", "alinaghi", "--speakers", 3, "--bootstrap", 5, "--seed", 4
        address, out = cluster.scheduler_address, tmp_path / "there"
        run = streambss("separate", *job.inputs, "-o", out, *arguments, "--scheduler", address)
        assert (run.returncode, run.stderr) == (0, "")
        wait_for(lambda: sum(w.state.executed_count for w in cluster.workers.values()) == 5)
    there = json.loads((out / "result.json").read_text())
    assert (there["bootstrap"], there["seed"], there["fingerprint"]) == (5, 4, here["fingerprint"])
    for name in "speaker0.wav", "speaker2.wav":
        np.testing.assert_allclose(sf.read(out / name)[0], sf.read(job.folder / name)[0], atol=1e-5)


def test_a_corpus_tells_one_bootstrap_from_another(job):
    others = Bootstrap(), Bootstrap(5), Bootstrap(6), Bootstrap(5, seed=1), Bootstrap(5, threads=3)
    assert len({replace(job, bootstrap=other).fingerprint() for other in others}) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "auto", "bootstrap": 5}, "choose from: smm, sawada, messl, alinaghi"),
        ({"method": "live", "bootstrap": 5}, "no --bootstrap"),
        ({"method": "messl", "bootstrap": -1}, "0 to 10000"),
        ({"method": "messl", "bootstrap": 2.5}, "0 to 10000"),
        ({"method": "messl", "bootstrap": 10**9}, "0 to 10000"),
        ({"method": "messl", "bootstrap": 5, "seed": -1}, "--seed"),
        ({"method": "messl", "seed": 1}, "for --bootstrap"),
        ({"method": "iva", "speakers": 3}, "microphones"),
    ],
)
def test_what_cannot_work_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        separate(np.zeros((100, 2)), RATE, **options)
