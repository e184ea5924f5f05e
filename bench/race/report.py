"""Turns medians into Markdown."""

from statistics import geometric_mean

from .contenders import OURS
from .groups import FLOORS, GROUPS, label, size_of
from .samples import DISTANT, Medians

# So that one rout does not carry a mean.
LOWEST_COUNTED_RATIO = 0.25


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def titled(name: str) -> str:
    return name.replace(DISTANT, ", on distant cores")


def table(title: str, times: dict[str, dict[str, float]]) -> list[str]:
    timed = {name for by_name in times.values() for name in by_name}
    names = sorted(timed, key=lambda name: (not name.startswith(OURS), name))
    ratios: dict[str, float] = {}
    rows = []
    for case, by_name in times.items():
        cells = [figure(by_name[name]) if name in by_name else "no result" for name in names]
        peers = [time for name, time in by_name.items() if not name.startswith(OURS)]
        if peers and OURS in by_name:
            ratios[case] = by_name[OURS] / min(peers)
            cells.append(f"**{ratios[case]:.2f}**" if ratios[case] > 1 else f"{ratios[case]:.2f}")
        rows.append(row(label(case), *cells))
    columns = [*names, *(["ratio"] if ratios else [])]
    lines = [f"### {title}", "", row("µs", *columns), row("---", *["--:"] * len(columns)), *rows, ""]
    if len(ratios) > 1:
        mean = geometric_mean(max(ratio, LOWEST_COUNTED_RATIO) for ratio in ratios.values())
        worst = max(ratios, key=ratios.__getitem__)
        lines += [f"Geometric mean {mean:.2f}; worst {ratios[worst]:.2f} ({label(worst)}).", ""]
    return lines


def steepest_cliff(title: str, times: dict[str, dict[str, float]]) -> list[str]:
    sizes = {size_of(case): by_name[OURS] for case, by_name in times.items() if OURS in by_name}
    pairs = ((sizes[small] / sizes[large], small, large) for small in sizes for large in sizes if small < large)
    if len(sizes) < 2:
        return []
    ratio, small, large = max(pairs)
    return [f"{title}: the steepest cliff is {small:,} B, at {ratio:.2f} times the time of {large:,} B.", ""]


def floors(title: str, medians: Medians, distance: str) -> list[str]:
    rows = []
    for floor, (group, case) in FLOORS.items():
        bare = medians["floors" + distance].get(floor, {}).get(OURS)
        ours = medians.get(group + distance, {}).get(case, {}).get(OURS)
        if bare and ours:
            rows.append(row(f"{group} {label(case)}", figure(ours), label(floor), figure(bare), f"{ours / bare:.2f}"))
    head = [row("case", "µs", "floor", "µs", "ratio"), row("---", "--:", "---", "--:", "--:")]
    return [f"### {title}", "", *head, *rows, ""] if rows else []


def markdown(medians: Medians) -> str:
    lines: list[str] = []
    for group in GROUPS:
        for distance in ("", DISTANT):
            key, title = group.name + distance, titled(group.title + distance)
            if key not in medians:
                continue
            if group.name == "floors":
                lines += floors(title, medians, distance)
            elif key.startswith("sweep"):
                lines += steepest_cliff(title, medians[key])
            else:
                lines += table(title, medians[key])
    return "\n".join(lines)
