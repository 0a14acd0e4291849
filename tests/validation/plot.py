"""Simulated against measured time, and the error of each point, as a small SVG."""

from math import log10

SIZE, MARGIN = 300, 56
DECADES = ["1 us", "10", "100", "1 ms", "10", "100", "1 s"]
SPAN = 6.3  # Decades on an axis.
WORST = 0.6  # The error at the edge of the second panel.
STYLE = """<style>
text { font: 11px sans-serif; fill: #333; text-anchor: middle }
path { stroke: #ddd; fill: none }
.exact { stroke: #666 }
.fitting { fill: #0072b2; opacity: .55 }
.held { fill: none; stroke: #d55e00; stroke-width: 1.3 }
</style>"""


def scatter(points: list[tuple[float, float, bool]]) -> str:
    """Each point is a device's microseconds, the model's, and whether it is held out."""
    top, bottom, second = 16, 16 + SIZE, 2 * MARGIN + SIZE + 8

    def along(microseconds: float) -> float:
        return log10(microseconds) / SPAN * SIZE

    def height_of(error: float) -> float:
        return top + SIZE / 2 * (1 - max(-1, min(error / WORST, 1)))

    def label(x: float, y: float, text: str, turn: int = 0) -> str:
        return f'<text transform="translate({x:.0f} {y:.0f}) rotate({turn})">{text}</text>'

    def dot(x: float, y: float, held_out: bool) -> str:
        return (
            f'<circle class="{"held" if held_out else "fitting"}" cx="{x:.0f}" cy="{y:.0f}" r="3"/>'
        )

    parts = [f'<path class="exact" d="M{MARGIN} {bottom}l{SIZE} -{SIZE}"/>']
    for power, name in enumerate(DECADES):
        offset = along(10**power)
        parts.append(f'<path d="M{MARGIN} {bottom - offset:.0f}h{SIZE}"/>')
        parts.append(label(MARGIN - 18, bottom - offset + 4, name))
        for left in (MARGIN, second):
            parts.append(f'<path d="M{left + offset:.0f} {top}v{SIZE}"/>')
            parts.append(label(left + offset, bottom + 14, name))
    for percent in (-50, -25, -10, 0, 10, 25, 50):
        y, kind = height_of(percent / 100), "" if percent else ' class="exact"'
        parts.append(f'<path{kind} d="M{second} {y:.0f}h{SIZE}"/>')
        parts.append(label(second - 18, y + 4, f"{percent:+}%" if percent else "0"))
    for left, name in ((MARGIN, "Simulated"), (second, "Error")):
        parts.append(label(left + SIZE / 2, bottom + 32, "Measured on a device"))
        parts.append(label(left - 42, top + SIZE / 2, name, -90))
    for y, name in ((top + 18, "fitting"), (top + 34, "held out")):
        parts += [dot(MARGIN + 14, y - 4, name == "held out"), label(MARGIN + 46, y, name)]
    for device, simulated, held_out in sorted(points, key=lambda point: point[2]):
        parts.append(dot(MARGIN + along(device), bottom - along(simulated), held_out))
        parts.append(dot(second + along(device), height_of(simulated / device - 1), held_out))

    box = f'width="{second + SIZE + 16}" height="{bottom + 42}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {box}>\n{STYLE}\n<rect {box} fill="#fff"/>'
    return "\n".join([head, *parts, "</svg>\n"])
