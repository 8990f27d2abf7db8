"""The charts of docs/performance."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

STYLES = (("#1b6ac9", "o"), ("#d9730d", "s"), ("#6b7280", "^"))


def draw(
    path: Path,
    title: str,
    names: Sequence[str],
    panels: Mapping[str, Mapping[str, Sequence[float]]],
) -> None:
    """Each panel gives, for each operation, a percentage for each of the names."""
    figure = Figure(figsize=(10, 9), layout="constrained")
    for axes, (panel, shares) in zip(
        figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True
    ):
        heights = range(len(shares))
        for name, values, (colour, marker) in zip(
            names, zip(*shares.values(), strict=True), STYLES, strict=True
        ):
            axes.plot(values, heights, marker, color=colour, label=name, zorder=-len(axes.lines))
        axes.axvline(100, color="black", linewidth=1, label="the limit: a plain copy", zorder=-5)
        axes.set_yticks(heights, list(shares))
        axes.set(title=panel, xlabel="% of the copy rate", xlim=(-2, 115), ylim=(len(shares), -1))
        axes.grid(color="#e5e7eb")
        axes.xaxis.set_zorder(-9)
        axes.yaxis.set_zorder(-9)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    save(figure, path, title)


def draw_products(
    path: Path,
    title: str,
    cubes: Sequence[tuple[int, float, float]],
    gains: Sequence[tuple[float, float]],
) -> None:
    """A cube has its side, our gigaflops and cuBLAS's. A gain has operations and a ratio of times."""
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    sides, *rates = zip(*cubes, strict=True)
    for name, gigaflops, (colour, marker) in zip(("doppio", "cuBLAS"), rates, STYLES, strict=False):
        left.plot(sides, [g / 1000 for g in gigaflops], marker + "-", color=colour, label=name)
    left.set_xscale("log", base=2)
    left.xaxis.set_major_formatter("{x:.0f}")
    left.set(title="n x n x n", xlabel="n", ylabel="teraflops", ylim=(0, None))
    left.legend()
    right.semilogx(*zip(*gains, strict=True), ".", color=STYLES[0][0])
    right.axhline(1, color=STYLES[1][0])
    right.set(title="Other shapes", xlabel="2 m n k", ylabel="times cuBLAS's speed", ylim=(0, None))
    for axes in (left, right):
        axes.grid(color="#e5e7eb")
    save(figure, path, title)


def save(figure: Figure, path: Path, title: str) -> None:
    figure.suptitle(title)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "doppio"}):
        figure.savefig(path, metadata={"Date": None})
