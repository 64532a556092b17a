import json
import stat

import numpy as np
import pytest
import soundfile as sf

from streambss.errors import InputError
from streambss.voices.enrolment import Enrolment
from streambss.voices.spectral import Spectral
from streambss.voices.store import Names, Store
from tests.support import assert_refused, streambss
from tests.voices.support import RATE, conversation, enrol, rounds, said

NAME = "../Zoë <b> O'Neil"


def test_enrol_list_rename_and_forget(tmp_path, private_folder):
    sf.write(file := tmp_path / "zoe.flac", said(0, 0, 1, 2), RATE)
    assert streambss("enroll", NAME, file).returncode == 0
    [stored] = (folder := private_folder / "streambss/voices").iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, stored)] == [0o700, 0o600]
    assert stored.stat().st_size < 10_000
    assert list(json.loads(stored.read_text())["prints"]) == [Spectral.name]
    assert_refused(streambss("enroll", NAME, file), "enrolled already")
    assert NAME in streambss("voices").stdout
    assert streambss("voices", "rename", NAME, "Zoe", "--voices", folder).returncode == 0
    assert [person.name for person in Store(folder).everyone()] == ["Zoe"]
    assert_refused(streambss("voices", "forget", NAME), "not enrolled")
    assert streambss("voices", "--voices", folder, "forget", "Zoe").returncode == 0
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (said(0, 0), "needs 4 s"),
        (np.zeros(20 * RATE), "has 0.0 s"),
        (np.random.default_rng(0).standard_normal(20 * RATE), "has 0.0 s"),
        (np.concatenate([said(0, 0, 1), said(1, 0, 1)]), "two or more people"),
    ],
)
def test_an_enrolment_is_refused_with_the_reason(samples, reason):
    enrolment = Enrolment("it", Spectral())
    enrolment.hear(samples.astype(np.float32), RATE)
    with pytest.raises(InputError, match=reason):
        enrolment.prints()


@pytest.mark.parametrize("name", ["", " ", "a\nb", "\x1b[2J", "x" * 65, "\udcff"])
def test_a_name_is_printable_text(name, tmp_path):
    with pytest.raises(InputError, match="no name"):
        Store(tmp_path).add(name, {})


def test_a_damaged_file_and_another_models_print_are_left_out(tmp_path, caplog):
    enrol(tmp_path, "Ann", 0)
    Store(tmp_path).add("Bo", {"other": Spectral().print(said(1, 0), RATE)})
    (tmp_path / "broken.voice").write_text('{"format": 1')
    assert list(Names(tmp_path, Spectral()).prints) == ["Ann"]
    assert "broken.voice is damaged" in caplog.text
    assert "Bo was enrolled with another" in caplog.text


def test_a_voice_that_fits_two_names_gets_neither(tmp_path):
    enrol(tmp_path, "Ann", 0)
    names = Names(tmp_path, Spectral())
    assert names.of(voice := names.prints["Ann"]) == "Ann"
    enrol(tmp_path, "Twin", 0)
    assert names.refresh()
    assert names.of(voice) is None


@pytest.mark.parametrize("method", ["auto", "live"])
def test_someone_enrolled_from_an_array_is_named_in_the_results(method, tmp_path):
    alone, both, voices = tmp_path / "alone.wav", tmp_path / "both.wav", tmp_path / "voices"
    sf.write(alone, conversation([(1, 2, n) for n in (3, 4, 5)])[0], RATE)
    sf.write(both, conversation(rounds([0, 1], [0, 1, 2]))[0], RATE)
    separate = "separate", both, "-o", tmp_path / "out", "--method", method, "--voices", voices
    assert_refused(streambss(*separate), "not a folder")
    assert_refused(streambss("enroll", NAME, both, "--voices", voices), "two or more people")
    assert streambss("enroll", NAME, alone, "--voices", voices).returncode == 0
    assert streambss(*separate).returncode == 0
    speakers = json.loads((tmp_path / "out/result.json").read_text())["speakers"]
    assert [speaker["name"] for speaker in speakers] == [None, NAME]
    turns = (tmp_path / "out/speakers.rttm").read_text().splitlines()
    assert {turn.split()[7] for turn in turns} == {NAME.replace(" ", "_"), "speaker0"}
