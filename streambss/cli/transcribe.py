import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Literal, TextIO

from typer import Argument, Exit, Option

from streambss import extras, private
from streambss.cli import options
from streambss.cli.console import exit_on, progress_bar, start_logging
from streambss.cli.recordings import ALONE, recordings
from streambss.cli.subscription import subscription
from streambss.errors import InputError, printable

if TYPE_CHECKING:
    from streambss.batch.method import Job
    from streambss.clients.transcription.transcriber import Transcriber


def command(
    more: Annotated[
        list[Path] | None,
        Argument(metavar="[INPUT...]", help="More of what --input takes.", readable=False),
    ] = None,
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
    connect: options.Connect = None,
    key: options.Key = None,
    input: Annotated[
        list[Path] | None,
        Option(
            metavar="INPUT",
            help="A recording, a folder of them or '-'; needs no daemon.",
            readable=False,
        ),
    ] = None,
    mics: options.Mics = False,
    list_file: options.ListFile = None,
    raw: options.Raw = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="Write a file here for each recording."),
    ] = None,
    method: Annotated[
        Literal["auto", "live"] | None,
        Option(help="With --input: auto unless told, or live as the daemon would."),
    ] = None,
    config: options.ConfigFile = None,
    preset: options.Preset = None,
    speakers: options.Speakers = None,
    voices: options.Voices = None,
) -> None:
    """Print who says what, live from the daemon or from recordings."""
    if not (0 < queue_s < float("inf") and retry_s >= 0):
        raise InputError("--queue-s or --retry-s is out of range; give a positive time")
    if format != "text" and isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as these formats require, in any locale
    transcriber = partial(_transcriber, model, wyoming, language, retry_s)
    inputs = [*(input or []), *(more or [])]
    if not inputs and not list_file:
        if mics or raw or output or method or config or preset or voices or speakers is not None:
            raise InputError(
                "--mics, --raw, --output, --method, --config, --preset, --voices and --speakers "
                "are for --input; live, the options of `run` say how to separate"
            )
        _live(transcriber(), connect, key, format, queue_s)
        return
    if connect or key:
        raise InputError("--input needs no daemon; leave out --connect and --key")

    from streambss.batch.method import Job
    from streambss.batch.runner import check_options
    from streambss.config import load_config

    overrides = {"preset": preset, "separation.speakers": speakers} | options.voices(voices)
    settings = load_config(config, overrides)
    job = partial(Job, folder=Path(), config=settings, method=method or "auto", raw=raw)
    check_options(job(()))
    start_logging(logging.INFO)
    exit_on(signal.SIGTERM, signal.SIGHUP, code=1)
    found = recordings(inputs, list_file, mics=mics, raw=bool(raw), out=sys.stderr)
    _files({name: job(files) for files, name in found.items()}, transcriber, format, output)


def _transcriber(
    model: str | None, uri: str | None, language: str | None, retry_s: float
) -> "Transcriber":
    from streambss.clients.transcription.transcriber import Transcriber

    if model and uri:
        raise InputError("--model and --wyoming each name a recogniser; give only one")
    extras.require("wyoming" if uri else "whisper")
    if uri:
        from streambss.clients.transcription.wyoming import Wyoming

        return Transcriber(Wyoming(uri, language), retry_s=retry_s)
    from streambss.clients.transcription.whisper import Whisper

    return Transcriber(Whisper(model or "base", language), retry_s=retry_s)


def _live(
    transcriber: "Transcriber", connect: str | None, key: Path | None, format: str, queue_s: float
) -> None:
    from streambss.clients.transcription.formats import SUBTITLES, write
    from streambss.wire import Utterance

    with subscription(connect, key, [Utterance]) as subscriber:
        lines = transcriber.live(subscriber, queue_s=queue_s, in_order=format in SUBTITLES)
        if sys.stderr.isatty() and format not in SUBTITLES:
            print("A line appears when someone finishes speaking.", file=sys.stderr)
        with closing(lines):
            write(lines, format, sys.stdout)


def _files(
    jobs: dict[Path, "Job"],
    transcriber: Callable[[], "Transcriber"],
    format: str,
    output: Path | None,
) -> None:
    from streambss.clients.transcription.formats import SUBTITLES

    if len(jobs) > 1 and format in SUBTITLES and not output:
        raise InputError(
            f"{len(jobs)} recordings need a subtitle file each; name a folder for them with -o, "
            "or pass --mics if these are the microphones of one"
        )
    if output and os.path.lexists(output) and not output.is_dir():
        raise InputError(f"{output} is not a folder; choose another with -o")
    if ALONE in jobs:
        with _file(output, Path(jobs[ALONE].inputs[0].stem), format) as out:
            _transcribe(jobs[ALONE], transcriber, format, out)
        return
    transcriber()  # a bad model is no fault of a recording's
    skipped = 0
    for name, job in jobs.items():
        try:
            with _file(output, name, format) as out:
                _transcribe(job, transcriber, format, out, None if out else printable(name))
        except InputError as error:
            skipped += 1
            print(f"streambss: skipped: {printable(error)}", file=sys.stderr)
    print(f"{len(jobs) - skipped} transcribed, {skipped} skipped", file=sys.stderr)
    raise Exit(InputError.exit_code if skipped else 0)


def _transcribe(
    job: "Job",
    new_transcriber: Callable[[], "Transcriber"],
    format: str,
    out: TextIO | None,
    name: str | None = None,
) -> None:
    from streambss.batch import runner, utterances
    from streambss.clients.transcription.formats import paragraphs, write

    with TemporaryDirectory(prefix="streambss-") as folder, ExitStack() as stack:
        job, title = replace(job, folder=Path(folder)), job.inputs[0].name
        seconds = runner.check(job)  # before a model is loaded
        transcriber = new_transcriber()
        if job.method == "live":
            advance = stack.enter_context(progress_bar(f"transcribing {title}", seconds))
            lines = transcriber.all_of(utterances.as_live(job, advance))
        else:
            with progress_bar(f"separating {title}", seconds) as advance:
                talkers = utterances.separated(job, advance)
            speech_s = sum(talker.speaker.turns.seconds for talker in talkers)
            advance = stack.enter_context(progress_bar(f"transcribing {title}", speech_s))
            lines = transcriber.of_talkers(talkers, advance)
        write(paragraphs(lines) if format == "text" else lines, format, out or sys.stdout, name)


@contextmanager
def _file(folder: Path | None, name: Path, format: str) -> Iterator[TextIO | None]:
    """A private file in that folder, if any. It appears whole or not at all."""
    if not folder:
        yield None
        return
    path = folder / f"{name}.{'txt' if format == 'text' else format}"
    if os.path.lexists(path):
        raise InputError(f"{path} exists; remove it, or choose another folder with -o")
    private.make_folder(path.parent)
    draft = path.with_name(f".streambss-partial-{os.getpid()}")
    try:
        with TextIOWrapper(private.create(draft), "utf-8") as out:
            yield out
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)
