// Each input channel's level and fault, and how hard the daemon works.

import { $, clock, copyOf, fill, setMeter, write } from "./common.js";

const BUSY = 0.8; // of a core
const LAGGING_S = 2;
const SILENCE_DB = -95; // as in monitor.py

const percent = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)} %`;

export function drawHealth(status, { microphones, playback }) {
  fill($("#channels"), status.levels_db, () => copyOf("channel"), (row, level, channel) => {
    const fault = status.faults[channel];
    const role = microphones.includes(channel) ? "ok" : playback.includes(channel) ? "playback" : "unused";
    row.className = `channel ${fault ? "fault" : role}`;
    write($("b", row), String(channel));
    write($("span", row), level <= -150 ? "−∞" : level.toFixed(0).replace("-", "−"));
    write($("small", row), fault ?? (role === "ok" && level <= SILENCE_DB ? "no sound" : role));
    setMeter($(".meter", row), level);
  });
  const { gaps, lost_s, deadline_misses } = status.losses;
  const figures = [
    ["Audio thread", percent(status.load), status.load > BUSY],
    ["All threads", percent(status.cpu)],
    ["Learner lag", `${status.learner_lag_s.toFixed(1)} s`, status.learner_lag_s > LAGGING_S],
    ["Latency", status.latency_ms == null ? "–" : `${status.latency_ms} ms`],
    ["Late blocks", String(deadline_misses)],
    ["Input lost", `${lost_s.toFixed(gaps ? 2 : 0)} s`, gaps > 0],
  ];
  fill($("#load"), figures, () => copyOf("figure"), (box, [name, value, worrying]) => {
    write($("dt", box), name);
    write($("dd", box), value);
    box.classList.toggle("fault", Boolean(worrying));
  });
  write($("#uptime"), `up ${clock(status.uptime_s)}`);
}
