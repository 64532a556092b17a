"""The daemon's account of itself: what the `status/` topic, systemd and the metrics all report."""

import time
from typing import Any

from streambss.daemon.learner import LearnerThread
from streambss.live.separator import Separator

LAG_LIMIT_S = 2.0  # a learner that is further behind is reported
LEVEL_FLOOR_DB = -150.0
SILENCE_DB = -95.0  # just over the dither of 16 bits, and under any microphone's own noise
SILENCE_LIMIT_S = 5.0  # an array that is silent for longer is reported
LOAD_WINDOW_S = 0.5  # the least; reports that follow faster repeat the last figures


class Monitor:
    def __init__(self) -> None:
        self.gaps = 0
        self.lost_s = 0.0
        self.deadline_misses = 0
        self.earlier_restarts = 0  # of learners that a reload replaced
        self.busy_s = 0.0  # the audio thread's, since `_measured`
        self._started = self._measured = time.monotonic()
        self._cpu_s = time.process_time()
        self._load = self._cpu = 0.0
        self._heard = False  # any sound, since the input last started
        self._silent_since: float | None = None

    def report(
        self,
        state: str,
        problem: str | None,
        separator: Separator | None,
        learner: LearnerThread | None,
    ) -> dict[str, Any]:
        now, cpu_s = time.monotonic(), time.process_time()
        if (elapsed_s := now - self._measured) > LOAD_WINDOW_S:
            self._load, self._cpu = self.busy_s / elapsed_s, (cpu_s - self._cpu_s) / elapsed_s
            self._measured, self._cpu_s, self.busy_s = now, cpu_s, 0.0
        faults = dict(separator.faults) if separator else {}
        lag_s = separator.learner_lag_s if separator else 0.0
        problems = [problem] if problem else []
        problems += [f"channel {channel} is faulty: {fault}" for channel, fault in faults.items()]
        if lag_s > LAG_LIMIT_S:
            problems.append("the learner is falling behind; give the daemon more CPU")
        if learner and learner.stuck:
            problems.append("the learner has stopped; restart the daemon")
        elif learner and learner.failing:
            problems.append("the learner crashed; see the log")
        levels_db = separator.levels_db if separator else []
        if self._silent_s(now, separator if state == "running" else None) > SILENCE_LIMIT_S:
            problems.append("every microphone is silent; check the mute switch and the gain")
        return {
            "state": state,
            "healthy": self._heard and not problems,
            "problems": problems,
            "uptime_s": round(now - self._started, 1),
            "streams": separator.streams if separator else 0,
            "speakers": [label.fields() for label in separator.labels] if separator else [],
            "latency_ms": separator.latency_ms if separator else None,
            "load": round(self._load, 4),
            "cpu": round(self._cpu, 4),
            "learner_lag_s": round(lag_s, 2),
            "learner_restarts": self.earlier_restarts + (learner.restarts if learner else 0),
            "levels_db": [max(LEVEL_FLOOR_DB, level) for level in levels_db],
            "faults": faults,
            "losses": {
                "gaps": self.gaps,
                "lost_s": round(self.lost_s, 3),
                "deadline_misses": self.deadline_misses,
            },
        }

    def _silent_s(self, now: float, separator: Separator | None) -> float:
        """For how long the whole array has been silent. None stands for no input."""
        if not separator:
            self._heard, self._silent_since = False, None
        elif any(separator.levels_db[m] > SILENCE_DB for m in separator.wiring.microphones):
            self._heard, self._silent_since = True, None
        elif self._silent_since is None:
            self._silent_since = now
        return 0.0 if self._silent_since is None else now - self._silent_since
