"""Packages are read back, and made by hand, with Python's tarfile."""

import gzip
import io
import json
import tarfile
from pathlib import Path

import onnx
import pytest

import program
import scenes
import toy_models
from test_errors import assert_error

# Users hold packages with this manifest, so the file must never change.
VERSION_1 = (Path(__file__).parent / "manifest_v1.json").read_text()


@pytest.fixture
def network(square_finder):
    return square_finder[1]


def pack(model, output, *options):
    result = program.call("pack", model, "-o", output, *options)
    assert result.returncode == 0, result.stderr
    return output


def inspect(model):
    return json.loads(program.call("inspect", model, "--json").stdout)


def entry(name, contents=b"", **fields):
    header = tarfile.TarInfo(name)
    header.size = len(contents)
    for field, value in fields.items():
        setattr(header, field, value)
    return header.tobuf() + contents + bytes(-len(contents) % 512)


def archive(path, *entries, level=9):
    path.write_bytes(gzip.compress(b"".join(entries) + bytes(1024), level))
    return path


def edited(changes):
    manifest = json.loads(VERSION_1)
    for place, value in changes.items():
        *parents, key = place.split(".")
        target = manifest
        for parent in parents:
            target = target[parent]
        target[key] = value
    return json.dumps(manifest)


@pytest.fixture
def by_hand(network, tmp_path):
    def make(manifest=VERSION_1, *extras, model=network, level=9):
        files = entry("manifest.json", manifest.encode()), entry("network.onnx", model.read_bytes())
        return archive(tmp_path / "hand.tar.gz", *files, *extras, level=level)

    return make


def objects(zerohop, still, model, *options):
    return zerohop.frames(still, "--model", model, "--iou", "0.05", *options)[0]["objects"]


def labels_downwards(found):
    return [item["label"] for item in sorted(found, key=lambda item: item["box"][1])]


def test_inspect_shows_a_known_model(network):
    shown = inspect(network)
    assert shown["inputs"] == [{"name": "images", "type": "float32", "shape": [1, 3, 160, 160]}]
    assert shown["outputs"][0]["shape"] == [1, 6, 525]
    assert shown["manifest"] == json.loads(VERSION_1)
    assert shown["metadata"]["task"] == "detect"
    text = program.call("inspect", network).stdout
    assert all(word in text for word in ["yolov8", "160x160", "letterbox", "red, green", "525"])


def test_an_unknown_model_is_shown_but_not_packed(tmp_path):
    model = tmp_path / "odd.onnx"
    toy_models.with_output(model, [1, 10], size=("height", "width"))
    assert inspect(model)["manifest"] is None
    assert inspect(model)["inputs"][0]["shape"] == [1, 3, None, None]
    assert "unknown" in program.call("inspect", model).stdout
    result = program.call("pack", model, "-o", tmp_path / "x.tar.gz")
    assert_error(result, 1, "model.unknown_layout")


def test_labels_stay_text(tmp_path):
    names = ['\x1b[2J"{}\n', "007 猫"]
    toy_models.square_finder(tmp_path / "m.onnx", names=repr(dict(enumerate(names))))
    package = pack(tmp_path / "m.onnx", tmp_path / "m.tar.gz")
    assert inspect(package)["manifest"]["labels"] == names
    assert '\\x1b[2J"{}\\x0a, 007 猫' in program.call("inspect", package).stdout


@pytest.mark.parametrize(
    "family", ["random_yolov8", "random_end_to_end", "random_rtdetr", "random_yolox", "random_detr"]
)
def test_a_package_gives_what_its_network_gave(zerohop, family, still, tmp_path):
    model = tmp_path / "m.onnx"
    getattr(toy_models, family)(model)
    expected = objects(zerohop, still, model, "--conf", "0.02")
    package = pack(model, tmp_path / "m.tar.gz")
    assert expected
    assert objects(zerohop, still, package, "--conf", "0.02") == expected
    assert pack(package, tmp_path / "again.tar.gz").read_bytes() == package.read_bytes()


def test_a_package_holds_its_two_files_and_no_time(network, tmp_path):
    data = pack(network, tmp_path / "new/m.tar.gz").read_bytes()
    assert data[4:8] == bytes(4)
    with tarfile.open(fileobj=io.BytesIO(gzip.decompress(data))) as files:
        assert [(file.name, file.mtime) for file in files] == [
            ("manifest.json", 0),
            ("network.onnx", 0),
        ]
        assert files.extractfile("network.onnx").read() == network.read_bytes()
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["m.tar.gz"]


def test_pack_never_writes_over_an_input(network, tmp_path):
    package = pack(network, tmp_path / "m.tar.gz")
    before = package.read_bytes()
    (tmp_path / "link.tar.gz").symlink_to(package)
    for arguments in [[package], [tmp_path / "link.tar.gz"], [network, "--labels", package]]:
        assert_error(program.call("pack", *arguments, "-o", package), 1, "io.would_overwrite")
    assert package.read_bytes() == before
    result = program.call("pack", network, "-o", tmp_path / "x.onnx")
    assert_error(result, 2, "misconfig.option", ".tar.gz")


def test_size_is_packed(network, tmp_path):
    model = onnx.load(network)
    for port, axis in [(model.graph.input, 2), (model.graph.input, 3), (model.graph.output, 2)]:
        port[0].type.tensor_type.shape.dim[axis].dim_param = f"open{axis}"
    onnx.save(model, tmp_path / "open.onnx")
    package = pack(tmp_path / "open.onnx", tmp_path / "m.tar.gz", "--size", "320x96")
    assert "320x96" in program.call("inspect", package).stdout
    assert "320x320" in program.call("inspect", pack(network, package, "--size", "320")).stdout


@pytest.mark.parametrize(
    "text", ["a b\né", "\ufeffa b\r\né\r\n", "a b\ré\r", "\ufeff\n a b\t\n\né \n\n"]
)
def test_labels_come_from_a_file(network, tmp_path, text):
    (tmp_path / "names").write_bytes(text.encode())
    package = pack(network, tmp_path / "m.tar.gz", "--labels", tmp_path / "names")
    assert inspect(package)["manifest"]["labels"] == ["a b", "é"]


@pytest.mark.parametrize(
    ("contents", "code", "words"),
    [
        (b"a\nb\nc\n", "model.labels", ["3 labels", "2 classes"]),
        ("a\nb".encode("utf-16"), "model.labels", ["UTF-8"]),
        (b"a\ncaf\xe9", "model.labels", ["name 2", "UTF-8"]),
        (b"\n", "io.empty", []),
        (None, "io.not_found", []),
    ],
)
def test_bad_labels_are_refused(network, tmp_path, contents, code, words):
    if contents:
        (tmp_path / "names").write_bytes(contents)
    output = tmp_path / "m.tar.gz"
    result = program.call("pack", network, "-o", output, "--labels", tmp_path / "names")
    assert_error(result, 1, code, *words)
    assert not output.exists()


def test_external_weights_move_into_the_package(zerohop, network, by_hand, still, tmp_path):
    model = tmp_path / "split.onnx"
    onnx.save(onnx.load(network), model, save_as_external_data=True, location="weights")
    package = pack(model, tmp_path / "m.tar.gz")
    assert_error(program.call("inspect", by_hand(model=model)), 1, "model.external_data", "pack")

    (tmp_path / "weights").write_bytes(b"short")
    assert_error(program.call("pack", model, "-o", package), 1, "model.invalid", "weights")
    assert objects(zerohop, still, package) == objects(zerohop, still, network)


def test_version_1_opens_and_is_what_the_docs_show(zerohop, network, by_hand, still):
    assert objects(zerohop, still, by_hand()) == objects(zerohop, still, network)
    assert VERSION_1 in (program.ROOT / "docs/packages.md").read_text()


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, ["red", "green"]),
        ({"labels": ["stop", "go"]}, ["stop", "go"]),
        ({"labels": [None, "go"]}, ["go"]),
        # The network then sees the red square as blue.
        ({"input.channels": "bgr"}, ["green"]),
        ({"input.mean": [0.5, 0, 0.5], "input.std": [1, 2, 1]}, ["green"]),
        ({"input.divisor": 2550}, []),
    ],
)
def test_the_manifest_decides(zerohop, by_hand, still, changes, expected):
    found = objects(zerohop, still, by_hand(edited(changes)), "--conf", "0.9")
    assert labels_downwards(found) == expected


def test_a_manifest_runs_what_recognition_refuses(zerohop, by_hand, still, tmp_path):
    model = tmp_path / "other.onnx"
    toy_models.square_finder(model, names="unreadable", task="other")
    assert_error(zerohop.attempt(still, "--model", model), 1, "model.unknown_layout")
    found = objects(zerohop, still, by_hand(model=model))
    assert labels_downwards(found) == ["red", "green"]
    red = next(item["box"] for item in found if item["label"] == "red")
    assert red[0] < scenes.centres(0)[0][0] < red[2]


def test_files_may_lie_in_a_folder_among_others(network, tmp_path):
    package = archive(
        tmp_path / "renamed",
        entry("./mine", type=tarfile.DIRTYPE),
        entry("./mine/._network.onnx", b"Finder"),
        entry("./mine/network.onnx", network.read_bytes()),
        entry("./mine/licença", b"text"),
        entry("./mine/manifest.json", b"\xef\xbb\xbf" + VERSION_1.encode()),
    )
    # Some tar programs pad what they write to a pipe.
    package.write_bytes(package.read_bytes() + bytes(700))
    assert inspect(package)["manifest"] == json.loads(VERSION_1)


@pytest.mark.parametrize(
    ("manifest", "code", "words"),
    [
        (edited({"version": 2, "new": 1}), "model.version", ["version 2", "version 1"]),
        (edited({"version": "1"}), "model.manifest", ["'version'"]),
        (VERSION_1.replace("version", "verison"), "model.manifest", ["nearest is 'version'"]),
        (edited({"input.maen": 1}), "model.manifest", ["'input.maen'", "nearest is 'mean'"]),
        (edited({"input.channels": "BGR"}), "model.manifest", ["nearest is 'bgr'"]),
        (edited({"task": "pose"}), "model.manifest", ["pose", "detect"]),
        (edited({"input.std": [1, 0, 1]}), "model.manifest", ["input.std[1]"]),
        (edited({"input.mean": [1]}), "model.manifest", ["three"]),
        (edited({"input.width": 160.5}), "model.manifest", ["whole number"]),
        (edited({"input.width": 100}), "model.manifest", ["multiple of 32"]),
        (edited({"labels": [None, None]}), "model.manifest", ["labels"]),
        (edited({"head": {}}), "model.manifest", ["lacks 'head.boxes'"]),
        (VERSION_1.replace('"nms"', '"nms": false, "nms"'), "model.manifest", ["twice"]),
        (VERSION_1[:-5], "model.manifest", ["not JSON", "line"]),
        ("[" * 1000, "model.manifest", ["deeper than 32"]),
        ("[]", "model.manifest", ["object"]),
        (edited({"input.width": 320}), "model.mismatch", ["320x160", "[1, 3, 160, 160]"]),
        (edited({"labels": ["a", "b", "c"]}), "model.mismatch", ["3 labels", "2 classes"]),
        (edited({"head.scores.rule": "softmax"}), "model.mismatch", ["2 labels", "1 classes"]),
        (
            edited({"head.scores.rule": "labelled", "head.scores.first_column": 5}),
            "model.mismatch",
            ["a score and a class", "1 columns"],
        ),
        (edited({"head.boxes.output": "boxes"}), "model.mismatch", ["'boxes'", "output0"]),
        (edited({"head.boxes.first_column": 3}), "model.mismatch", ["3 to 6", "6 columns"]),
        (edited({"head.scores.first_column": 2}), "model.mismatch", ["column 2", "0 to 3"]),
        (edited({"head.boxes.candidate_axis": 1}), "model.mismatch", ["6 boxes", "525 rows"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_bad_manifest_is_refused(by_hand, manifest, code, words):
    assert_error(program.call("inspect", by_hand(manifest)), 1, code, *words)


def test_extents_left_open_are_checked_when_the_network_opens(cpu, network, by_hand, still):
    model = onnx.load(network)
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_param = "columns"
    path = by_hand().with_name("open.onnx")
    onnx.save(model, path)
    package = by_hand(edited({"labels": ["a", "b", "c"]}), model=path)
    assert inspect(package)["manifest"]
    assert_error(cpu.attempt(still, "--model", package), 1, "model.mismatch", "2 classes")


@pytest.mark.parametrize(
    ("extra", "code", "word"),
    [
        (entry("../outside"), "model.bad_entry", "leads out"),
        (entry("a/../../outside"), "model.bad_entry", "leads out"),
        (entry("/outside"), "model.bad_entry", "leads out"),
        (entry("soft", type=tarfile.SYMTYPE, linkname="network.onnx"), "model.bad_entry", "link"),
        (entry("hard", type=tarfile.LNKTYPE, linkname="network.onnx"), "model.bad_entry", "link"),
        (entry("pipe", type=tarfile.FIFOTYPE), "model.bad_entry", "neither"),
        (entry("./manifest.json"), "model.bad_entry", "twice"),
        (entry("other/network.onnx"), "model.bad_entry", "twice"),
        (entry("notes") * 2, "model.bad_entry", "twice"),
        (entry("notes", size=2**26 + 1), "model.too_large", str(2**26)),
        (b"".join(entry(str(number)) for number in range(255)), "model.too_large", "256"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_entry_is_refused(by_hand, extra, code, word):
    assert_error(program.call("inspect", by_hand(VERSION_1, extra)), 1, code, word)


@pytest.mark.parametrize(("name", "size"), [("network.onnx", 2**31), ("manifest.json", 2**22 + 1)])
def test_an_oversize_file_is_refused_unread(tmp_path, name, size):
    package = archive(tmp_path / "m.tar.gz", entry(name, size=size))
    assert_error(program.call("inspect", package), 1, "model.too_large", name, str(size))


def test_a_damaged_or_incomplete_package_is_refused(by_hand, tmp_path):
    # Stored without compression, a changed weight shows in the checksum alone.
    whole = by_hand(level=0).read_bytes()
    changed = bytearray(whole)
    changed[len(whole) // 2] ^= 1
    lacking = archive(tmp_path / "m.tar.gz", entry("manifest.json", VERSION_1.encode()))
    cuts = [whole[:length] for length in (0, 5, 100, len(whole) // 2, len(whole) - 3)]
    for contents in [lacking.read_bytes(), changed, gzip.compress(b"text"), b"<html>", *cuts]:
        (tmp_path / "m.tar.gz").write_bytes(contents)
        assert_error(program.call("inspect", tmp_path / "m.tar.gz"), 1, "model.package")


@pytest.mark.parametrize(
    ("recorded", "size"),
    [("[320, 480]", (480, 320)), ("[64,96]", (96, 64))]
    + [
        (text, (640, 640)) for text in ["", "[", "[320]", "[320, ", "[-32, 32]", "[32, 9999999999]"]
    ],
)
def test_a_dynamic_network_takes_the_size_that_it_records(tmp_path, recorded, size):
    net = toy_models.Builder()
    net.op("Identity", "images", name="output")
    net.save(tmp_path / "a.onnx", "images", {"output": [1, 6, "cells"]}, ("h", "w"), imgsz=recorded)
    shown = inspect(tmp_path / "a.onnx")["manifest"]["input"]
    assert (shown["width"], shown["height"]) == size
