"""`--bootstrap B`: the fits to the surrogates, shared among threads or a cluster's workers.

Each surrogate has a seed of its own and the fits are added in order, so the result is the same
wherever they ran. Only a few are under way at a time, so memory does not grow with B.
"""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any

from streambss.batch.machines import CORES, connect
from streambss.errors import StreambssError
from streambss.models.bagging import Bag, Original

MOST_FITS = 10_000

Submit = Callable[[tuple[int, int]], Any]  # from a seed to the future of a Bag


@dataclass(frozen=True)
class Bootstrap:
    fits: int = 0  # none leaves a model's own masks
    seed: int = 0
    threads: int | None = None  # None: one per core
    scheduler: str | None = None
    advance: Callable[[float], None] | None = None  # is told of each fit, as a share of them all

    def bag(self, original: Original) -> Bag:
        return deque(self.bags(original), maxlen=1)[0]

    def bags(self, original: Original) -> Iterator[Bag]:
        """The means of the first fit, of the first two, and so on."""
        for bag in accumulate(self._replicas(original)):
            if self.advance:
                self.advance(1 / self.fits)
            yield bag

    def _replicas(self, original: Original) -> Iterator[Bag]:
        with (
            _on_cluster(original, self.scheduler)
            if self.scheduler
            else _on_threads(original, self.threads or CORES)
        ) as (submit, ahead):
            waiting: deque[Any] = deque()
            for number in range(self.fits):
                waiting.append(submit((self.seed, number)))
                if len(waiting) > ahead:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()


PLAIN = Bootstrap()


@contextmanager
def _on_threads(original: Original, threads: int) -> Iterator[tuple[Submit, int]]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield lambda seed: pool.submit(original.replica, seed), threads
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _on_cluster(original: Original, address: str) -> Iterator[tuple[Submit, int]]:
    with connect(address) as client:
        try:
            shared = client.scatter(original, hash=False, broadcast=True)
            threads = sum(client.nthreads().values())
            yield partial(client.submit, Original.replica, shared, pure=False), 2 * threads
        except (CancelledError, OSError) as error:
            raise StreambssError(
                f"the Dask cluster at {address} failed ({error}); check it and run this again"
            ) from None
