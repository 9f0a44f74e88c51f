"""Draws the 32-lane cases of `gpusem-bench --tsv`, from standard input, as SVG on standard output."""

import math
import sys

CASES = ["fma.rn.f32/32", "div.rn.f32/32", "fma.rp.f64/32", "fma.rn.f16x2/32"]
COLOURS = {"raw": "#999", "guarded": "#bbb", "gpusem": "#1f6feb", "fenv": "#d29922", "apfloat": "#cf5c36"}
LEFT, DECADE, ROW = 190, 100, 16


def draw(times: dict[tuple[str, str], float]) -> str:
    bars = [(case, name) for case in CASES for name in ["", *COLOURS] if not name or (case, name) in times]
    height = ROW * (len(bars) + 3)
    parts = [f'<rect width="680" height="{height}" fill="white"/>']
    for power in range(5):
        x = LEFT + DECADE * power
        parts.append(f'<path d="M{x} 8V{height - 2 * ROW}" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="{height - ROW}" text-anchor="middle">{10**power:,} ns</text>')
    for row, (case, name) in enumerate(bars, 1):
        y = ROW * row
        if not name:
            parts.append(f'<text x="8" y="{y + ROW}" font-weight="bold">{case}</text>')
            continue
        width = DECADE * math.log10(times[case, name])
        parts.append(f'<text x="{LEFT - 6}" y="{y}" text-anchor="end">{name}</text>')
        parts.append(
            f'<rect x="{LEFT}" y="{y - 10}" width="{width:.0f}" height="12" fill="{COLOURS[name]}"/>'
        )
        parts.append(f'<text x="{LEFT + width + 5:.0f}" y="{y}">{times[case, name]:,.0f}</text>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{height}" font-family="sans-serif"'
    head += ' font-size="12">'
    return "\n".join([head, *parts, "</svg>"])


if __name__ == "__main__":
    rows = [line.split("\t") for line in sys.stdin]
    print(draw({(case, name): float(time) for case, name, time in rows}))
