// Who spoke when: a lane for each speaker, with lost input marked across all of them.

import { $, clock, colourOf, copyOf, fill, nameOf, write } from "./common.js";

const KEPT_S = 1800;
const MOST_LANES = 12;
const REDRAWS = 240; // while the timeline scrolls by its own length
const THINNEST = 0.002; // of the width

export class Timeline {
  constructor() {
    this.clear();
    $("#span").onchange = () => this.draw();
  }

  clear() {
    this.turns = [];
    this.gaps = [];
    this.now = this.drawn = 0;
  }

  update({ moments = [], now_s, array }) {
    this.now = now_s ?? this.now;
    this.rate = array?.rate ?? this.rate;
    for (const moment of moments) {
      const { type, at_s, stream } = moment;
      if (type === "gap") {
        this.gaps.push({ start: at_s, end: at_s + moment.samples / this.rate });
      } else if (type === "merged" || type === "named") {
        const { speaker, into = speaker, name } = moment;
        const theirs = this.turns.filter((turn) => turn.speaker === speaker || turn.speaker === into);
        for (const turn of theirs) Object.assign(turn, { speaker: into, name });
      } else {
        const last = this.turns.findLast((turn) => turn.stream === stream);
        if (last) last.end ??= at_s;
        if (type === "speech_start") this.turns.push({ ...moment, start: at_s });
      }
    }
    if (moments.length || !this.drawn || this.now - this.drawn > $("#span").value / REDRAWS) this.draw();
  }

  draw() {
    const span = Number($("#span").value), now = (this.drawn = this.now);
    const within = (seconds) => (turn) => (turn.end ?? now) > now - seconds;
    this.turns = this.turns.filter(within(KEPT_S));
    this.gaps = this.gaps.filter(within(KEPT_S));

    const clipped = (turns) => turns.filter(within(span)).map(({ start, end }) => {
      const from = Math.max(start, now - span);
      return { x: 1 - (now - from) / span, width: Math.max(0, (end ?? now) - from) / span };
    });
    const path = (bars) => bars.map(({ x, width }) => `M${x} 0v1h${Math.max(width, THINNEST)}v-1z`).join("");
    const newest = new Map(this.turns.filter(within(span)).reverse().map((turn) => [turn.speaker, turn]));
    const labels = [...newest.values()].slice(0, MOST_LANES).sort((a, b) => a.speaker - b.speaker);

    fill($("#timeline"), labels, () => copyOf("lane"), (lane, { speaker }) => {
      const turns = this.turns.filter((turn) => turn.speaker === speaker), bars = clipped(turns);
      lane.style.setProperty("--colour", colourOf({ speaker }));
      write($("b", lane), nameOf(turns.at(-1)));
      write($("small", lane), clock(Math.round(span * bars.reduce((sum, bar) => sum + bar.width, 0))));
      $("path", lane).setAttribute("d", path(bars));
      $(".lost", lane).setAttribute("d", path(clipped(this.gaps)));
    });
    $("#nobody").hidden = labels.length > 0;
    const ticks = [`−${clock(span)}`, `−${clock(span / 2)}`, "now"];
    fill($("#axis"), labels.length ? ticks : [], () => document.createElement("small"), write);
  }
}
