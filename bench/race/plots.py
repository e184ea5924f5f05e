"""Draws latency and bandwidth against size, as SVG."""

import math
from pathlib import Path

from .contenders import OURS
from .groups import GROUPS, size_of, size_text
from .samples import DISTANT, Medians

Curves = dict[str, dict[int, float]]

WIDTH, HEIGHT = 440, 320
LEFT, RIGHT, TOP, BOTTOM = 52, 416, 52, 284
COLOURS = ("#d1495b", "#00798c", "#edae49", "#66738a", "#7b5ea7")


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def panel(title: str, curves: Curves) -> list[str]:
    """Both axes are logarithmic."""
    sizes = sorted({size for curve in curves.values() for size in curve})
    values = [math.log10(value) for curve in curves.values() for value in curve.values()]
    low, high = math.floor(min(values)), math.ceil(max(values))

    def x(size: int) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(size / sizes[0]) / math.log(sizes[-1] / sizes[0])

    def y(value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (math.log10(value) - low) / (high - low)

    parts = [text(WIDTH / 2, 18, title)]
    for value in (10.0**power for power in range(low, high + 1)):
        parts += [
            f'<path d="M{LEFT} {y(value):.0f}H{RIGHT}" stroke="#ddd"/>',
            text(LEFT - 6, y(value) + 4, f"{value:g}", "end"),
        ]
    parts += [text(x(size), BOTTOM + 18, size_text(size)) for size in (sizes if len(sizes) < 7 else sizes[::-2])]
    for number, ((name, curve), colour) in enumerate(zip(curves.items(), COLOURS)):
        points = " ".join(f"{x(size):.1f},{y(value):.1f}" for size, value in sorted(curve.items()))
        width = 3 if name == OURS else 1.5
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}"/>')
        parts.append(text(LEFT + 90 * number, 38, f"— {name}", "start", colour))
    return parts


def curves_of(kind: str, times: dict[str, dict[str, float]]) -> Curves:
    curves: Curves = {}
    for case, by_name in times.items():
        if case.startswith(f"{kind}:") and size_of(case) > 0:
            for name, time in by_name.items():
                curves.setdefault(name, {})[size_of(case)] = time
    return curves


def draw(medians: Medians, folder: Path) -> None:
    for group in GROUPS:
        fullest = max((medians.get(group.name + distance, {}) for distance in ("", DISTANT)), key=len)
        latency, stream = (curves_of(kind, fullest) for kind in ("latency", "stream"))
        if not all(len(curves.get(OURS, {})) > 1 for curves in (latency, stream)):
            continue
        bandwidth = {name: {size: size / time / 1000 for size, time in curve.items()} for name, curve in stream.items()}
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{2 * WIDTH}" height="{HEIGHT}" '
            'font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *panel(f"{group.title}: one-way latency, µs", latency),
            f'<g transform="translate({WIDTH})">',
            *panel("Streaming bandwidth, GB/s", bandwidth),
            "</g></svg>\n",
        ]
        (folder / f"{group.name}.svg").write_text("\n".join(parts), encoding="utf-8")
