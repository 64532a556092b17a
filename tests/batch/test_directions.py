import json

import numpy as np
import pytest
import soundfile as sf

from streambss.demo import room
from tests.batch.support import RATE, heard, only, overlapping, separate_file

KEYS = ["stream", "speaker", "seat", "azimuth_deg", "elevation_deg", "name", "active"]
GEOMETRY = {"array.positions_m": room.POSITIONS_M}


@pytest.fixture
def run(tmp_path):
    def run(mix, method, overrides):
        sf.write(tmp_path / "mix.wav", mix, RATE, "FLOAT")
        result = separate_file(tmp_path / "mix.wav", tmp_path / "out", overrides, method)
        text = (tmp_path / "out/directions.jsonl").read_text()
        return result, [json.loads(line) for line in text.splitlines()]

    return run


@pytest.mark.parametrize("method", ["auto", "iva", "live"])
def test_everyone_is_reported_ten_times_a_second(run, method):
    first, second, *_ = room.AZIMUTHS_DEG
    result, lines = run(overlapping()[1], method, GEOMETRY | {"array.seats": {"guest": second}})
    times_s = [0, *(line["time_s"] for line in lines), result["duration_s"]]
    assert 0 <= np.diff(times_s).min() <= np.diff(times_s).max() < 0.1001
    assert all(list(source) == KEYS for line in lines for source in line["sources"])
    last = sorted(lines[-1]["sources"], key=lambda source: source["stream"])
    assert [(s["stream"], s["seat"]) for s in last] == [(0, "guest"), (1, None)]
    assert [s["azimuth_deg"] for s in last] == pytest.approx([second, first], abs=5)
    assert [[s["speaker"]] for s in last] == [s["speaker_ids"] for s in result["speakers"]]


def test_someone_who_changes_seat_is_where_they_were_at_the_time(run):
    before, after = only(0, (0, 13)), only(0, (13, 99))
    _, mix = heard(np.stack([before, room.speech()[1], after]), [0, 1, 3])
    result, lines = run(mix, "auto", GEOMETRY | {"array.seats": {"door": room.AZIMUTHS_DEG[3]}})
    mover = {line["time_s"]: s for line in lines for s in line["sources"] if s["stream"] == 0}
    moved_s = np.flatnonzero(after)[0] / room.RATE
    for time_s, source in mover.items():
        if abs(time_s - moved_s) > 0.5:
            seat, name = (0, None) if time_s < moved_s else (3, "door")
            assert source["azimuth_deg"] == pytest.approx(room.AZIMUTHS_DEG[seat], abs=5)
            assert source["seat"] == name
    assert min(mover) == pytest.approx(np.flatnonzero(before)[0] / room.RATE, abs=0.5)
    active_s = sum(source["active"] for source in mover.values()) / 10
    assert active_s == pytest.approx(result["speakers"][0]["speech_s"], abs=0.5)


@pytest.mark.parametrize("method", ["auto", "live"])
def test_silence_has_lines_with_nobody_in_them(run, method):
    _, lines = run(np.zeros((RATE, 6)), method, GEOMETRY)
    assert len(lines) >= 10
    assert not any(line["sources"] for line in lines)


@pytest.mark.parametrize("method", ["auto", "live"])
def test_there_is_no_file_without_geometry(run, method):
    with pytest.raises(FileNotFoundError, match=r"directions\.jsonl"):
        run(np.zeros((RATE, 6)), method, None)
