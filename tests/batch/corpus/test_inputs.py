from pathlib import Path

import pytest

from streambss.batch.corpus.inputs import listed, recordings
from streambss.errors import InputError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_as_any_editor_saves_it(tmp_path, encoding):
    (file := tmp_path / "list.txt").write_text("# mine\r\né a.wav \r\n\r\n/x/b.wav", encoding)
    assert listed(file) == [tmp_path / "é a.wav", Path("/x/b.wav")]


def test_folders_are_searched_and_each_file_is_taken_once(corpus):
    (corpus / "._a.flac").touch()
    found = recordings([corpus, corpus / "b/../a.flac"], raw=False)
    assert sorted(map(str, found.values())) == ["a", "b/a", "b/c", "d"]
    with pytest.raises(InputError, match="holds no recordings"):
        recordings([corpus], raw=True)
    with pytest.raises(InputError, match="not a list"):
        listed(corpus / "a.flac")
