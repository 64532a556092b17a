"""Where a corpus's jobs run: on this machine's cores, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Generator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from streambss.audio.files import STDIN
from streambss.batch.corpus.attempts import Outcome, attempt, failure
from streambss.batch.machines import CORES, connect
from streambss.batch.method import Job
from streambss.errors import InputError, StreambssError


def on_cores(jobs: list[Job], processes: int | None) -> Generator[Outcome, None, None]:
    """Outcomes as they come. Closing the generator stops the work at once."""
    context, others = multiprocessing.get_context("spawn"), set(multiprocessing.active_children())
    with ProcessPoolExecutor(processes or CORES, context, _follow_parent) as pool:
        try:
            threads = max(1, (processes or CORES) // max(1, len(jobs)))  # the cores left over
            futures = {pool.submit(attempt, _on_threads(job, threads)): job for job in jobs}
            for future in as_completed(futures):
                if isinstance(error := future.exception(), BrokenProcessPool):
                    raise StreambssError(
                        "a worker was killed, perhaps for lack of memory; "
                        "run the command again to resume, with fewer --jobs"
                    )
                yield failure(futures[future], error) if error else future.result()
        finally:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()


def on_cluster(jobs: list[Job], address: str) -> Generator[Outcome, None, None]:
    """The workers must see the inputs and the output folder under the same paths as we do."""
    if any(STDIN in job.inputs for job in jobs):
        raise InputError("a cluster cannot read standard input; name a file")
    with connect(address) as client:
        distributed = import_module("distributed")
        anywhere = [
            replace(job, inputs=tuple(map(Path.absolute, job.inputs)), folder=job.folder.absolute())
            for job in (_on_threads(job, 1) for job in jobs)
        ]
        futures = dict(zip(client.map(attempt, anywhere, pure=False), jobs, strict=True))
        for future in distributed.as_completed(futures, loop=client.loop):
            if future.cancelled():
                raise StreambssError(
                    f"lost the Dask scheduler at {address}; run the command again to resume"
                )
            job, crash = futures[future], future.exception()
            yield failure(job, crash) if crash else replace(future.result(), job=job)


def _on_threads(job: Job, threads: int) -> Job:
    return replace(job, bootstrap=replace(job.bootstrap, threads=threads))


def _follow_parent() -> None:
    """A worker leaves Ctrl-C and a hang-up to its parent, and does not outlive it."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    for number in signal.SIGINT, signal.SIGHUP:
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
