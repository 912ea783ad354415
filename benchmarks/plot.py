"""Draw docs/tradeoff.png from the figures in docs/results.md and docs/speed.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"


def first_figures(page):
    """Each table row's name and its first number, from the first table that has the name."""
    rows = re.findall(r"^\| ([^|]+) \| ([\d,.]+)", (DOCS / page).read_text("utf-8"), re.M)
    return {name: float(figure.replace(",", "")) for name, figure in reversed(rows)}


accuracy, speed = first_figures("results.md"), first_figures("speed.md")
figure, axes = plt.subplots(figsize=(7.5, 4), layout="constrained")
for name in sorted(accuracy.keys() & speed.keys()):
    point, ours = (speed[name], accuracy[name]), name.endswith(" model")
    axes.scatter(*point, color="#1d5fbf" if ours else "#777")
    axes.annotate(name, point, (7, -3), textcoords="offset points")
for name in "OpenNRE's CNN", "`en_core_web_sm`":
    axes.axvline(speed[name], color="#777", linestyle=":")
    axes.text(speed[name] * 1.05, 66, f"{name.strip('`')} (speed only)", rotation=90, color="#555")
axes.set(xscale="log", xlim=(100, 200_000), ylabel="SemEval macro-F1")
axes.set_xlabel("Pairs per second, one thread, sparse workload")
figure.savefig(DOCS / "tradeoff.png", dpi=110)
