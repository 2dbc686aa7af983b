"""Each task beyond plain boxes against its framework's recipe, from OpenCV, Pillow and NumPy."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask

import program
import scenes
import task_models
from test_errors import assert_error
from test_references import CONFIDENCE, IOU, assert_agreement, corners, infer, letterbox
from toy_models import SIZE

MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


@pytest.fixture
def model(tmp_path):
    return tmp_path / "model.onnx"


def results(zerohop, folder, model, *options):
    """Each image, with what zerohop found in it."""
    settings = ["--conf", str(CONFIDENCE), "--iou", str(IOU), "--decode", "software", *options]
    frames = zerohop.frames(folder, "--model", model, *settings)
    return [(scenes.read_image(frame["source"]), frame) for frame in frames]


def candidates(model, picture):
    """A YOLO's outputs, its rows, and the function that takes points back into the picture."""
    canvas, unmap = letterbox(picture, SIZE, centred=True)
    outputs = infer(model, canvas / 255)
    return outputs, outputs["output0"].T, lambda points: unmap(np.tile(points, 2))[:, :2]


def row_of(item, frame, rows, back):
    """The candidate that an object was made from."""
    boxes = back(corners(rows[:, :4]).reshape(-1, 2)).reshape(-1, 4)
    boxes = boxes.clip(0, [frame["width"], frame["height"]] * 2)
    misfit = np.abs(boxes - item["box"]).max(1) + 50 * np.abs(rows[:, 4:7].max(1) - item["score"])
    return rows[misfit.argmin()]


def expected_mask(logits, item, frame, back):
    """Enlarged first, and then cut to the box, as Ultralytics' `retina_masks` does."""
    origin, unit = back(np.array([[0.0, 0], [4, 4]]))
    scale = 1 / (unit - origin)
    x, y = (
        (np.arange(frame[side]) + 0.5 - origin[axis]) * scale[axis] - 0.5
        for axis, side in enumerate(["width", "height"])
    )
    places = (each.astype(np.float32) for each in np.meshgrid(x, y))
    inside = cv2.remap(logits, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) > 0
    left, top, right, bottom = item["box"]
    columns, rows = np.arange(frame["width"]), np.arange(frame["height"])[:, None]
    return inside & (columns >= left) & (columns < right) & (rows >= top) & (rows < bottom)


@pytest.mark.parametrize("pose", [0, 3])
def test_masks_are_the_weighted_prototypes(zerohop, textures, model, pose):
    task_models.yolo(model, masks=True, pose=pose)
    both = either = 0
    for picture, frame in results(zerohop, textures, model):
        outputs, rows, back = candidates(model, picture)
        for item in frame["objects"]:
            coefficients = row_of(item, frame, rows, back)[7 : 7 + task_models.COEFFICIENTS]
            logits = np.tensordot(coefficients, outputs["output1"], 1)
            expected, found = (
                expected_mask(logits, item, frame, back),
                coco_mask.decode(item["mask"]),
            )
            assert coco_mask.encode(found)["counts"].decode() == item["mask"]["counts"]
            assert ("keypoints" in item) == (pose > 0)
            both += (expected & found).sum()
            either += (expected | found).sum()
    assert either > 100_000
    assert both > 0.97 * either


@pytest.mark.parametrize(("values", "masks"), [(3, False), (2, False), (3, True)])
def test_keypoints_go_back_into_the_frame_and_stay_there(zerohop, textures, model, values, masks):
    task_models.yolo(model, pose=values, masks=masks)
    errors = []
    for picture, frame in results(zerohop, textures, model):
        _, rows, back = candidates(model, picture)
        for item in frame["objects"]:
            joints = row_of(item, frame, rows, back)[-17 * values :].reshape(17, values)
            points = back(joints[:, :2]).clip(0, [frame["width"], frame["height"]])
            found = np.array(item["keypoints"])
            errors.append(np.abs(found[:, :2] - points).max() / max(picture.shape))
            assert found[:, 2] == pytest.approx(joints[:, 2] if values == 3 else 1, abs=0.02)
    assert len(errors) > 100
    assert np.quantile(errors, 0.95) < 0.003


def gaussian_overlaps(boxes):
    """One less the Hellinger distance of each pair, from matrices rather than a closed form."""
    turns = np.array([[[np.cos(a), -np.sin(a)], [np.sin(a), np.cos(a)]] for a in boxes[:, 4]])
    spreads = turns * boxes[:, None, 2:4] ** 2 / 12 @ turns.transpose(0, 2, 1)
    means, apart = (spreads[:, None] + spreads) / 2, boxes[:, None, :2] - boxes[:, :2]
    sizes = np.linalg.det(spreads)
    distances = np.einsum("abi,abij,abj->ab", apart, np.linalg.inv(means), apart) / 8
    distances += np.log(np.linalg.det(means) / np.sqrt(sizes[:, None] * sizes)) / 2
    return 1 - np.sqrt(1 - np.exp(-distances.clip(0)))


def test_rotated_boxes_are_suppressed_by_their_gaussians(zerohop, textures, model):
    task_models.yolo(model, rotated=True)
    matched = counts = 0
    for picture, frame in results(zerohop, textures, model):
        _, rows, back = candidates(model, picture)
        scores = rows[:, 4:7].max(1)
        rows = rows[np.argsort(-scores)[: (scores > CONFIDENCE).sum()]].astype(np.float64)
        boxes, classes = rows[:, [0, 1, 2, 3, 7]], rows[:, 4:7].argmax(1)
        beats = np.triu((gaussian_overlaps(boxes) > IOU) & (classes[:, None] == classes), 1)
        boxes = boxes[~beats.any(0)]
        scale = max(picture.shape) / SIZE
        expected = np.hstack([back(boxes[:, :2]), boxes[:, 2:4] * scale, boxes[:, 4:]])
        counts += max(len(expected), len(frame["objects"]))
        for item in frame["objects"]:
            x, y, width, height, angle = item["rotated_box"]
            misfit = np.abs(expected - item["rotated_box"]) / [*[scale] * 4, 0.05]
            matched += misfit.max(1).min() < 1
            points = cv2.boxPoints(((x, y), (width, height), np.degrees(angle)))
            around = np.hstack([points.min(0), points.max(0)]).clip(0, picture.shape[1::-1] * 2)
            assert item["box"] == pytest.approx(around, abs=0.3 * scale)
    assert counts > 100
    assert matched >= 0.95 * counts


def test_transformers_rtdetr_gives_a_box_each_class_that_passes(zerohop, textures, model):
    def recipe(model, picture):
        outputs = infer(model, np.asarray(Image.fromarray(picture).resize([SIZE] * 2, 2)) / 255)
        scores = 1 / (1 + np.exp(-outputs["logits"]))
        queries, classes = np.nonzero(scores > CONFIDENCE)
        assert len(set(queries)) < len(queries)
        boxes = corners(outputs["pred_boxes"][queries]) * (picture.shape[1::-1] * 2)
        return classes, scores[queries, classes], boxes

    task_models.transformers_rtdetr(model)
    assert_agreement(zerohop, textures, model, recipe)


def test_ssd_is_cut_out_of_its_export_and_finds_the_same(zerohop, textures, model):
    def recipe(model, picture):
        outputs = infer(model, cv2.resize(picture, [SIZE] * 2) / 255, whole=True)
        boxes, scores = outputs["boxes"].T.clip(0, SIZE), outputs["scores"][0, :, 1:-1]
        anchors, classes = np.nonzero(scores > CONFIDENCE)
        boxes, scores = boxes[anchors], scores[anchors, classes]
        rectangles = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).tolist()
        kept = list(cv2.dnn.NMSBoxesBatched(rectangles, scores.tolist(), classes, CONFIDENCE, IOU))
        return classes[kept], scores[kept], boxes[kept] / SIZE * (picture.shape[1::-1] * 2)

    task_models.ssd(model)
    assert_agreement(zerohop, textures, model, recipe)


def cropped(picture, shorter, resample, rounding=int):
    """The shorter side is resized, and the middle 64x64 is cut out."""
    size = [int(shorter * side / min(picture.shape[:2])) for side in picture.shape[1::-1]]
    left, top = (rounding((side - 64) / 2) for side in size)
    resized = np.asarray(Image.fromarray(picture).resize(size, resample))
    return resized[top : top + 64, left : left + 64] / 255


STATISTICS = {"image_mean": [0.5, 0.4, 0.3], "image_std": [0.5, 0.25, 0.5]}
TIMM = {"input_size": [3, 64, 64], "interpolation": "bicubic", "crop_pct": 0.95}


def standard(pixels):
    return (pixels - STATISTICS["image_mean"]) / STATISTICS["image_std"]


@pytest.mark.parametrize(
    ("name", "config", "prepare"),
    [
        (
            None,
            {},
            lambda picture: (cropped(picture, 73, Image.BILINEAR, round) - MEAN) / DEVIATION,
        ),
        (
            "preprocessor_config.json",
            {"size": 64, **STATISTICS},
            lambda picture: standard(
                np.asarray(Image.fromarray(picture).resize((64, 64), 2)) / 255
            ),
        ),
        (
            "preprocessor_config.json",
            {"size": {"shortest_edge": 64}, "crop_pct": 0.8, "resample": 3, **STATISTICS},
            lambda picture: standard(cropped(picture, 80, Image.BICUBIC)),
        ),
        (
            "preprocessor_config.json",
            {"size": {"shortest_edge": 71}, "do_center_crop": True, "crop_size": 64},
            lambda picture: cropped(picture, 71, Image.BILINEAR),
        ),
        (
            "config.json",
            {"pretrained_cfg": TIMM | {"mean": [0.5, 0.4, 0.3], "std": [0.5, 0.25, 0.5]}},
            lambda picture: standard(cropped(picture, 67, Image.BICUBIC, round)),
        ),
    ],
)
def test_an_image_is_prepared_as_the_files_beside_its_model_say(
    zerohop, textures, model, name, config, prepare
):
    task_models.whole_image(model, "embedding")
    if name:
        (model.parent / name).write_text(json.dumps(config))
    for picture, frame in results(zerohop, textures, model):
        expected = infer(model, prepare(picture))["embedding"]
        assert frame["objects"] == []
        assert frame["embedding"] == pytest.approx(expected, abs=0.03 * np.abs(expected).max())
    assert ("assumed" in zerohop.run(textures, "--model", model).stderr) == (name is None)


@pytest.mark.parametrize("is_yolo", [False, True])
def test_the_five_best_classes_come_with_their_names(zerohop, textures, model, is_yolo):
    names = {number: f"name {number}" for number in range(12)}
    if is_yolo:
        task_models.whole_image(model, "output0", task="classify", names=str(names))
    else:
        task_models.whole_image(model)
        (model.parent / "config.json").write_text(json.dumps({"id2label": names}))
    for picture, frame in results(zerohop, textures, model):
        if is_yolo:
            chances = infer(model, cropped(picture, 64, Image.BILINEAR, round))["output0"]
        else:
            pixels = (cropped(picture, 73, Image.BILINEAR, round) - MEAN) / DEVIATION
            weights = np.exp(infer(model, pixels)["logits"])
            chances = weights / weights.sum()
        found = frame["classes"]
        assert [one["score"] for one in found] == pytest.approx(np.sort(chances)[:-6:-1], abs=0.03)
        for one in found:
            assert one["score"] == pytest.approx(chances[one["class"]], abs=0.03)
            assert one["label"] == names[one["class"]]
    chosen = zerohop.frames(textures, "--model", model, "--classes", "name 3,7")
    assert {one["class"] for frame in chosen for one in frame["classes"]} == {3, 7}


@pytest.mark.parametrize("arg_max", [False, True])
def test_each_class_of_a_semantic_head_is_an_object_with_a_mask(zerohop, textures, model, arg_max):
    task_models.semantic(model, arg_max)
    for picture, frame in results(zerohop, textures, model):
        pixels = np.asarray(Image.fromarray(picture).resize([SIZE] * 2, Image.BILINEAR)) / 255
        (output,) = infer(model, (pixels - MEAN) / DEVIATION).values()
        if not arg_max:
            output = np.argmax([cv2.resize(plane, [SIZE] * 2) for plane in output], 0)
        expected = Image.fromarray(output.astype(np.uint8)).resize(picture.shape[1::-1], 0)
        masks = {item["class"]: coco_mask.decode(item["mask"]) for item in frame["objects"]}
        assert np.all(sum(masks.values()) == 1)
        assert np.mean(sum(number * mask for number, mask in masks.items()) == expected) > 0.96
        for item in frame["objects"]:
            left, top, width, height = coco_mask.toBbox(item["mask"])
            slack = 1 + max(picture.shape) / SIZE
            assert item["box"] == pytest.approx([left, top, left + width, top + height], abs=slack)


def peaks(scores):
    """SuperPoint's three rounds of suppression."""

    def nearby(values):
        return cv2.dilate(values.astype(np.float32), np.ones((9, 9), np.uint8))

    kept = scores == nearby(scores)
    for _ in range(2):
        beaten = nearby(kept) > 0
        rest = np.where(beaten, 0, scores)
        kept |= (rest == nearby(rest)) & ~beaten
    kept[:4] = kept[-4:] = kept[:, :4] = kept[:, -4:] = False
    return np.argwhere(kept & (scores > 0.005))


def test_superpoint_gives_peaks_with_descriptors(zerohop, model, tmp_path):
    task_models.superpoint(model)
    noise = np.random.default_rng(1).integers(0, 256, (96, SIZE, 3), np.uint8)
    scenes.write_image(tmp_path / "noise.png", noise)
    ((picture, frame),) = results(zerohop, tmp_path / "noise.png", model)

    outputs = infer(model, (picture @ [0.299, 0.587, 0.114] / 255)[..., None])
    weights = np.exp(outputs["semi"])
    scores = (weights / weights.sum(0))[:64].reshape(8, 8, 12, 20).transpose(2, 0, 3, 1)
    scores = scores.reshape(96, SIZE)
    expected = {(x, y) for y, x in peaks(scores).tolist()}
    found = np.array(frame["keypoints"])
    assert len(expected) > 100
    assert len(expected ^ {(x, y) for x, y, _ in found}) < 0.06 * len(expected)
    assert list(found[:, 2]) == sorted(found[:, 2], reverse=True)

    cells = outputs["desc"] / np.linalg.norm(outputs["desc"], axis=0)
    places = ((found[:, :2] - 3.5) / [SIZE - 4.5, 96 - 4.5] * [19, 11]).astype(np.float32)
    blends = np.hstack(
        [cv2.remap(plane, places[:, None], None, cv2.INTER_LINEAR) for plane in cells]
    )
    descriptors = blends / np.linalg.norm(blends, axis=1, keepdims=True)
    assert np.abs(descriptors - frame["descriptors"]).max() < 0.03
    best = results(zerohop, tmp_path / "noise.png", model, "--max-det", "7")[0][1]
    assert best["keypoints"] == frame["keypoints"][:7]


MAKERS = [
    lambda path: task_models.yolo(path, masks=True, pose=3),
    lambda path: task_models.yolo(path, rotated=True),
    task_models.transformers_rtdetr,
    task_models.ssd,
    task_models.whole_image,
    lambda path: task_models.whole_image(path, "embedding"),
    task_models.semantic,
    task_models.superpoint,
]


@pytest.mark.parametrize("make", MAKERS)
def test_a_package_of_each_task_gives_what_its_file_does(cpu, textures, model, make):
    make(model)
    package = model.parent / "elsewhere/model.tar.gz"
    assert program.call("pack", model, "-o", package).returncode == 0
    assert cpu.frames(textures, "--model", package) == cpu.frames(textures, "--model", model)


@pytest.mark.parametrize("make", MAKERS)
def test_each_task_is_verified_and_all_but_embeddings_are_drawn(zerohop, textures, model, make):
    make(model)
    image, folder = textures / "640.png", model.parent
    where = ["--device", zerohop.device, "--cache-dir", zerohop.cache]
    verified = program.call("verify", image, "--model", model, *where, "--json")
    assert json.loads(verified.stdout)["agreement"] > 0.9

    (frame,) = zerohop.frames(image, "--model", model, "-o", f"{folder}/drawn/")
    zerohop.copy(image, "-o", f"{folder}/plain/")
    drawn, plain = (scenes.read_image(folder / name / "640.png.jpg") for name in ("drawn", "plain"))
    assert (np.abs(drawn.astype(int) - plain).max() > 60) == ("embedding" not in frame)


def test_what_contradicts_the_file_is_refused_with_both_values(cpu, still, model):
    task_models.yolo(model, pose=3, kpt_shape="[16, 3]")
    assert_error(cpu.attempt(still, "--model", model), 1, "model.labels", "names 3", "has 6")
    task_models.whole_image(model)
    (model.parent / "config.json").write_text(json.dumps({"id2label": {"0": "one", "1": "two"}}))
    assert_error(cpu.attempt(still, "--model", model), 1, "model.labels", "names 2", "has 12")
    (model.parent / "config.json").unlink()
    (model.parent / "preprocessor_config.json").write_text('{"resample": 1}')
    assert_error(cpu.attempt(still, "--model", model), 1, "model.config", "resample")


@pytest.mark.parametrize("option", [["--track"], ["--tile", "64"], ["--save-crops", "crops"]])
def test_options_for_objects_are_refused_for_a_classifier(cpu, still, model, option):
    task_models.whole_image(model)
    assert_error(cpu.attempt(still, "--model", model, *option), 2, r"misconfig.\w+", "model.onnx")
