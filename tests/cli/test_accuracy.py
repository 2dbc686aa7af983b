"""`zerohop eval` against pycocotools, and `zerohop verify`."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import program
import scenes
import toy_models
from test_errors import assert_error

MEASURES = {
    "map": 0,
    "map50": 1,
    "map75": 2,
    "map_small": 3,
    "map_medium": 4,
    "map_large": 5,
    "recall": 8,
}
RED_ROW = "0 0.125 0.27 0.1 0.167\n"


def attempt(zerohop, command, *arguments):
    return program.call(command, *zerohop.arguments(*arguments)[1:])


def report(zerohop, command, *arguments):
    result = attempt(zerohop, command, *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def assert_equals_pycocotools(ours, truth, frames, tolerance):
    """Category IDs in order are the classes."""
    image_ids = {image["file_name"]: image["id"] for image in truth["images"]}
    category_ids = sorted(category["id"] for category in truth["categories"])
    found = [
        {
            "image_id": image_ids[Path(frame["source"]).name],
            "category_id": category_ids[item["class"]],
            "score": item["score"],
            "bbox": rectangle(item),
        }
        for frame in frames
        for item in frame["objects"]
    ]
    coco = pytest.importorskip("pycocotools.coco").COCO()
    coco.dataset = {"info": {}, **truth}
    coco.createIndex()
    oracle = pytest.importorskip("pycocotools.cocoeval").COCOeval(coco, coco.loadRes(found), "bbox")
    oracle.evaluate()
    oracle.accumulate()
    oracle.summarize()

    assert 0.02 < oracle.stats[0] < 0.9
    for name, index in MEASURES.items():
        expected = oracle.stats[index]
        assert ours[name] == (None if expected < 0 else pytest.approx(expected, abs=tolerance))
    by_class = oracle.eval["precision"][:, :, :, 0, -1].mean((0, 1))
    assert {row["class"]: row["ap"] for row in ours["classes"]} == pytest.approx(
        {index: ap for index, ap in enumerate(by_class) if ap >= 0}, abs=10 * tolerance
    )


def rectangle(item):
    x1, y1, x2, y2 = item["box"]
    return [x1, y1, x2 - x1, y2 - y1]


def invented_truth(frames, seed):
    """Some of the found boxes, moved a little; a few are crowds, and areas are those of masks."""
    random = np.random.default_rng(seed)
    images, annotations = [], []
    for image_id, frame in zip(random.permutation(len(frames)).tolist(), frames, strict=True):
        size = {key: frame[key] for key in ("width", "height")}
        images.append({"id": image_id, "file_name": Path(frame["source"]).name, **size})
        for item in frame["objects"]:
            if random.random() < item["score"] / 2:
                box = np.array(rectangle(item))
                box = np.abs(box + random.normal(0, 0.05, 4) * box[[2, 3, 2, 3]])
                annotations.append(
                    {
                        "id": len(annotations) + 1,
                        "image_id": image_id,
                        "category_id": 5 + 2 * item["class"],
                        "bbox": box.tolist(),
                        "area": box[2] * box[3] * random.uniform(0.4, 1),
                        "iscrowd": int(random.random() < 0.03),
                    }
                )
    categories = [{"id": 9, "name": "c"}, {"id": 5, "name": "a"}, {"id": 7, "name": "b"}]
    return {"images": images, "annotations": annotations, "categories": categories}


@pytest.mark.parametrize("seed", range(4))
def test_coco_labels_score_exactly_as_in_pycocotools(cpu, tmp_path, seed):
    random = np.random.default_rng(seed)
    # Each is the network's size times a power of two, so boxes map back with no rounding.
    for width, height in [(80, 80), (160, 96), (320, 320), (640, 320), (480, 640)]:
        noise = random.integers(0, 256, (height // 4, width // 4, 3), np.uint8)
        scenes.write_image(tmp_path / f"{width}.png", noise.repeat(4, 0).repeat(4, 1))
    toy_models.coarse_yolov8(tmp_path / "model.onnx")
    model = ["--model", tmp_path / "model.onnx", "--max-det", "1000"]
    frames = cpu.frames(tmp_path, *model, "--conf", "0.001")
    assert max(sum(item["class"] == 0 for item in frame["objects"]) for frame in frames) > 100
    truth = invented_truth(frames, seed)
    (tmp_path / "truth.json").write_text(json.dumps(truth))

    ours = report(cpu, "eval", *model, "--images", tmp_path, "--labels", tmp_path / "truth.json")
    assert_equals_pycocotools(ours, truth, frames, tolerance=1e-12)
    assert ours["objects"] == sum(not item["iscrowd"] for item in truth["annotations"])


@pytest.mark.skipif("ZEROHOP_TEST_DATA" not in os.environ, reason="ZEROHOP_TEST_DATA is not set")
def test_real_yolo_labels_score_as_in_pycocotools(zerohop):
    data = Path(os.environ["ZEROHOP_TEST_DATA"])
    model = ["--model", data / "models/yolox_nano.onnx"]
    frames = zerohop.frames(data / "coco/images", *model, "--conf", "0.001")
    truth = {"images": [], "annotations": [], "categories": [{"id": n} for n in range(80)]}
    for image_id, frame in enumerate(frames):
        source = Path(frame["source"])
        truth["images"].append({"id": image_id, "file_name": source.name})
        for line in (data / "coco/labels" / f"{source.stem}.txt").read_text().splitlines():
            kind, *box = map(float, line.split())
            x, y, width, height = np.multiply(box, [frame["width"], frame["height"]] * 2)
            truth["annotations"].append(
                {
                    "id": len(truth["annotations"]) + 1,
                    "image_id": image_id,
                    "category_id": int(kind),
                    "bbox": [x - width / 2, y - height / 2, width, height],
                    "area": width * height,
                    "iscrowd": 0,
                }
            )
    folders = ["--images", data / "coco/images", "--labels", data / "coco/labels"]
    # The oracle reads boxes and scores that text has rounded.
    ours = report(zerohop, "eval", *model, *folders)
    assert_equals_pycocotools(ours, truth, frames, tolerance=5e-4)


class DataSet:
    """Two images of the squares, and an empty folder for their labels."""

    def __init__(self, folder, cpu, model):
        self.images, self.labels = folder / "images", folder / "labels"
        self.coco = folder / "c.json"
        self.cpu, self.model = cpu, model
        self.images.mkdir()
        self.labels.mkdir()
        for name, frame in [("a.png", 0), ("b.png", 20)]:
            scenes.write_image(self.images / name, scenes.squares(frame))

    def arguments(self, labels, *more):
        return [self.cpu, "eval", *self.model, "--images", self.images, "--labels", labels, *more]

    def write_coco(self, change=lambda truth: None):
        self.cpu.run(self.images, *self.model, "-o", self.coco)
        truth = json.loads(self.coco.read_text())
        change(truth)
        self.coco.write_text(json.dumps(truth))
        return self.coco


@pytest.fixture
def data_set(tmp_path, cpu, square_finder):
    return DataSet(tmp_path, cpu, square_finder)


def test_a_model_scores_one_on_the_labels_that_it_wrote(data_set):
    data_set.cpu.run(data_set.images, *data_set.model, "--save-labels", data_set.labels)
    for labels in (data_set.labels, data_set.write_coco()):
        result = attempt(*data_set.arguments(labels))
        assert (result.returncode, result.stderr) == (0, "")
        assert "2 images with 4 objects\nmAP50-95 1.0000" in result.stdout
    only_green = report(*data_set.arguments(data_set.labels, "--classes", "green"))
    assert (only_green["map"], [row["label"] for row in only_green["classes"]]) == (1, ["green"])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff0 0.125 0.27 0.1 0.167\r\n\r\n",
        "0.0\t1.25e-1\t0.27\t0.1\t0.167",
        "0 0.075 0.1865 0.175 0.2 0.1 0.3535\n",
    ],
)
def test_other_spellings_of_a_row_score_the_same(data_set, text):
    (data_set.labels / "a.txt").write_text(RED_ROW)
    expected = report(*data_set.arguments(data_set.labels))
    (data_set.labels / "a.txt").write_bytes(text.encode())
    assert report(*data_set.arguments(data_set.labels))["classes"] == expected["classes"]
    assert expected["map"] > 0


def test_what_has_no_partner_is_named(data_set):
    for name in ("a.txt", "gone.txt", "classes.txt"):
        (data_set.labels / name).write_text(RED_ROW)
    result = report(*data_set.arguments(data_set.labels))
    assert result["images"] == 2
    assert [warning.split(": ")[1] for warning in result["warnings"]] == ["'b.png'", "'gone.txt'"]

    def change(truth):
        truth["images"][0]["file_name"] = "C:\\data\\a.png"
        truth["images"][1]["file_name"] = "gone.png"
        truth["categories"][0]["name"] = " RED "
        truth["categories"][1]["name"] = "blue"

    result = report(*data_set.arguments(data_set.write_coco(change)))
    assert (result["images"], result["objects"], result["map"]) == (1, 1, 1)
    named = [warning.split(": ")[1] for warning in result["warnings"]]
    assert named == ["'b.png'", "'gone.png'", "'blue'"]


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (RED_ROW + "0 40 52 32 32\n", "io.bad_text", ["line 2", "'40'"]),
        ("0 0.1 0.2 0.1 0.1 0.9\n", "io.bad_text", ["6 columns"]),
        ("red 0.1 0.2 0.1 0.1\n", "io.bad_text", ["'red'"]),
        ("2 0.1 0.2 0.1 0.1\n", "model.labels", ["class 2", "0 to 1"]),
        ("", "io.empty", ["no object"]),
    ],
)
def test_bad_label_files_are_refused(data_set, text, code, words):
    (data_set.labels / "a.txt").write_text(text)
    assert_error(attempt(*data_set.arguments(data_set.labels)), 1, code, *words)


@pytest.mark.parametrize(
    ("part", "change", "code", "word"),
    [
        ("images", {"width": 192, "height": 320}, "io.mismatch", "192x320"),
        ("images", {"file_name": "other.png"}, "io.mismatch", "none of the images"),
        ("images", {"file_name": "a.png"}, "io.bad_text", "images[1].file_name"),
        ("annotations", {"bbox": [1, 2, 3]}, "io.bad_text", "annotations[0].bbox"),
        ("annotations", {"image_id": 77}, "io.bad_text", "77"),
        ("categories", {"name": "cat"}, "model.labels", "'red', 'green'"),
    ],
)
def test_bad_coco_files_are_refused(data_set, part, change, code, word):
    labels = data_set.write_coco(lambda truth: [item.update(change) for item in truth[part]])
    assert_error(attempt(*data_set.arguments(labels)), 1, code, word)


def test_no_score_is_given_for_the_wrong_folder_or_a_damaged_image(data_set):
    assert_error(attempt(*data_set.arguments(data_set.labels)), 1, "io.mismatch", "a.txt")
    assert_error(attempt(*data_set.arguments(data_set.coco)), 1, "io.not_found", "c.json")
    (data_set.labels / "a.txt").write_text(RED_ROW)
    (data_set.images / "b.png").write_text("no picture")
    assert_error(attempt(*data_set.arguments(data_set.labels)), 1, r"codec\.\w+", "b.png")


def test_verify_passes_a_model_that_agrees(zerohop, clip, still, tmp_path):
    toy_models.square_finder(tmp_path / "model.onnx")
    # Without suppression, no tie between neighbouring cells decides what is found.
    model = ["--model", tmp_path / "model.onnx", "--iou", "1"]
    result = report(zerohop, "verify", clip, still, *model, "--max-frames", "5")
    frames = zerohop.frames(clip, still, *model, "--max-frames", "5")
    strong = sum(item["score"] >= 0.3 for frame in frames for item in frame["objects"])
    assert (result["frames"], result["fast"]["objects"]) == (6, strong)
    assert result["agreement"] >= 0.98


def test_verify_fails_a_model_whose_back_ends_differ(cpu, textures, openvino, tmp_path):
    toy_models.ill_conditioned(tmp_path / "model.onnx")
    job = [textures / "160.png", "--model", tmp_path / "model.onnx", "--conf", "0.7"]

    def boxes(backend, least):
        objects = cpu.frames(*job, "--backend", backend)[0]["objects"]
        return [tuple(item["box"]) for item in objects if item["score"] >= least]

    lost = set(boxes("onnxruntime", 0.75)) - set(boxes("openvino", 0))
    result = attempt(cpu, "verify", *job, *openvino, "--json")
    assert (result.returncode, result.stderr[:23]) == (1, "error[model.unverified]")
    seen = json.loads(result.stdout)
    assert seen["reference"]["unmatched"] == len(lost) > 10
    assert seen["worst_frame"]["source"] == str(job[0])
    assert attempt(cpu, "verify", *job, *openvino, "--min-agreement", "0.05").returncode == 0


def test_verify_says_when_it_proves_little(cpu, still, square_finder):
    same = attempt(cpu, "verify", still, *square_finder, "--backend", "onnxruntime")
    assert (same.returncode, "only that runs repeat" in same.stderr) == (0, True)
    empty = attempt(cpu, "verify", still, *square_finder, "--conf", "1")
    assert (empty.returncode, "nothing to compare" in empty.stderr) == (1, True)
    wild = attempt(cpu, "verify", still, *square_finder, "--min-agreement", "98")
    assert_error(wild, 2, "misconfig.option", "0 to 1")
