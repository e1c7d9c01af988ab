# SPDX-License-Identifier: Apache-2.0
# Draws the speed-ups that compare.py measured.

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

INK, FAINT, AHEAD, BEHIND = "#1f2328", "#656d76", "#1f6feb", "#cf5c1a"


def draw(speedups: dict[str, tuple[float, str]], mean: float, path: Path) -> None:
    """`speedups` has each program's speed-up and the peer that it is over."""
    rows = sorted(speedups.items(), key=lambda row: row[1][0])
    ratios = [ratio for _, (ratio, _) in rows]
    figure = Figure(figsize=(8, 1.2 + 0.26 * len(rows)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        [name for name, _ in rows],
        [ratio - 1 for ratio in ratios],
        left=1,
        height=0.66,
        color=[AHEAD if ratio >= 1 else BEHIND for ratio in ratios],
    )
    for bar, (_, (ratio, peer)) in zip(bars, rows, strict=True):
        label = f"{ratio:.{2 if ratio < 2 else 1}f}×  {peer}"
        axes.text(max(ratio, 1) * 1.04, bar.get_center()[1], label, va="center", color=INK, size=9)
    ticks = [tick for tick in (1, 2, 5, 10, 20, 50, 100) if tick < 2.5 * max(ratios)]
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    axes.set_xlim(0.95 * min(1, *ratios), 2.5 * max(ratios))
    axes.margins(y=0.02)
    axes.minorticks_off()
    axes.axvline(1, color=FAINT, linewidth=0.8)
    axes.tick_params(length=0, labelcolor=INK, labelsize=9)
    axes.spines[:].set_visible(False)
    axes.set_xlabel("Speed-up over the fastest peer, which is named (log scale)", color=FAINT)
    figure.suptitle(f"Tenzr on CPU beside JAX and PyTorch: {mean:.1f}× in the geometric mean")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tenzr"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
