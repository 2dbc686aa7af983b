"""How a frame shows itself."""

import base64
import html
from collections import Counter

from ._core import Sample
from ._error import Error

_COLOURS = ("#e6194b", "#3cb44b", "#4363d8", "#f58231", "#911eb4", "#008080", "#f032e6", "#9a6324")


def to_text(frame: Sample) -> str:
    return f"<zerohop.Sample {_summary(frame)}>"


def to_html(frame: Sample) -> str:
    caption = _summary(frame)
    if frame.image is not None and frame.image.device == "cpu":
        data = base64.b64encode(frame.to_jpeg()).decode()
        picture = f'<img src="data:image/jpeg;base64,{data}" style="max-width:100%">'
    else:
        picture = _outline(frame)
        caption += ". For its picture, run with images=True."
    return f"<figure>{picture}<figcaption>{html.escape(caption)}</figcaption></figure>"


def _summary(frame: Sample) -> str:
    try:
        counts = Counter(_names(frame))
    except Error:
        found = "objects on the GPU"
    else:
        found = ", ".join(f"{count} {name}" for name, count in counts.most_common())
        if not found and (best := frame.details().classes):
            found = f"{best[0].label or best[0].class_id} {best[0].score:.2f}"
    return f"{frame.source!r} frame {frame.frame} at {frame.time:.2f} s: {found or 'no objects'}"


def _names(frame: Sample) -> list[str]:
    pairs = zip(frame.labels, frame.objects, strict=True)
    return [label or f"class {found.class_id}" for label, found in pairs]


def _outline(frame: Sample) -> str:
    width, height = frame.size
    unit = max(width, height) / 640
    marks = []
    for name, found in zip(_names(frame), frame.objects, strict=True):
        x1, y1, x2, y2 = found.box
        colour = _COLOURS[(found.track_id or found.class_id) % len(_COLOURS)]
        text = f"{name} #{found.track_id}" if found.track_id else f"{name} {found.score:.2f}"
        marks.append(
            f'<rect x="{x1:.1f}" y="{y1:.1f}" width="{x2 - x1:.1f}" height="{y2 - y1:.1f}" '
            f'fill="none" stroke="{colour}" stroke-width="{2 * unit:.1f}"/>'
            f'<text x="{x1:.1f}" y="{max(y1 - 4 * unit, 12 * unit):.1f}" fill="{colour}">'
            f"{html.escape(text)}</text>"
        )
    return (
        f'<svg viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="{12 * unit:.1f}" '
        f'style="width:640px;max-width:100%;background:#8882">{"".join(marks)}</svg>'
    )
