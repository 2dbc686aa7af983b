"""Holds the source to what the docs say of it."""

import re
from pathlib import Path

import chart

ROOT = Path(__file__).resolve().parents[2]
CODE = r"(?:io|codec|model|misconfig|resource|runtime|internal)\.[a-z_]+"
SOURCE_ENDINGS = {".cpp", ".hpp", ".cu", ".cuh"}

MAY_USE = {
    "core": set(),
    "accuracy": {"core"},
    "analytics": {"core"},
    "kernels": {"core"},
    "language": {"core"},
    "media": {"kernels", "core"},
    "engine": {"kernels", "core"},
    "model": {"engine", "kernels", "accuracy", "core"},
    "runtime": {"core"},
    "outputs": {"core"},
}
MAY_USE["nodes"] = set(MAY_USE)


def sources(*folders, endings=SOURCE_ENDINGS):
    found = [path for one in folders for path in (ROOT / one).rglob("*") if path.suffix in endings]
    assert found
    return found


def includes(path, brackets='""'):
    return re.findall(rf"#include {brackets[0]}(.+){brackets[1]}", path.read_text())


def test_imports_point_down_the_layers():
    assert {path.name for path in (ROOT / "src").iterdir()} == set(MAY_USE)
    for part, allowed in MAY_USE.items():
        for path in sources(f"src/{part}"):
            used = {header.split("/")[0] for header in includes(path)}
            assert used <= allowed | {part, "zerohop"}, path


def test_front_ends_use_the_public_headers_alone():
    for path in sources("cli", "oaax", "server", "python", "examples", "include"):
        assert not {header.split("/")[0] for header in includes(path)} & set(MAY_USE), path


def test_public_headers_include_no_vendors():
    adapter = ROOT / "include/zerohop/opencv.hpp"
    for path in set(sources("include")) - {adapter}:
        assert all(re.fullmatch(r"[a-z_]+", header) for header in includes(path, "<>")), path
    for path in sources("include") + sources("src") + sources("cli"):
        assert "zerohop/opencv.hpp" not in includes(path), path


def test_only_media_uses_the_codec_libraries():
    for path in set(sources("src")) - set(sources("src/media")):
        assert not any(re.match("libav|libsw|.*jpeg", name) for name in includes(path, "<>")), path


def documented_codes():
    return set(re.findall(rf"^\| `({CODE})`", (ROOT / "docs/errors.md").read_text(), re.M))


def test_the_docs_list_exactly_the_error_codes_in_use():
    files = sources("src", "cli", "server", "include", "python", endings={*SOURCE_ENDINGS, ".py"})
    text = "".join(path.read_text() for path in files)
    assert documented_codes() == set(re.findall(rf'"({CODE})"', text))


def test_each_documented_error_code_is_expected_by_a_test():
    files = sources("tests") + list((ROOT / "tests").rglob("*.py"))
    lines = [line for path in files for line in path.read_text().splitlines()]
    # Neither a comment, nor an error that a test makes itself, provokes one.
    text = "\n".join(line for line in lines if not line.lstrip().startswith(("//", "#")))
    expected = re.findall(rf'(?<!\bError\(")(?<=["\[])({CODE})["\]]', text)
    assert documented_codes() - set(expected) == set()


def test_the_docs_list_every_public_node():
    text = "".join(path.read_text() for path in sources("include"))
    documented = re.findall(r"^\| [^|]+ \| `(\w+)` \|", (ROOT / "docs/nodes.md").read_text(), re.M)
    assert set(documented) >= set(re.findall(r'kType = "(\w+)"', text))


def test_the_library_page_shows_the_example_that_is_built():
    assert (ROOT / "examples/count_tracks.cpp").read_text() in (
        ROOT / "docs/library.md"
    ).read_text()


def test_the_chart_shows_the_table_of_speeds():
    rows = chart.read_rows((ROOT / "docs/performance.md").read_text())
    assert rows
    assert chart.draw(rows) == (ROOT / "docs/performance.svg").read_text()
