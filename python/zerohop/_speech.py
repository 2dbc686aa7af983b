"""Speech to text, in one call."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from . import nodes
from ._core import Graph
from ._run import FilePath, listed_paths


@dataclass(frozen=True)
class Phrase:
    """Some words, and the seconds at which they start and end."""

    source: str
    start: float
    end: float
    language: str
    text: str


def transcribe(
    source: FilePath | Iterable[FilePath],
    model: FilePath,
    *,
    language: str = "auto",
    translate: bool = False,
) -> Iterator[Phrase]:
    """Gives the phrases of videos or sound files, as they are heard.

    Args:
        source: One, or several.
        model: A Whisper model in whisper.cpp's format, or the hf:// name of one.
        language: What is spoken, such as 'de' or 'german'.
        translate: Into English.
    """
    graph = Graph(
        nodes.SoundInput(listed_paths(source)),
        nodes.Transcribe(model, language, translate),
        nodes.Output(),
    )
    # whisper.cpp chooses its own device.
    with graph.build(device="cpu") as run:
        for sample in run:
            heard = sample.attributes
            end, spoken, text = float(heard["end"]), str(heard["language"]), str(heard["text"])
            yield Phrase(sample.source, sample.time, end, spoken, text)
