"""Who spoke when, as a picture."""

import warnings
from pathlib import Path

from streambss import private
from streambss.batch.method import Speaker
from streambss.errors import printable

PLOT = "speakers.png"
LONGEST_TITLE = 80


def write_plot(folder: Path, name: str, speakers: list[Speaker], duration_s: float) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 1.3 + 0.4 * len(speakers)), layout="constrained")
    axes = figure.subplots()
    for row, speaker in enumerate(speakers):
        bars = [(start, end - start) for start, end in speaker.turns]
        axes.broken_barh(bars, (row - 0.35, 0.7), color=f"C{row}", linewidth=0.3)
    labels = [printable(s.name or s.seat or f"speaker{s.stream}") for s in speakers]
    axes.set_yticks(range(len(speakers)), labels, parse_math=False)
    axes.set_title(printable(name)[:LONGEST_TITLE], parse_math=False)
    axes.set(xlim=(0, duration_s or 1), ylim=(max(len(speakers), 1) - 0.5, -0.5), xlabel="seconds")
    with warnings.catch_warnings(), private.create(folder / PLOT) as file:
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        figure.savefig(file, format="png", dpi=120)
