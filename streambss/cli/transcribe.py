import logging
import sys
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from streambss import extras
from streambss.cli.console import start_logging
from streambss.cli.options import ConfigFile, Connect, Key, Preset, Raw, Speakers
from streambss.cli.subscription import subscription
from streambss.errors import InputError

if TYPE_CHECKING:
    from streambss.batch.method import Job
    from streambss.clients.transcription.recogniser import Recogniser


def command(
    model: Annotated[
        str | None,
        Option(metavar="NAME_OR_FOLDER", help="A faster-whisper model; base unless told."),
    ] = None,
    wyoming: Annotated[
        str | None,
        Option(metavar="URI", help="Use a Wyoming server, such as tcp://localhost:10300."),
    ] = None,
    language: Annotated[
        str | None, Option(metavar="CODE", help="Such as en; detected unless told.")
    ] = None,
    format: Annotated[
        Literal["text", "jsonl", "srt", "vtt"], Option(help="What to print.")
    ] = "text",
    queue_s: Annotated[
        float, Option(metavar="S", help="Seconds of speech to hold for a slow recogniser.")
    ] = 120,
    retry_s: Annotated[
        float, Option(metavar="S", help="How long to retry an utterance when the server fails.")
    ] = 30,
    connect: Connect = None,
    key: Key = None,
    input: Annotated[
        Path | None, Option(metavar="FILE", help="Separate this recording; needs no daemon.")
    ] = None,
    method: Annotated[
        Literal["auto", "live"] | None,
        Option(help="With --input: auto unless told, or live as the daemon would."),
    ] = None,
    raw: Raw = None,
    config: ConfigFile = None,
    preset: Preset = None,
    speakers: Speakers = None,
) -> None:
    """Print who says what, live from the daemon or from a recording."""
    from streambss.clients.transcription.formats import write
    from streambss.clients.transcription.transcriber import Transcriber
    from streambss.wire import Utterance

    if input and (connect or key):
        raise InputError("--input needs no daemon; leave out --connect and --key")
    if not input and (method or raw or config or preset or speakers is not None):
        raise InputError(
            "--method, --raw, --config, --preset and --speakers are for --input; "
            "live, the daemon separates"
        )
    if not (0 < queue_s < float("inf") and retry_s >= 0):
        raise InputError("--queue-s or --retry-s is out of range; give a positive time")
    with ExitStack() as stack:
        overrides = {"preset": preset, "separation.speakers": speakers}
        job = input and _job(input, method or "auto", raw, config, overrides)
        transcriber = Transcriber(_recogniser(model, wyoming, language), retry_s=retry_s)
        if job:
            from streambss.batch.utterances import utterances

            start_logging(logging.INFO)
            lines = transcriber.all_of(stack.enter_context(utterances(job, lambda _: None)))
        else:
            subscriber = stack.enter_context(subscription(connect, key, [Utterance]))
            lines = stack.enter_context(closing(transcriber.live(subscriber, queue_s=queue_s)))
            if sys.stderr.isatty():
                print("A line appears when someone finishes speaking.", file=sys.stderr)
        write(lines, format, sys.stdout)


def _recogniser(model: str | None, uri: str | None, language: str | None) -> "Recogniser":
    if model and uri:
        raise InputError("--model and --wyoming each name a recogniser; give only one")
    extras.require("wyoming" if uri else "whisper")
    if uri:
        from streambss.clients.transcription.wyoming import Wyoming

        return Wyoming(uri, language)
    from streambss.clients.transcription.whisper import Whisper

    return Whisper(model or "base", language)


def _job(
    path: Path, method: str, raw: str | None, config: Path | None, overrides: Mapping[str, object]
) -> "Job":
    """Refuses a bad file at once, before a model is loaded."""
    from streambss.batch.method import Job
    from streambss.batch.runner import check
    from streambss.config import load_config

    job = Job((path,), Path(), load_config(config, overrides), method, raw=raw, overwrite=True)
    check(job)
    return job
