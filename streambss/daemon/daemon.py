"""The daemon's life: start, the audio loop, reports, reload and the end.

The main thread is the audio thread, and the only one that touches the socket.
"""

import gc
import logging
import signal
import sys
import time
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from streambss.audio.source import Source
from streambss.config import KEYS, Config
from streambss.daemon import metrics
from streambss.daemon.dashboard import hosting
from streambss.daemon.dashboard.tap import Tap
from streambss.daemon.monitor import Monitor
from streambss.daemon.pipeline import Pipeline
from streambss.daemon.publisher import Publisher
from streambss.daemon.systemd import notify
from streambss.errors import InputError, printable
from streambss.live.separator import warm_up
from streambss.wire import Event, Status

log = logging.getLogger(__name__)

POLL_S = 0.1  # the longest that the loop waits for input
ATTEND_S = 0.04  # between looks at subscriptions and signals
REPORT_S = 1.0
JOINING_S = 0.2  # for the first subscriber's other subscriptions to arrive
SWITCH_INTERVAL_S = 1e-4  # the audio thread waits this long each time that it needs the GIL back
FIXED_AT_START = [
    key
    for key in KEYS
    if key.startswith(("input.", "output.", "metrics.", "dashboard.")) and key != "output.format"
]


class Daemon:
    def __init__(
        self, config: Config, reread: Callable[[], Config], source: Source, publisher: Publisher
    ) -> None:
        self._config, self._reread = config, reread
        self._source, self._publisher = source, publisher
        self._monitor, self._tap = Monitor(), Tap()
        self._pipeline: Pipeline | None = None
        self._status: dict[str, Any] = {}
        self._next_attend = self._next_report = 0.0
        self._holding = self._reloading = self._stopping = False

    def run(self, wait_for_subscriber: bool = False) -> None:
        """Returns at the end of the input, or after SIGINT or SIGTERM."""
        signal.signal(signal.SIGHUP, lambda *_: setattr(self, "_reloading", True))
        pipeline = self._new_pipeline(self._config)  # refuses bad settings before the long part
        with (
            metrics.serve(self._config.metrics, lambda: self._status),
            hosting.serve(self._config.dashboard, self._tap),
        ):
            notify("STATUS=compiling")
            log.info("loading the engine; the first start compiles it, which takes up to a minute")
            warm_up()
            sys.setswitchinterval(SWITCH_INTERVAL_S)
            gc.freeze()  # a full collection of numba's objects would outlast several blocks
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, lambda *_: setattr(self, "_stopping", True))
            reason = "failed"
            try:
                self._switch_to(pipeline)
                log.info("ready: publishing on %s", self._config.output.bind)
                notify("READY=1")
                if wait_for_subscriber:
                    self._hold()
                self._attend()  # whoever has already connected gets the first block
                while not self._stopping:
                    self._step()
                reason = "stopped"
            except EOFError:
                reason = "end_of_input"
            finally:
                notify("STOPPING=1")
                self._finish(reason)

    def _hold(self) -> None:
        self._holding = True
        while not self._publisher.has_listener and not self._stopping:
            self._attend(POLL_S)
        time.sleep(JOINING_S)
        self._holding = False

    def _step(self) -> None:
        if chunk := self._source.read(POLL_S):
            assert self._pipeline
            self._pipeline.process(chunk)
        elif not self._pipeline:
            self._switch_to(self._new_pipeline(self._config))
        if time.monotonic() > self._next_attend:
            self._attend()

    def _attend(self, timeout_s: float = 0) -> None:
        """Everything but audio. The watchdog is fed from here, so only while the loop turns."""
        self._next_attend = time.monotonic() + ATTEND_S
        if self._reloading:
            self._reload()
        subscribed = self._publisher.take_subscriptions(timeout_s)
        if subscribed and self._pipeline:
            self._pipeline.separator.utterances = self._publisher.wants_utterances
        if subscribed or time.monotonic() > self._next_report:
            self._report()

    def _report(self) -> None:
        self._next_report = time.monotonic() + REPORT_S
        source, pipeline, known = self._source, self._pipeline, self._status.get("problems", [])
        separator, learner = (pipeline.separator, pipeline.learner) if pipeline else (None, None)
        state = "waiting" if source.problem or self._holding else "running"
        status = self._monitor.report(state, source.problem, separator, learner)
        self._status = self._tap.status = status | {"input": source.name}
        self._publisher.send(Status(**self._place(), details=self._status))
        for problem in status["problems"]:
            if problem not in known:
                log.warning("%s", problem)
        if known and status["healthy"]:
            log.info("healthy again")
        summary = "; ".join(status["problems"]) or f"load {status['load']:.0%}"
        alive = [] if learner and learner.stuck else ["WATCHDOG=1"]
        notify(f"STATUS={state}: {printable(summary)}", *alive)

    def _reload(self) -> None:
        self._reloading = False
        notify("RELOADING=1")
        try:
            old, new = self._config, self._reread()
            same_engine = (old.engine_options(), old.state) == (new.engine_options(), new.state)
            pipeline = None if same_engine else self._new_pipeline(new)
        except InputError as error:
            log.error("keeping the old configuration: %s", error)
        else:
            self._switch_to(pipeline)
            self._publisher.format = new.output.format
            self._config = old.model_copy(
                update={
                    key: getattr(new, key) for key in ("array", "separation", "state", "voices")
                }
            )
            for key in FIXED_AT_START:
                if attrgetter(key)(old) != attrgetter(key)(new):
                    log.warning("the change to %s takes effect at the next restart", key)
            log.info("reloaded the configuration")
            self._announce("reloaded")
        notify("READY=1")

    def _new_pipeline(self, config: Config) -> Pipeline | None:
        if not self._source.shape:
            return None
        return Pipeline(config, self._source, self._publisher, self._monitor, self._tap)

    def _switch_to(self, pipeline: Pipeline | None) -> None:
        if pipeline:
            previous, self._pipeline = self._pipeline, None
            if previous:
                previous.finish()
            pipeline.separator.utterances = self._publisher.wants_utterances
            pipeline.start(previous)
            self._pipeline = pipeline

    def _finish(self, reason: str) -> None:
        try:
            if self._pipeline:
                self._pipeline.finish()
        finally:
            self._announce("end", reason=reason)
            log.info("ended: %s", reason.replace("_", " "))

    def _announce(self, type: str, **details: Any) -> None:
        self._publisher.send(Event(**self._place(), type=type, details=details))

    def _place(self) -> dict[str, Any]:
        if not self._pipeline:
            return {"sample": 0, "rate": 16000}
        return {"sample": self._pipeline.sample, "rate": self._pipeline.separator.rate}
