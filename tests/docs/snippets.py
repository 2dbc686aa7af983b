"""The fenced blocks of the README and the docs."""

import re
from dataclasses import dataclass

from program import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("*/README.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Snippet:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def commands(self):
        return self.text.replace("\\\n", " ").splitlines()


def read_all():
    for page in PAGES:
        text = page.read_text()
        for block in FENCED.finditer(text):
            line = text.count("\n", 0, block.start()) + 1
            yield Snippet(str(page.relative_to(ROOT)), line, block[1], block[2])


ALL = list(read_all())


def written_in(language):
    return [snippet for snippet in ALL if snippet.language == language]
