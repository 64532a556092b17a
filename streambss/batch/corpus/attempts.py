"""Many recordings: each separated once, wherever there is a worker, whatever befalls the rest."""

import json
import logging
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from logging.handlers import BufferingHandler
from typing import Any

from streambss.batch import runner
from streambss.batch.method import Job
from streambss.batch.results.folders import RESULT
from streambss.errors import StreambssError

MOST_WARNINGS = 1000  # about one recording


@dataclass
class Outcome:
    job: Job
    result: dict[str, Any] | None = None  # what result.json holds
    error: StreambssError | None = None
    warnings: list[str] = field(default_factory=list)


def finished(job: Job) -> dict[str, Any] | None:
    """The result of an earlier run of this very job, if all of it is there and is to stay."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        result: dict[str, Any] = json.loads((job.folder / RESULT).read_bytes())
        whole = all((job.folder / speaker["file"]).exists() for speaker in result["speakers"])
        if whole and not job.overwrite and result["fingerprint"] == job.fingerprint():
            return result
    return None


def attempt(job: Job) -> Outcome:
    """Runs on a worker. A cluster may repeat it, even after it has succeeded."""
    outcome, logger, thread = Outcome(job), logging.getLogger("streambss"), threading.get_ident()
    warnings = BufferingHandler(MOST_WARNINGS)
    warnings.addFilter(lambda record: record.thread == thread)
    logger.addHandler(warnings)
    try:
        if not (result := finished(job)):
            runner.check(job)
        outcome.result = result or runner.run(job)
    except StreambssError as error:
        outcome.error = error
    finally:
        logger.removeHandler(warnings)
    outcome.warnings = [record.getMessage() for record in warnings.buffer]
    return outcome


def failure(job: Job, error: BaseException) -> Outcome:
    """For what `attempt` did not foresee, such as the death of its worker."""
    reason = f"{type(error).__name__}: {str(error).partition('. ')[0]}"
    return Outcome(job, error=StreambssError(f"separating {job.inputs[0]} failed ({reason})"))
