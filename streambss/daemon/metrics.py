"""The newest status as Prometheus metrics."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from streambss import extras
from streambss.config import MetricsConfig
from streambss.errors import InputError

GAUGES = {  # status key: metric, help
    "healthy": ("healthy", "1 if the daemon reports no problem"),
    "load": ("load_ratio", "Share of the time that the audio thread is busy"),
    "cpu": ("cpu_cores", "Cores in use by the audio thread, the learner and ZeroMQ"),
    "learner_lag_s": ("learner_lag_seconds", "Audio that waits for the learner"),
}
COUNTERS = {
    "gaps": ("gaps", "Breaks in the input"),
    "lost_s": ("lost_seconds", "Input that was lost"),
    "deadline_misses": ("deadline_misses", "Blocks published after the next was due"),
    "learner_restarts": ("learner_restarts", "Crashes of the learner"),
}


def check(config: MetricsConfig) -> None:
    if config.port:
        extras.require("metrics")


@contextmanager
def serve(config: MetricsConfig, status: Callable[[], dict[str, Any]]) -> Iterator[None]:
    """Serves from a thread of its own, if a port is configured."""
    check(config)
    if not config.port:
        yield
        return
    from prometheus_client import CollectorRegistry, start_http_server

    registry = CollectorRegistry()
    registry.register(_Collector(status))
    try:
        server, _ = start_http_server(config.port, config.host, registry)
    except OSError as error:
        raise InputError(
            f"cannot serve metrics on {config.host} port {config.port}: {error.strerror}; "
            "change metrics.port or metrics.host"
        ) from None
    with server:
        try:
            yield
        finally:
            server.shutdown()


class _Collector:
    def __init__(self, status: Callable[[], dict[str, Any]]) -> None:
        self._status = status

    def collect(self) -> Iterator[Any]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        if not (status := self._status()):
            return
        values = status | status["losses"]
        for family, table in ((GaugeMetricFamily, GAUGES), (CounterMetricFamily, COUNTERS)):
            for key, (name, meaning) in table.items():
                yield family(f"streambss_{name}", meaning, value=values[key])
        levels = GaugeMetricFamily("streambss_level_dbfs", "Input level", labels=["channel"])
        faults = GaugeMetricFamily("streambss_channel_fault", "1 if faulty", labels=["channel"])
        for channel, level in enumerate(status["levels_db"]):
            levels.add_metric([str(channel)], level)
            faults.add_metric([str(channel)], channel in status["faults"])
        yield from (levels, faults)
