import logging
import signal
import sys
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from streambss.cli import options
from streambss.cli.recordings import ALONE, recordings
from streambss.errors import InputError, printable

if TYPE_CHECKING:
    from streambss.batch.method import Job


def command(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="A new or empty folder.")],
    inputs: Annotated[
        list[Path] | None,
        Argument(
            metavar="INPUT...",
            help="Audio or video files, or folders of them; '-' is standard input.",
            readable=False,
        ),
    ] = None,
    method: Annotated[
        str,
        Option(
            metavar="M",
            help="auto, live (as the daemon would), smm, iva, smm-iva, sawada, messl or alinaghi.",
        ),
    ] = "auto",
    speakers: options.Speakers = None,
    config_file: options.ConfigFile = None,
    preset: options.Preset = None,
    voices: options.Voices = None,
    dereverb: options.Dereverb = None,
    profile: options.Profile = None,
    bootstrap: Annotated[
        int,
        Option(
            metavar="B",
            help="With smm, sawada, messl or alinaghi: average the fits to B surrogates.",
            show_default=False,
        ),
    ] = 0,
    seed: Annotated[int, Option(metavar="N", help="Of the bootstrap's surrogates.")] = 0,
    plot: Annotated[bool, Option("--plot", help="Also draw who spoke when.")] = False,
    refined: Annotated[
        bool, Option("--refined", help="With live: filter each utterance again after it ended.")
    ] = False,
    latency_ms: options.LatencyMs = None,
    mics: options.Mics = False,
    raw: options.Raw = None,
    list_file: options.ListFile = None,
    jobs: Annotated[
        int | None,
        Option(
            "--jobs",
            "-j",
            metavar="N",
            help="Recordings or bootstrap fits at a time; one per core if not given.",
        ),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace earlier results.")] = False,
) -> None:
    """Separate recordings into one WAV file per talker."""
    from streambss.cli.console import exit_on, start_logging
    from streambss.config import load_config

    overrides = options.separation(speakers, latency_ms, dereverb, profile) | {"preset": preset}
    config = load_config(config_file, overrides | options.voices(voices))
    if not inputs and not list_file:
        raise InputError("there is no input; name a recording, a folder or a --list")
    for option, value in ("--latency-ms", latency_ms), ("--profile", profile):
        if value is not None and method != "live":
            raise InputError(f"{option} is for --method live; add that, or leave it out")
    if voices and method not in ("auto", "live"):
        raise InputError(f"--method {method} names nobody; use auto or live, or leave out --voices")
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is not a folder; choose another with -o")
    if jobs is not None and not 1 <= jobs <= 1024:
        raise InputError(f"--jobs is {jobs}; give 1 to 1024")

    from streambss.batch.bootstrap import Bootstrap
    from streambss.batch.method import Job
    from streambss.batch.runner import check_options

    new_job = partial(
        Job,
        config=config,
        method=method,
        refined=refined,
        raw=raw,
        overwrite=overwrite,
        plot=plot,
        bootstrap=Bootstrap(bootstrap, seed, jobs),
    )
    check_options(new_job((), output))
    start_logging(logging.WARNING)
    exit_on(signal.SIGTERM, signal.SIGHUP, code=1)
    found = recordings(inputs or [], list_file, mics=mics, raw=bool(raw), out=sys.stdout)
    each = [new_job(files, output / name) for files, name in found.items()]
    if ALONE not in found.values():
        _many(each, jobs, scheduler)
        return
    [whole] = each
    if scheduler and bootstrap:  # the cluster shares this one recording's fits
        _one(replace(whole, bootstrap=replace(whole.bootstrap, scheduler=scheduler)))
    elif scheduler:
        _many([whole], jobs, scheduler)
    else:
        _one(whole)


def _one(job: "Job") -> None:
    from streambss.batch import runner
    from streambss.cli.console import progress_bar

    with progress_bar(job.inputs[0].name, runner.check(job)) as advance:
        result = runner.run(job, advance)
    _report(job, result)


def _many(jobs: list["Job"], processes: int | None, scheduler: str | None) -> None:
    from streambss.batch.corpus import attempts, workers
    from streambss.batch.results.folders import swept
    from streambss.cli.console import progress_bar

    left, codes = [job for job in jobs if not attempts.finished(job)], []
    outcomes = (
        workers.on_cluster(left, scheduler) if scheduler else workers.on_cores(left, processes)
    )
    with (
        swept([job.folder for job in left]),
        closing(outcomes),
        progress_bar(f"{len(left)} recordings", len(left)) as advance,
    ):
        for outcome in outcomes:
            for warning in outcome.warnings:
                logging.getLogger(__name__).warning("%s", warning)
            if outcome.error:
                codes.append(outcome.error.exit_code)
                print(f"streambss: skipped: {printable(outcome.error)}", file=sys.stderr)
            elif outcome.result:
                _report(outcome.job, outcome.result)
            advance(1)
    print(
        f"{len(left) - len(codes)} separated, {len(jobs) - len(left)} done before, "
        f"{len(codes)} skipped"
    )
    raise Exit(min(codes, default=0))


def _report(job: "Job", result: dict[str, Any]) -> None:
    count = len(result["speakers"])
    print(
        f"{printable(job.folder)}: {count} speaker{'s' * (count != 1)} "
        f"in {result['duration_s']:.1f} s of audio",
        flush=True,
    )
