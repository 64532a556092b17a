"""Running a measurement in a process of its own, to learn its peak memory."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context


def alone(function, *arguments, **options):
    """The figures that the function returns, and `peak_mb`."""
    # Forked from a small server process, so that the peak is not this one's.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_with_memory, function, *arguments, **options).result()


def _with_memory(function, *arguments, **options):
    figures = function(*arguments, **options)
    peaks = (
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return figures | {"peak_mb": max(peaks) // 1024}
