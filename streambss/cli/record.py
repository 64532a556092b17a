from contextlib import closing
from math import inf
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from streambss.cli.options import Connect, Key
from streambss.cli.subscription import subscription
from streambss.errors import InputError, StreambssError, printable

GONE_S = 5.0  # a daemon that is there sends its status every second


def command(
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for speaker*.wav.")
    ],
    seconds: Annotated[float | None, Option(metavar="S", help="Stop after this long.")] = None,
    format: Annotated[Literal["f32le", "s16le"], Option(help="The files' samples.")] = "f32le",
    connect: Connect = None,
    key: Key = None,
) -> None:
    """Write each of the daemon's streams to a WAV file, until Ctrl-C."""
    from streambss.clients.recorder import Recorder
    from streambss.wire import Event, Frame, Status

    if seconds is not None and not seconds > 0:
        raise InputError(f"--seconds is {seconds:g}; give a positive length")
    with (
        subscription(connect, key, [Frame, Status]) as subscriber,
        closing(Recorder(output, format, limit_s=seconds or inf)) as recorder,
    ):
        while not recorder.full:
            match message := subscriber.receive(GONE_S):
                case Frame():
                    recorder.write(message)
                case Event():
                    recorder.notice(message)
                case None:  # stopped, or no daemon: its `end` may have been dropped from a queue
                    overflowed = subscriber.lost or recorder.behind
                    if subscriber.ended or (overflowed and recorder.stalled):
                        break
    summary = f"{len(recorder.files)} streams of {recorder.seconds:.1f} s in {output}"
    print(f"{printable(summary)}; lost messages: {subscriber.lost}")
    losses = []
    if recorder.lost_s:
        losses.append(f"{recorder.lost_s:.3f} s of audio never arrived")
    if recorder.stalled:
        losses.append(f"the end was missed: whatever came after {recorder.seconds:.1f} s is lost")
    if losses:
        raise StreambssError(
            f"{', and '.join(losses)}; the rest is kept; check the daemon's log and the load"
        )
