"""Arrays pass both ways without a copy, in the right order, and stay valid."""

import gc
import weakref
from pathlib import Path

import numpy as np
import pytest
import torch

import program
import scenes
import zerohop
from raising import fails_with
from zerohop import Graph, Image, Tensor, TensorSpec, nodes

TYPES = ["bool", "uint8", "int8", "int32", "int64", "float16", "float32", "float64"]
# About a tenth of a second, for a stream to lag by.
CYCLES = 200_000_000


@pytest.mark.parametrize("dtype", TYPES)
def test_any_view_of_an_array_is_shared_with_numpy_and_pytorch(dtype):
    random = np.random.default_rng(0)
    for _ in range(25):
        whole = random.integers(0, 100, random.integers(1, 6, random.integers(0, 5))).astype(dtype)
        cuts = [
            slice(random.integers(0, side + 1), None, random.integers(1, 3)) for side in whole.shape
        ]
        array = np.asarray(whole)[(*cuts, ...)].transpose(random.permutation(whole.ndim))
        for given in (array, torch.from_numpy(array)):
            tensor = Tensor(given)
            assert (tensor.shape, tensor.dtype, tensor.device) == (array.shape, dtype, "cpu")
            for back in (tensor.numpy(), np.asarray(tensor), torch.from_dlpack(tensor).numpy()):
                np.testing.assert_array_equal(back, array, strict=True)
                assert array.size == 0 or back.ctypes.data == array.ctypes.data


def test_a_copy_is_made_only_when_numpy_is_asked_for_one():
    array = np.arange(4.0)
    assert not np.shares_memory(np.array(Tensor(array)), array)
    with pytest.raises(BufferError):
        np.from_dlpack(Tensor(array), copy=True)


def test_producers_and_consumers_from_before_dlpack_1_are_served():
    class Old:
        def __init__(self, array):
            self.__dlpack_device__ = array.__dlpack_device__
            self.__dlpack__ = lambda stream=None: array.__dlpack__(stream=stream)

    array = np.arange(4.0)
    assert np.shares_memory(np.from_dlpack(Old(Tensor(Old(array)))), array)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Tensor(np.zeros(3, np.uint16)), "type"),
        (lambda: Tensor(torch.zeros(3, dtype=torch.bfloat16)), "type"),
        (lambda: Tensor(np.zeros(3)[::-1]), "backwards"),
        (lambda: Image(np.zeros((4, 4, 3))), "float64 [4, 4, 3] is no image"),
        (lambda: Image(np.zeros((3, 8, 8), np.uint8)), "is no image"),
        (lambda: Image(np.zeros(8, np.uint8)), "is no image"),
    ],
)
def test_an_array_that_cannot_be_taken_is_named(make, words):
    with fails_with("misconfig.tensor", words):
        make()


def test_what_is_no_array_is_named(clip):
    with fails_with("misconfig.option", "an array cannot be [1, 2]"):
        Tensor([1, 2])
    frame = next(Graph(nodes.VideoInput(clip), nodes.Output("copy")).build())
    with fails_with("misconfig.sample", "ColorConvert"):
        frame.image.numpy()


@pytest.mark.parametrize(
    "view",
    [
        lambda rgb: Image(rgb),
        lambda rgb: Image(rgb[..., ::-1].copy(), "bgr"),
        lambda rgb: Image(rgb[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1]),
        lambda rgb: Image(np.dstack([rgb, rgb[..., 0]])),
        lambda rgb: Image(torch.from_numpy(rgb).permute(2, 0, 1).contiguous().permute(1, 2, 0)),
    ],
)
def test_an_image_may_have_any_layout(view, device):
    with Graph(nodes.Input(), nodes.ColorConvert(), nodes.Output("copy")).build(
        device=device
    ) as run:
        run.push(view(scenes.patches(37, 21)))
        np.testing.assert_array_equal(run.pull().image, scenes.patches(37, 21))


def test_a_pushed_array_goes_through_in_place_and_is_let_go():
    array = np.arange(6, dtype=np.float32)
    address, watch = array.ctypes.data, weakref.ref(array)
    graph = Graph(nodes.Input(tensors=[TensorSpec("x", shape=(6,))]), nodes.Output(tensors="loan"))
    with graph.build(device="cpu") as run:
        run.push({"x": array})
        del array
        result = torch.from_dlpack(run.pull().tensors["x"])
    assert (result.data_ptr(), result.tolist(), watch() is None) == (address, list(range(6)), False)
    del result
    gc.collect()
    assert watch() is None


def test_a_frame_reaches_pytorch_in_place_and_outlasts_its_run(clip, model, device):
    with zerohop.run(clip, model, images="device", device=device) as run:
        frame = next(run)
        pixels = torch.from_dlpack(frame.image)
        assert (pixels.data_ptr(), pixels.device.type) == (frame.image.address, device)
        others = sum(1 for _ in run)
    # The objects of a frame take 32 KB, and its pixels 184.
    assert run.stats().bytes_to_host < (others + 1) * 50_000
    del frame, run
    zerohop.run(clip, model, images="device", device=device).wait()
    assert np.abs(pixels.cpu().numpy().astype(int) - scenes.squares(0)).mean() < 2


def test_holding_too_many_loans_is_an_error_that_loses_nothing(clip, model, device):
    run = zerohop.run(clip, model, images="device", device=device)
    held = [torch.from_dlpack(next(run).image) for _ in range(8)]
    with fails_with("resource.loans"):
        next(run)
    held.clear()
    assert next(run).frame == 8


def test_the_driver_is_asked_to_wait_for_the_right_streams(script, tmp_path):
    driver = Path(program.PATH).parents[1] / "tests/libstand_in_driver.so"
    if not driver.exists():
        pytest.skip("this build has no stand-in for the driver")
    (tmp_path / "libcuda.so.1").symlink_to(driver)
    code = """
        import ctypes, numpy, zerohop

        class OnSecondGpu:
            def __dlpack_device__(self):
                return 2, 1

            def __dlpack__(self, stream, max_version):
                print("asked for on stream", stream)
                capsule = numpy.zeros(4).__dlpack__()
                get = ctypes.pythonapi.PyCapsule_GetPointer
                get.restype, get.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
                (ctypes.c_int32 * 2).from_address(get(capsule, b"dltensor") + 8)[:] = 2, 1
                return capsule

        tensor = zerohop.Tensor(OnSecondGpu())
        print(tensor.device, tensor.__dlpack_device__())
        for stream in (77, -1):
            capsule = tensor.__dlpack__(stream=stream)
            print("letting go on stream", stream)
            del capsule
    """
    said, complaints = script(code, LD_LIBRARY_PATH=str(tmp_path)).communicate(timeout=60)
    assert said.splitlines() == [
        *["asked for on stream 1", "enter card 11", "mark stream 1", "wait", "leave"],
        "cuda:1 (2, 1)",
        *["letting go on stream 77", "enter card 11", "mark stream 77", "wait", "leave"],
        "letting go on stream -1",
    ], complaints


def test_a_loan_is_not_used_again_while_a_slow_stream_reads_it(long_clip, model, gpu):
    options = {"device": gpu, "max_frames": 300, "batch": 2}
    expected = [
        int(frame.image.numpy().sum())
        for frame in zerohop.run(long_clip, model, images=True, **options)
    ]
    sums = []
    with torch.cuda.stream(torch.cuda.Stream()):
        for frame in zerohop.run(long_clip, model, images="device", **options):
            pixels = torch.from_dlpack(frame.image)
            torch.cuda._sleep(CYCLES if frame.frame % 50 == 0 else 1)
            sums.append(pixels.sum())
        assert [int(total) for total in sums] == expected


def test_a_push_waits_for_the_stream_that_fills_its_array(gpu):
    reader = nodes.Input(tensors=[TensorSpec("x", shape=(1000,))], on_device=True)
    with Graph(reader, nodes.Cast("int32"), nodes.Output()).build(device=gpu) as run:
        with torch.cuda.stream(torch.cuda.Stream()):
            array = torch.zeros(1000, device=gpu)
            torch.cuda._sleep(CYCLES)
            run.push({"x": array.add_(7)})
        assert run.pull().tensors["x"].numpy().tolist() == [7] * 1000
        assert run.stats().bytes_to_device == 0


def test_a_model_takes_an_image_that_is_on_the_gpu(model, gpu):
    picture = scenes.squares(3)
    found = model.predict(torch.from_numpy(picture).to(gpu))
    np.testing.assert_array_equal(found.boxes, model.predict(picture, device=gpu).boxes)
    with fails_with("misconfig.push", gpu):
        model.predict(torch.from_numpy(picture).to(gpu), device="cpu")


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_a_node_on_a_slow_stream_of_its_own_stays_in_order(clip, gpu, library):
    arrays = pytest.importorskip(library)
    stream = arrays.cuda.Stream()

    def slowly_invert(frame):
        own = stream if library == "torch" else torch.cuda.ExternalStream(stream.ptr)
        with torch.cuda.stream(own), stream:
            pixels = arrays.from_dlpack(frame.image)
            torch.cuda._sleep(CYCLES // 10)
            frame.set_image(255 - pixels)

    def pictures(*parts):
        graph = Graph(nodes.VideoInput(clip), nodes.ColorConvert(), *parts, nodes.Output("copy"))
        return np.stack([frame.image.numpy() for frame in graph.build(device=gpu, batch=2)])

    node = zerohop.node(place="device", needs_image=True, gives_image=True)(slowly_invert)
    np.testing.assert_array_equal(pictures(node), 255 - pictures())
