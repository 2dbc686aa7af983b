"""Nodes that are written in Python."""

import copy
import traceback

import numpy as np
import pytest
import torch

import scenes
import zerohop
from raising import fails_with
from zerohop import Contract, Graph, Sample, TensorSpec, nodes


def test_a_function_drops_frames_and_changes_objects(clip, model, device):
    @zerohop.node(gives_objects=True)
    def reds_as_greens(frame):
        frame.objects = [one.replace(class_id=1) for one in frame.objects if one.class_id == 0]

    then = [lambda frame: np.int64(frame.frame) % 3 == 0, reds_as_greens, nodes.Track()]
    frames = list(zerohop.run(clip, model, then=then, device=device))
    assert [frame.frame for frame in frames] == list(range(0, scenes.FRAMES, 3))
    assert set(frames[2].labels) == {"green"}
    assert frames[2].boxes[:, 3].max() < 100


@pytest.mark.parametrize("twice", [False, True])
def test_a_pytorch_model_sits_inside_a_pipeline(clip, device, twice):
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 16, 16), torch.nn.Flatten()).to(device)
    places = set()

    @zerohop.node(
        place="device",
        batched=True,
        needs_tensors=["image"],
        consumes_tensors=True,
        gives_tensors=[TensorSpec("features", shape=(64,))],
    )
    @torch.no_grad()
    def embed(frames):
        batch = torch.cat([torch.from_dlpack(frame.tensors["image"]) for frame in frames])
        places.add(batch.device.type)
        for frame, features in zip(frames, network(batch), strict=True):
            frame.set_tensor("features", features)

    start = Graph(nodes.VideoInput([clip, clip]), nodes.Resize((64, 64)), nodes.Normalize())
    run = Graph(start, embed, nodes.Output()).build(device=",".join([device] * (1 + twice)))
    features = np.stack([frame.tensors["features"].numpy() for frame in run])
    inputs = [
        torch.from_dlpack(frame.tensors["image"])
        for frame in Graph(start, nodes.Output()).build(device=device)
    ]

    np.testing.assert_allclose(
        features, network(torch.cat(inputs).to(device)).detach().cpu(), atol=0.002
    )
    assert (places, run.stats().bytes_to_device) == ({device}, 0)
    assert run.stats().bytes_to_host == (features.nbytes if device == "cuda" else 0)


def test_what_a_node_is_given_is_read_only(clip):
    @zerohop.node(needs_image=True)
    def scribble(frame):
        frame.image.numpy()[0, 0] = 0

    with fails_with("runtime.node_failed", "read-only"):
        Graph(nodes.VideoInput(clip), nodes.ColorConvert(), scribble).build().wait()


class Squares(zerohop.Node):
    contract = Contract("squares", role="source", gives_image=True)

    def open(self, context):
        self.stream = context.add_stream("drawn", fps=10)
        self.frames = iter(range(5))

    def process(self, batch, context):
        if (number := next(self.frames, None)) is None:
            context.finish()
            return
        picture = scenes.squares(number)[:, : 320 if number < 3 else 300]
        frame = Sample(self.stream, number, number / 10, picture.shape[1::-1])
        frame.set_image(picture)
        context.emit(frame)


class Witness(zerohop.Node):
    def __init__(self):
        self.heard = []

    def open(self, context):
        self.context = context
        self.heard.append([stream.source for stream in context.streams()])

    def stream_started(self, first, context):
        self.heard.append(first.size)

    stream_changed = stream_started

    def stream_ended(self, stream, context):
        self.heard.append(stream)
        context.warn("it has ended")
        context.defer_error(zerohop.Error("io.empty", "that was all", "add more"))

    def close(self, context):
        self.heard.append("closed")


def test_classes_are_sources_and_hear_of_streams(model, device):
    witness, frames = Witness(), []
    with fails_with("io.empty", "that was all"), pytest.warns(RuntimeWarning, match="it has ended"):
        frames += Graph(Squares(), model, witness, nodes.Output()).build(device=device)
    assert [(frame.frame, set(frame.labels)) for frame in frames] == [
        (number, {"red", "green"}) for number in range(5)
    ]
    assert witness.heard == [["drawn"], (320, 192), (300, 192), 0, "closed"]
    with fails_with("misconfig.node"):
        witness.context.finish()


def test_a_frame_can_leave_as_several_crops(clip, model, device):
    class Crops(zerohop.Node):
        contract = Contract("crops", needs_image=True, needs_objects=True, gives_image=True)

        def process(self, batch, context):
            for frame in batch:
                for found in frame.objects:
                    part = copy.copy(frame)
                    part.crop(found.box)
                    part.set_attribute("class", found.class_id)
                    context.emit(part)

    crops = list(zerohop.run(clip, model, then=[Crops()], images=True, max_frames=2, device=device))
    assert len(crops) >= 4
    for crop in crops:
        assert crop.image.numpy().mean((0, 1)).argmax() == crop.attributes["class"]


def test_a_nodes_exception_comes_with_its_traceback_after_the_earlier_results(clip, model):
    def divide(frame):
        return 1 / (7 - frame.frame)

    frames = []
    with fails_with("runtime.node_failed", "node 'divide' raised ZeroDivisionError") as raised:
        frames += zerohop.run(clip, model, then=[divide], batch=1)
    assert (len(frames), raised.value.node) == (7, "divide")
    assert traceback.extract_tb(raised.value.__cause__.__traceback__)[-1].name == "divide"


def test_a_nodes_own_error_and_an_exit_stay_what_they_are(clip, model):
    class Refuser(zerohop.Node):
        def open(self, context):
            raise zerohop.Error("resource.busy", "not now", "come back", seen="a", expected="b")

    with fails_with("resource.busy") as raised:
        zerohop.run(clip, model, then=[Refuser()])
    assert (raised.value.seen, raised.value.expected, raised.value.node) == ("a", "b", "node")

    def leave(frame):
        raise SystemExit(3)

    with pytest.raises(SystemExit):
        zerohop.run(clip, model, then=[leave]).wait()


def test_a_broken_promise_is_named(clip):
    @zerohop.node(gives_tensors=[TensorSpec("x", shape=(2,))])
    def careless(frame):
        frame.set_tensor("x", np.zeros(3, np.float32))

    with fails_with("misconfig.sample", "float32 [3]"):
        Graph(nodes.VideoInput(clip), careless).build().wait()
    with fails_with("misconfig.option", "needs_images"):
        zerohop.node(needs_images=True)(print)
    with fails_with("misconfig.unsaveable"):
        Graph(nodes.VideoInput(clip), careless).to_json()
