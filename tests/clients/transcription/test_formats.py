import io
import json

import pytest

from streambss.clients.transcription.clip import Line
from streambss.clients.transcription.formats import paragraphs, write

LINES = [
    Line(None, 2, 3, "Yes.", 1, None),
    Line(2, 4, 5, "No.", 2, "<driver>\n\n1"),
    Line(0, 59.9996, 3723.25, "Grüße [bold]a --> <i>b</i> & {c} :smile:", 0, None),
]


def printed(format, lines=LINES):
    write(lines, format, out := io.StringIO())
    return out.getvalue()


def test_text_stays_text_and_each_speaker_has_a_colour(monkeypatch):
    for name in ("FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    assert printed("text").splitlines() == [
        "00:00:02 Speaker ?: Yes.",
        "00:00:04 <driver> 1: No.",
        f"00:01:00 Speaker 0: {LINES[2].text}",
    ]
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[36mSpeaker 0" in printed("text")
    assert "\x1b[32m<driver>" in printed("text")


def test_jsonl():
    assert [Line(**json.loads(row)) for row in printed("jsonl").splitlines()] == LINES


def test_srt():
    assert printed("srt").split("\n\n")[::2] == [
        "1\n00:00:02,000 --> 00:00:03,000\nSpeaker ?: Yes.",
        "3\n00:01:00,000 --> 01:02:03,250\n"
        "Speaker 0: Grüße [bold]a --\u203a \u2039i\u203ab\u2039/i\u203a & (c) :smile:",
    ]


def test_vtt():
    assert printed("vtt").split("\n\n") == [
        "WEBVTT",
        "00:00:02.000 --> 00:00:03.000\n<v Speaker ?>Yes.",
        "00:00:04.000 --> 00:00:05.000\n<v &lt;driver&gt; 1>No.",
        "00:01:00.000 --> 01:02:03.250\n"
        "<v Speaker 0>Grüße [bold]a --&gt; &lt;i&gt;b&lt;/i&gt; &amp; {c} :smile:",
        "",
    ]


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_cues_never_go_back_and_always_last(format):
    lines = [Line(0, *span_s, "Yes.", 0, None) for span_s in [(-1, 1), (5, 6), (2, 4), (7, 7)]]
    spans = [row for row in printed(format, lines).replace(",", ".").splitlines() if "-->" in row]
    assert [span.replace("00:00:0", "") for span in spans] == [
        "0.000 --> 2.000",
        "5.000 --> 6.000",
        "5.000 --> 7.000",
        "7.000 --> 7.100",
    ]


def test_only_one_known_talker_s_consecutive_lines_are_joined():
    who = [0, 0, 1, 0, None, None]
    lines = [Line(speaker, n, n + 1, str(n), 0, None) for n, speaker in enumerate(who)]
    assert [line.text for line in paragraphs(lines)] == ["0 1", "2", "3", "4", "5"]
