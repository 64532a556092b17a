"""From a recording to a result folder, whatever the method."""

import json
import time
from collections.abc import Callable
from numbers import Integral
from typing import Any

from streambss import extras, private
from streambss.audio.files import STDIN, Recording, open_recording
from streambss.audio.pcm import Layout
from streambss.batch.bootstrap import MOST_FITS
from streambss.batch.live import Live
from streambss.batch.method import Job, Method
from streambss.batch.offline.windowed import BOOTSTRAPPED, SPLITTERS, Offline
from streambss.batch.results.folders import RESULT, check_folder, staged
from streambss.batch.results.plot import write_plot
from streambss.batch.results.rttm import write_rttm
from streambss.errors import InputError, StreambssError

METHODS: dict[str, type[Method]] = {**dict.fromkeys(["auto", *SPLITTERS], Offline), "live": Live}


def check_options(job: Job) -> None:
    """Refuse what would suit no recording."""
    if job.method not in METHODS:
        raise InputError(f"there is no method {job.method!r}; choose from: {', '.join(METHODS)}")
    if job.plot:
        extras.require("plot")
    if job.refined and job.method != "live":
        raise InputError("--refined is for --method live; add that, or leave it out")
    fits, seed = job.bootstrap.fits, job.bootstrap.seed
    if not isinstance(fits, Integral) or not 0 <= fits <= MOST_FITS:
        raise InputError(f"--bootstrap is {fits}; give 0 to {MOST_FITS}")
    if fits and job.method not in BOOTSTRAPPED:
        raise InputError(
            f"--method {job.method} has no --bootstrap; choose from: {', '.join(BOOTSTRAPPED)}"
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"--seed is {seed}; give a whole number, 0 or more")
    if seed and not fits:
        raise InputError("--seed is for --bootstrap; add that, or leave it out")
    if job.raw:
        Layout.parse(job.raw)


def check(job: Job) -> float | None:
    """Refuse a job that cannot work, before it is begun. Returns its seconds, if known."""
    check_options(job)
    check_folder(job.folder, job.inputs, job.overwrite)
    if any(path == STDIN or path.is_fifo() for path in job.inputs):
        return None  # a pipe can be opened only once
    with open_recording(job.inputs, job.raw, job.config.array.playback_channels) as recording:
        _method(job, recording)
        return None if recording.length is None else recording.length / recording.rate


def run(job: Job, advance: Callable[[float], None] = lambda seconds: None) -> dict[str, Any]:
    """Separate a job that has passed `check`. Returns what result.json holds."""
    with open_recording(job.inputs, job.raw, job.config.array.playback_channels) as recording:
        method = _method(job, recording)
        try:
            with staged(job.folder, job.overwrite) as folder:
                fingerprint = job.fingerprint()
                method.prepare()
                began = time.process_time()
                speakers = method.separate(folder, advance)
                duration_s = recording.position / recording.rate
                result = {
                    "method": job.method,
                    "refined": job.refined,
                    "dereverb": job.config.separation.dereverb,
                    "bootstrap": job.bootstrap.fits,
                    "seed": job.bootstrap.seed if job.bootstrap.fits else None,
                    "latency_ms": method.latency_ms,
                    "cpu_seconds": round(time.process_time() - began, 4),
                    "inputs": [str(path) for path in job.inputs],
                    "fingerprint": fingerprint,
                    "rate": recording.rate,
                    "channels": recording.channels,
                    "duration_s": duration_s,
                    "starts_s": [round(start_s, 5) for start_s in recording.starts_s],
                    "clocks": [clock._asdict() for clock in recording.clocks],
                    "speakers": [speaker.entry() for speaker in speakers],
                }
                write_rttm(folder, job.inputs[0].stem, speakers)
                if job.plot:
                    write_plot(folder, job.inputs[0].name, speakers, duration_s)
                with private.create(folder / RESULT) as file:
                    file.write(json.dumps(result, indent=2).encode() + b"\n")
        except OSError as error:
            raise StreambssError(
                f"separating {recording.name} into {job.folder} failed: {error.strerror}; "
                "check the disk and run it again"
            ) from None
    return result


def _method(job: Job, recording: Recording) -> Method:
    try:
        return METHODS[job.method](job, recording)
    except InputError as error:
        hint = " (for one file per microphone, pass --mics)" if recording.channels == 1 else ""
        raise InputError(f"{recording.name}: {error}{hint}") from None
