from pathlib import Path

import pytest

from streambss.batch.corpus.inputs import corpus as find
from streambss.batch.corpus.inputs import listed
from streambss.errors import InputError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_as_any_editor_saves_it(tmp_path, encoding):
    (file := tmp_path / "list.txt").write_text("# mine\r\né a.wav \r\n\r\n/x/b.wav", encoding)
    assert listed(file) == [tmp_path / "é a.wav", Path("/x/b.wav")]


def test_folders_are_searched_and_each_file_is_taken_once(corpus):
    (corpus / "._a.flac").touch()
    found = find([corpus, corpus / "b/../a.flac"], raw=False).recordings
    assert sorted(map(str, found.values())) == ["a", "b/a", "b/c", "d"]
    with pytest.raises(InputError, match="holds no recordings"):
        find([corpus], raw=True)
    with pytest.raises(InputError, match="not a list"):
        listed(corpus / "a.flac")


def touch(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_what_is_passed_over_is_named(tmp_path):
    taken = [f"a.{kind}" for kind in ("m4a", "MP4", "mov", "mkv", "webm", "oga", "bwf", "aifc")]
    results = ["out/result.json", "out/speaker0.wav", "out/directions.jsonl"]
    touch(tmp_path, [*taken, *results, "notes.txt", "._a.m4a", ".trash/b.wav"])
    (tmp_path / "link").symlink_to(tmp_path / "out")
    found = find([tmp_path], raw=False)
    assert {file.name for (file,) in found.recordings} == set(taken)
    assert {path.name for path in found.passed_over} == {"notes.txt", "._a.m4a", ".trash", "link"}


def test_a_file_per_microphone_is_grouped(tmp_path):
    groups = {
        "bus/F01_22GC010A_BUS": [f"bus/F01_22GC010A_BUS.CH{n}.wav" for n in range(1, 7)],
        "bus/F01_22GC010B_BUS": [f"bus/F01_22GC010B_BUS.CH{n}.wav" for n in range(1, 7)],
        "ami/ES2002a.Array1": [f"ami/ES2002a.Array1-0{n}.wav" for n in range(1, 9)],
        "ami/ES2002a.Array2": [f"ami/ES2002a.Array2-0{n}.wav" for n in range(1, 5)],
        "ami/ES2002a.Headset": [f"ami/ES2002a.Headset-{n}.wav" for n in range(4)],
        "take3": [f"take3/ch{n}.flac" for n in range(1, 13)],
        "speech": ["speech1.wav", "speech2.wav"],
        "x_chN": ["x_ch1.wav", "x_ch2.wav"],
        "x_micN": ["x_mic1.wav", "x_mic2.wav"],
    }
    alone = {"ami/ES2002a.Mix-Headset.wav", "ami/ES2003a.Mix-Headset.wav", "bus/M02.CH1.wav"}
    touch(tmp_path, alone.union(*groups.values()))
    found = find([tmp_path], raw=False, mics=True)
    expected = {tuple(tmp_path / f for f in files): Path(name) for name, files in groups.items()}
    assert found.recordings == expected
    assert set(found.passed_over) == {tmp_path / name for name in alone}
    assert [*find([tmp_path / "take3"], raw=False, mics=True).recordings.values()] == [
        Path("take3")
    ]


def test_a_folder_with_nothing_to_group_is_refused(corpus):
    with pytest.raises(InputError, match="final number"):
        find([corpus], raw=False, mics=True)
