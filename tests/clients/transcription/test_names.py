import io
from dataclasses import replace

import pytest

from streambss.clients.transcription.clip import Line
from streambss.clients.transcription.formats import write
from streambss.clients.transcription.transcriber import Transcriber
from streambss.wire import Event
from tests.clients.support import RATE, noise, utterance


def test_lines_that_are_not_yet_out_follow_merges():
    def merged(gone, kept, name):
        details = {"speaker": gone, "into": kept, "name": name}
        return Event(sample=0, rate=RATE, type="merged", details=details)

    said = [utterance(n, noise(RATE), speaker=n) for n in range(4)]
    transcriber = Transcriber(lambda clips: [replace(c.line, text="Hi") for c in clips], retry_s=0)
    lines = transcriber.all_of([*said, merged(3, 2, None), merged(2, 0, "Ann")])
    assert [(line.speaker, line.name) for line in lines][1:] == [(1, None), (0, "Ann"), (0, "Ann")]


@pytest.mark.parametrize(
    ("format", "shown"),
    [
        ("text", " [red]<b>: Hi"),
        ("jsonl", '"name": "[red]<b>"'),
        ("vtt", "<v [red]&lt;b&gt;>Hi"),
        ("srt", "[red]\u2039b\u203a: Hi"),
    ],
)
def test_a_name_outranks_a_seat_and_stays_text(format, shown):
    write([Line(0, 0, 1, "Hi", 0, "door", "[red]<b>")], format, out := io.StringIO())
    assert shown in out.getvalue()
