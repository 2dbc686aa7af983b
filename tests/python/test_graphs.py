"""Graphs, runs and models, against pipeline files and the libraries underneath."""

import copy
import json
import pickle
import re

import numpy as np
import onnxruntime
import pytest

import program
import scenes
import toy_models
import zerohop
from raising import fails_with
from zerohop import Graph, nodes

LINE = zerohop.Line("door", (0, 5), (9, 5), ["red"], "a", "centre")
ZONE = zerohop.Zone("yard", [(0, 0), (9, 0), (9, 9)])
GRID = (1, 2, 3), (5, 6, 7), (0.5, 1, 2)
# No option has its default.
EVERY_NODE = {
    "arg_max": nodes.ArgMax(axis=2, keep_axis=True, tensor="a", output="b"),
    "bev_pool": nodes.BEVPool(*GRID, depth="a", features="b", layout="nhwc", output="c"),
    "bev_pool_plan": nodes.BEVPoolPlan(*GRID, geometry="a"),
    "birds_eye": nodes.BirdsEye(*GRID, points="a"),
    "blur": nodes.Blur(classes=["red"]),
    "camera_motion": nodes.CameraMotion(tolerance=0.5),
    "cast": nodes.Cast(to="int64", tensor="a", output="b"),
    "color_convert": nodes.ColorConvert(format="i420", matrix="bt2020", full_range=True),
    "count_regions": nodes.Count([LINE], [ZONE], debounce_seconds=0.5, lost_seconds=3),
    "decode": nodes.Decode(mode="software", max_size=(64, 48)),
    "dequantize": nodes.Dequantize([0.5], [3], axis=0, to="float16", tensor="a", output="b"),
    "detection_input": nodes.DetectionInput("det.txt", (64, 48), 30, confidence=0.4),
    "draw": nodes.Draw(),
    "encode": nodes.Encode(codec="hevc", bit_rate=500000, gop=12, quality=70),
    "find_corners": nodes.FindCorners(max_points=9, threshold=30),
    "input": nodes.Input(2, 10, (64, 48), [zerohop.TensorSpec("a", "int8", (1, -1))], True, True),
    "join": nodes.Join(by="round_robin", max_age=0.5),
    "mosaic": nodes.Mosaic(size=(64, 48), max_fps=5),
    "normalize": nodes.Normalize(0.5, (1, 2, 3), (4, 5, 6), "bgr", "nhwc", "float16", "b"),
    "output": nodes.Output(images="loan_in_place", tensors="none", max_loans=3),
    "pillar_scatter": nodes.PillarScatter(*GRID, features="a", coords="b", output="c"),
    "publish_video": nodes.PublishVideo("rtp://127.0.0.1:5004", passthrough=True, sdp="a.sdp"),
    "quantize": nodes.Quantize([0.5], [3], axis=0, to="int8", tensor="a", output="b"),
    "region_proposals": nodes.RegionProposals(
        ["a"], ["b"], [[8, 16]], (64, 48), [1], (60, 40), 9, 8, 0.5, 0.25, 2
    ),
    "resize": nodes.Resize((64, 48), fit="shrink", interpolation="area", padding=114),
    "send_messages": nodes.SendMessages("udp://127.0.0.1:9", False, False, buffer_bytes=99999),
    "sound_input": nodes.SoundInput(["a.wav"]),
    "still_image": nodes.StillImage("a.jpg", fps=5, frames=7),
    "sweep_input": nodes.SweepInput(["a.bin"], features=5, fps=20),
    "track": nodes.Track(0.2, 99, 2.5, 0.5, 1.5),
    "track_points": nodes.TrackPoints(9, threshold=30, window=7, levels=2, max_residual=5),
    "transcribe": nodes.Transcribe("a.bin", language="de", translate=True, cache_folder="b"),
    "video_input": nodes.VideoInput(
        ["rtsp://127.0.0.1/a"], "hardware", 9, 2, ["a"], True, True, True, "udp", True, 7, 0.5
    ),
    "video_rate": nodes.VideoRate(5),
    "voxelize": nodes.Voxelize(*GRID, max_points=3, max_voxels=9, points="a"),
    "write_clips": nodes.WriteClips("clips", seconds_before=1, seconds_after=2),
    "write_crops": nodes.WriteCrops("crops", quality=50),
    "write_gstreamer": nodes.WriteGstreamer("fakesink"),
    "write_images": nodes.WriteImages("frames", quality=50),
    "write_labels": nodes.WriteLabels("labels", scores=True),
    "write_results": nodes.WriteResults("a.txt", format="mot", append=True),
    "write_video": nodes.WriteVideo("a.mp4"),
}


def test_python_has_every_node_of_the_headers():
    headers = "".join(path.read_text() for path in (program.ROOT / "include/zerohop").glob("*.hpp"))
    assert set(EVERY_NODE) == set(re.findall(r'kType = "(\w+)"', headers))
    assert sorted(type(node).__name__ for node in EVERY_NODE.values()) == sorted(nodes.__all__)


@pytest.mark.parametrize("kind", EVERY_NODE)
def test_a_nodes_keywords_are_its_options_in_a_pipeline_file(kind):
    node = EVERY_NODE[kind]
    text = json.dumps(node.to_dict())
    for own, saved in [("start", "from"), ("end", "to"), ("dtype", "type")]:
        text = text.replace(f'"{own}":', f'"{saved}":')
    (saved,) = json.loads(Graph(node).to_json())["nodes"]
    assert (saved["type"], saved.get("options", {})) == (kind, json.loads(text))
    assert pickle.loads(pickle.dumps(node)) == node
    assert eval(repr(node), vars(nodes) | vars(zerohop)) == node


def test_a_node_is_changed_by_copying_it():
    node = nodes.Resize((64, 48))
    assert node.replace(fit="crop") == nodes.Resize((64, 48), "crop") != node
    with pytest.raises(AttributeError):
        node.fit = "crop"
    with fails_with("misconfig.option", "use one of size, fit"):
        node.replace(fitting="crop")
    with fails_with("misconfig.option", "size cannot be (1, 2, 3)"):
        nodes.Resize((1, 2, 3))


def test_a_saved_graph_runs_the_same_in_the_command(clip, model, tmp_path):
    graph = Graph(nodes.VideoInput(clip), model, nodes.Track())
    graph.options = zerohop.RunOptions(device="cpu", batch_timeout=0.002)
    expected = [
        json.loads(frame.to_json()) for frame in copy.copy(graph).add(nodes.Output()).build()
    ]
    graph.add(nodes.WriteResults("-")).save(tmp_path / "job.json")

    assert program.read_lines(program.call("run", tmp_path / "job.json").stdout) == expected
    assert Graph.load(tmp_path / "job.json").options == graph.options
    assert [node.inputs for node in graph.nodes()] == [[], ["video_input"], ["predict"], ["track"]]


def test_a_plan_names_the_copies_of_a_gpu_that_is_not_there(clip, model):
    plan = Graph(nodes.VideoInput(clip), model, nodes.Output()).execution_plan(
        device="cuda:6,cuda:7"
    )
    steps = [(step.type, step.device) for step in plan.steps]
    both = "cuda:6,cuda:7"
    assert steps == [
        ("video_input", both),
        ("predict", both),
        ("download", both),
        ("output", "cpu"),
    ]
    assert json.loads(plan.to_json())["digest"] == plan.digest()
    assert plan.digest() in str(plan)


def test_an_error_keeps_its_whole_report(tmp_path):
    graph = Graph(nodes.Input(), nodes.Track(), nodes.Output())
    with fails_with("misconfig.graph") as raised:
        graph.build()
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value)), *graph.validate()):
        assert str(error) == f"error[misconfig.graph]: {error.cause}; {error.remedy}"
        assert (error.node, error.seen, error.expected) == ("track", "images", "objects")
        assert [node.type for node in Graph.from_json(error.pipeline).nodes()] == [
            "input",
            "track",
            "output",
        ]


def test_what_is_no_part_is_named():
    with fails_with("misconfig.graph", "add Track()"):
        Graph(nodes.Track)
    with fails_with("misconfig.graph", "a str cannot"):
        Graph("street.mp4")


def test_pushed_frames_keep_their_stream_time_and_attributes(model, device):
    graph = Graph(nodes.Input(streams=2), model, nodes.Output())
    attributes = {"gate": "north", "speed": 1.5, "count": 3, "is_open": True}
    with graph.build(device=device, batch=1) as run:
        with pytest.raises(TimeoutError):
            run.pull(timeout=0.01)
        assert run.push(scenes.squares(0), stream=1, time=2.5, attributes=attributes) == "queued"
        frame = run.pull()
        with fails_with("misconfig.push", "stream 2"):
            run.push(scenes.squares(0), stream=2)
        run.close_input()
        assert (run.push(scenes.squares(0)), run.pull()) == ("closed", None)
    assert (frame.stream, frame.time, set(frame.labels)) == (1, 2.5, {"red", "green"})
    assert repr(sorted(frame.attributes.items())) == repr(sorted(attributes.items()))


def test_a_push_gives_up_after_its_timeout():
    run = Graph(nodes.Input(), nodes.Output()).build(batch=1, queue_depth=1, device="cpu")
    answers = [run.push(scenes.squares(0), timeout=0.06) for _ in range(15)]
    assert (answers[0], answers[-1]) == ("queued", "full")
    run.close_input()
    assert len(list(run)) == answers.count("queued")


def test_branches_are_pulled_by_name_and_packets_go_both_ways(device):
    graph = Graph(nodes.Input()).add(nodes.Encode("mjpeg")).add(nodes.Output(), "coded")
    graph.insert(nodes.Output(images="copy"), "plain").connect("input", "plain")
    with graph.build(device=device) as run:
        run.push(scenes.patches())
        packet = run.pull("coded").packet
        np.testing.assert_array_equal(run.pull("plain").image, scenes.patches())

    decoding = Graph(
        nodes.Input(packets=True), nodes.Decode(), nodes.ColorConvert(), nodes.Output("copy")
    )
    with decoding.build(device=device) as run:
        run.push(zerohop.Packet(packet.data, "mjpeg"))
        scenes.assert_same_patches(run.pull().image.numpy(), scenes.patches(), 4)


def test_streams_and_regions_change_while_it_runs(clip, model):
    graph = Graph(
        nodes.VideoInput(stays_open=True), model, nodes.Track(), nodes.Count(), nodes.Output()
    )
    with graph.build() as run:
        run.set_regions([zerohop.Line("gate", (100, 0), (100, 192))])
        assert run.add_stream(clip, name="north") == "north"
        frames = [run.pull() for _ in range(scenes.FRAMES)]
        assert [one.name for one in run.stats().streams] == ["north"]
        run.remove_stream("north")
        with fails_with("misconfig.name"):
            run.remove_stream("north")
    assert [event.label for frame in frames for event in frame.events] == ["red"]
    with fails_with("misconfig.graph", "closed"):
        run.add_stream(clip)


def test_stats_outlast_the_run_and_are_plain_data(clip, model):
    with zerohop.run(clip, model, device="cpu") as run:
        assert run.wait()
    stats = json.loads(json.dumps(run.stats().to_dict()))
    assert (stats["frames"], stats["device"], stats["streams"][0]["state"]) == (30, "cpu", "ended")
    assert all(
        edge["offered"] == edge["delivered"] + edge["dropped"] + edge["queued"]
        for edge in stats["edges"]
    )


def test_raw_outputs_are_onnx_runtimes(tmp_path, device, cache):
    toy_models.sum_and_product(tmp_path / "toy.onnx", ["a", "b"], [1, 8])
    inputs = dict(zip("ab", np.random.default_rng(0).random((2, 1, 8), np.float32), strict=True))
    outputs = zerohop.Model(tmp_path / "toy.onnx", cache_folder=cache).infer(inputs, device=device)
    expected = onnxruntime.InferenceSession(tmp_path / "toy.onnx").run(["sum", "product"], inputs)
    np.testing.assert_allclose(
        [outputs["sum"].numpy(), outputs["product"].numpy()], expected, atol=0.005
    )


def test_a_model_is_called_on_images_and_regions(model, device):
    pictures = [scenes.squares(frame) for frame in (0, 20)]
    each = model.predict_each(pictures, device=device, batch=2)
    for picture, frame in zip(pictures, each, strict=True):
        as_bgr = zerohop.Image(np.ascontiguousarray(picture[..., ::-1]), "bgr")
        for same in (picture, as_bgr, zerohop.Image(picture[..., ::-1], "bgr")):
            np.testing.assert_allclose(
                model.predict(same, device=device).boxes, frame.boxes, atol=0.5
            )
    halves = model.predict_regions(
        pictures[0], [(0, 0, 160, 192), (160, 0, 320, 192)], device=device
    )
    assert [set(half.labels) for half in halves] == [{"red"}, {"green"}]
    assert (model.family, model.task, model.input_size, model.labels) == (
        "yolov8",
        "detect",
        (160, 160),
        ["red", "green"],
    )


def test_a_model_opens_from_its_bytes(model, squares_model):
    picture = scenes.squares(0)
    again = zerohop.Model.from_bytes(squares_model.read_bytes(), iou=0.05, classes=["green"])
    found = model.predict(picture, device="cpu")
    green = found.boxes[found.labels.index("green")]
    np.testing.assert_array_equal(again.predict(picture, device="cpu").boxes, [green])
    with fails_with("model.invalid"):
        zerohop.Model.from_bytes(b"no model")


def test_a_model_is_measured(model, clip, tmp_path):
    shares = []
    benchmark = model.benchmark(seconds=0.1, batch=2, device="cpu", on_progress=shares.append)
    assert 0 < shares[0] <= shares[-1] <= 1
    assert json.loads(benchmark.to_json())["throughput"]["fps"] == pytest.approx(
        benchmark.throughput.fps, rel=0.01
    )

    seen = []
    result = model.verify(
        clip, max_frames=4, device="cpu", on_progress=lambda stats: seen.append(stats.frames)
    )
    assert (result.frames, result.agreement, len(seen)) == (4, 1, 8)

    scenes.write_image(tmp_path / "a.png", scenes.squares(0))
    found = model.predict(scenes.squares(0), device="cpu")
    rows = [
        (
            one.class_id,
            *np.add(one.box[:2], one.box[2:]) / 2 / found.size,
            *np.subtract(one.box[2:], one.box[:2]) / found.size,
        )
        for one in found.objects
    ]
    np.savetxt(tmp_path / "a.txt", rows, "%g")
    assert model.evaluate(tmp_path, tmp_path, device="cpu").map50 == pytest.approx(1)


def test_raising_in_a_callback_ends_the_work(clip, tmp_path):
    toy_models.slow_detector(tmp_path / "float.onnx", width=16)
    model = zerohop.Model(tmp_path / "float.onnx")

    def refuse(progress):
        raise ZeroDivisionError(progress.step)

    with pytest.raises(ZeroDivisionError, match="reading"):
        model.quantize(clip, tmp_path / "int8.onnx", on_progress=refuse)
    assert not (tmp_path / "int8.onnx").exists()


def test_a_family_can_be_written_in_python(model, tmp_path):
    toy_models.square_finder(tmp_path / "ours.onnx")
    manifest = json.dumps(json.loads(model.manifest()) | {"labels": ["stop", "go"]})
    zerohop.register_family(
        lambda network: manifest if network.path == str(tmp_path / "ours.onnx") else None
    )
    assert zerohop.Model(tmp_path / "ours.onnx").labels == ["stop", "go"]


def test_the_system_is_the_doctors():
    doctor = json.loads(program.call("doctor", "--json").stdout)
    found = {one.name: one.available for one in zerohop.system_info().decoders}
    assert found == {name: one["available"] for name, one in doctor["decoders"].items()}
    assert program.call("--version").stdout.split()[-1] == zerohop.__version__
