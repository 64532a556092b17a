import io

import numpy as np
import pytest
import soundfile as sf
from rich.console import Console

from streambss.cli.doctor import command as doctor
from streambss.config import ArrayConfig, Config, load_config
from streambss.demo import room
from streambss.doctor import advice, speed
from streambss.doctor.channels import examine
from streambss.doctor.diagnosis import diagnose
from streambss.doctor.listening import Sample
from streambss.errors import InputError, StreambssError
from streambss.live.wiring import Wiring
from tests.clocks import drifted
from tests.doctor import arrays
from tests.doctor.arrays import RATE
from tests.pulse import DEVICE
from tests.support import assert_refused, streambss


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Diagnoses on a made-up machine, and reads the configuration back from its file."""

    def run(signals, config, load=lambda config: 0.1):
        monkeypatch.setattr(speed, "load", lambda config, *_: load(config))
        screen, path = io.StringIO(), tmp_path / "room.yaml"
        config = diagnose(Sample(signals, RATE, 0), config, Console(file=screen, width=120))
        path.write_text(advice.as_yaml(config))
        return load_config(path), screen.getvalue()

    return run


def test_an_unknown_array_gets_a_configuration_that_runs(tmp_path):
    sf.write(recording := tmp_path / "array.wav", arrays.respeaker().T, RATE)
    result = streambss("doctor", "--input", recording, "-o", written := tmp_path / "room.yaml")
    assert result.returncode == 0, result.stderr
    for words in ("likely processed", "likely loopback", "keeps up"):
        assert words in result.stdout
    array = load_config(written).array
    assert (array.microphone_channels, array.playback_channels) == ([1, 2, 3, 4], [5])
    assert streambss("run", "-c", written, "--input", recording, "--speed", 0).returncode == 0

    assert_refused(streambss("doctor", "--input", recording, "-o", written), "--overwrite")
    assert_refused(
        streambss("doctor", "--input", recording, "-o", recording, "--overwrite"), "input"
    )


def test_a_device_is_heard_and_named(pulse, tmp_path):
    microphones = np.tile(arrays.talk(2), 10)
    microphones[3] = 0
    sf.write(tmp_path / "mix.wav", microphones.T, RATE)
    with pulse.play(tmp_path / "mix.wav") as player:
        listening = "--device", DEVICE, "--channels", 6, "--rate", RATE, "--seconds", 3
        result = streambss("doctor", *listening, "-o", tmp_path / "room.yaml", env=pulse.env)
        player.kill()
    assert result.returncode == 0, result.stderr
    config = load_config(tmp_path / "room.yaml")
    assert (config.input.device, config.input.channels, config.input.rate) == (DEVICE, 6, RATE)
    assert config.array.microphone_channels == [0, 1, 2, 4, 5]


def test_the_trial_keeps_every_microphone_of_a_large_array_at_work():
    signals = speed._conversation(
        Wiring.of(17, RATE, None, ArrayConfig(playback_channels=[3])), 17, RATE
    )
    kinds = [channel.kind for channel in examine(signals.T, RATE)[0]]
    assert kinds.pop(3) == "loopback" and set(kinds) == {"microphone"}


def test_a_preset_loses_a_dead_microphone_and_keeps_its_idle_loopback(run):
    signals, preset = arrays.respeaker(), load_config(None, {"preset": "respeaker-usb"})
    signals[[2, 5]] = 0
    config, _ = run(signals, preset)
    assert (config.array.microphone_channels, config.array.playback_channels) == ([1, 3, 4], [5])
    assert config.array.positions_m == [preset.array.positions_m[n] for n in (0, 2, 3)]
    assert config.input == preset.input


def test_a_slow_machine_gets_cheaper_settings_or_is_told(run):
    def load(config):
        return len(config.array.microphone_channels) * (0.4 if config.separation.dereverb else 0.15)

    config, screen = run(arrays.talk(), Config(), load)
    assert len(config.array.microphone_channels) == 4 and not config.separation.dereverb
    assert screen.count("too slow") == 2 and "keeps up: 60%" in screen
    with pytest.raises(StreambssError, match="streambss send"):
        run(arrays.talk(), Config(), lambda config: 2)


@pytest.mark.parametrize(
    ("samples", "options", "words"),
    [
        (np.zeros((100, 4)), {}, "a few seconds"),
        (np.zeros((RATE, 4)), {}, "2 working microphones"),
        (np.random.default_rng(0).normal(0, 0.1, RATE), {}, "the input has 1"),
        (np.zeros((RATE, 4)), {"preset": "respeaker-usb"}, "firmware"),
        (np.zeros((RATE, 4)), {"seconds": np.nan}, "--seconds"),
    ],
)
def test_a_hopeless_input_is_refused_and_no_file_is_written(tmp_path, samples, options, words):
    sf.write(tmp_path / "in.wav", samples, RATE)
    with pytest.raises(InputError, match=words):
        doctor(tmp_path / "room.yaml", recording=tmp_path / "in.wav", **options)
    assert not (tmp_path / "room.yaml").exists()


def test_a_shifted_start_is_not_written_into_the_configuration(run):
    hat = np.pad(room.mix(room.speech(1)[:, : 5 * RATE]).T, ((2, 0), (0, 0)))
    config, screen = run(hat, load_config(None, {"array.playback_channels": [6, 7]}))
    assert "shifted by 2" in screen
    assert (config.array.microphone_channels, config.array.playback_channels) == (
        [*range(6)],
        [6, 7],
    )


def test_a_second_device_that_starts_late_is_not_taken_for_processed(run):
    second = np.array([0, 0, 0, 0, 1, 1])
    mix = drifted(room.mix(room.speech(2)[:, : 10 * RATE]), 50 * second, 160 * second)
    config, screen = run(mix.T, Config())
    assert "The clock of channels 4, 5 runs" in screen
    assert config.array.microphone_channels == [*range(6)]
