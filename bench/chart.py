"""Draw the table of speeds in docs/performance.md as docs/performance.svg."""

import re
from dataclasses import dataclass
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
WIDTH, LEFT, SPAN, TOP, ROW_HEIGHT = 900, 350, 470, 62, 36
OURS, THEIRS, CEILING, INK = "#2563eb", "#9ca3af", "#eef0f3", "#1f2937"


@dataclass(frozen=True)
class Row:
    work: str
    fps: float
    peer_fps: float | None
    ceiling: float


def number_in(cell: str) -> float | None:
    found = re.search(r"\d[\d,.]*", cell)
    return float(found[0].replace(",", "")) if found else None


def read_rows(page: str) -> list[Row]:
    table = page[page.index("| Work |") :].split("\n\n")[0]
    rows = []
    for line in table.splitlines()[2:]:
        work, fps, peer_fps, _, ceiling, _ = line.strip("|").split("|")
        name = work.strip()
        rows.append(Row(name, number_in(fps) or 0, number_in(peer_fps), number_in(ceiling) or 1))
    return rows


def text(x: float, y: float, words: str, anchor: str = "start", weight: int = 400) -> str:
    style = f'text-anchor="{anchor}" font-weight="{weight}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height}" fill="{colour}"/>'


def bar(y: float, fps: float, ceiling: float, colour: str) -> list[str]:
    length = SPAN * fps / ceiling
    label = text(LEFT + length + 5, y + 11, f"{fps:,.0f}", weight=600 if colour == OURS else 400)
    return [box(LEFT, y, length, 13, colour), label]


def draw(rows: list[Row]) -> str:
    height = TOP + ROW_HEIGHT * len(rows) + 6
    title = "Frames a second on one NVIDIA H200, each against its ceiling"
    parts = [box(0, 0, WIDTH, height, "#fff"), text(LEFT, 22, title, weight=600)]
    for place, (name, colour) in enumerate(
        {"zerohop": OURS, "peer": THEIRS, "ceiling": CEILING}.items()
    ):
        parts += [
            box(LEFT + 100 * place, 34, 13, 13, colour),
            text(LEFT + 100 * place + 18, 45, name),
        ]
    for index, row in enumerate(rows):
        y = TOP + ROW_HEIGHT * index
        parts += [text(LEFT - 10, y + 18, row.work, "end"), box(LEFT, y, SPAN, 28, CEILING)]
        parts += bar(y if row.peer_fps else y + 7, row.fps, row.ceiling, OURS)
        parts += bar(y + 15, row.peer_fps, row.ceiling, THEIRS) if row.peer_fps else []
    head = f'width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="12" fill="{INK}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {head}>', *parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "performance.svg").write_text(draw(read_rows((DOCS / "performance.md").read_text())))
