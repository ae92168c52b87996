"""Draw docs/speed.png from the first table of docs/performance.md: `python -m benchmarks.chart`."""

import re

from matplotlib.figure import Figure

from benchmarks.harness import ROOT

TICKS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


def ratios():
    """Each job, its peer, and its least and largest ratio."""
    table = re.search(r"(?m)(^\|.*\n)+", (ROOT / "docs/performance.md").read_text())[0]
    for line in table.replace("`", "").splitlines()[2:]:
        job, peer, figures = (cell.strip() for cell in line.strip("|").split("|")[:3])
        numbers = [float(one.replace(",", "")) for one in re.findall(r"[\d.,]+(?=×)", figures)]  # noqa: RUF001
        yield job, peer, min(numbers), max(numbers)


def draw():
    jobs, peers, least, most = zip(*ratios(), strict=True)
    figure = Figure((9, 0.27 * len(jobs) + 0.9), layout="constrained")
    ax, rows = figure.subplots(), range(len(jobs))
    ax.barh(rows, [high - 1 for high in most], 0.62, 1, color="#a9cfe8")
    ax.barh(rows, [low - 1 for low in least], 0.62, 1, color="#0072b2")
    for row, peer, high in zip(rows, peers, most, strict=True):
        ax.annotate(peer, (high, row), (4, 0), textcoords="offset points", va="center", size=8)
    ax.set(xscale="log", xlim=(1, 4 * max(most)), ylim=(len(jobs) - 0.4, -0.6))
    ax.set_xticks(TICKS, map(str, TICKS))
    ax.set_yticks(rows, jobs, size=9)
    ax.set_xlabel("times as fast as the peer: on the worst input (dark) and the best (light)")
    ax.minorticks_off()
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color="#e4e4e4")
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs/speed.png", dpi=110)


if __name__ == "__main__":
    draw()
