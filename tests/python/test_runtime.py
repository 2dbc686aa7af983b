"""Several models on one device. tests/oaax has more, through the C interface."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pytest

import toy_models
import zerohop
from loopback import until
from raising import fails_with


@pytest.fixture(scope="module")
def models(tmp_path_factory, cache):
    folder = tmp_path_factory.mktemp("models")
    toy_models.sum_and_product(folder / "pair.onnx", ["a", "b"], [1, "n"])
    toy_models.lookup(folder / "lookup.onnx")
    toy_models.lookup(folder / "unknown.onnx", operator="Ungather")
    toy_models.slow_detector(folder / "slow.onnx")
    toy_models.random_yolov8(folder / "detector.onnx")
    return {path.stem: zerohop.Model(path, cache_folder=cache) for path in folder.iterdir()}


def pair(value, count=2):
    return {"a": np.full((1, count), value, "f"), "b": np.full((1, count), 3, "f")}


@pytest.mark.parametrize("batch", [1, 4])
def test_each_request_comes_back_with_its_id_and_onnx_runtimes_outputs(device, models, batch):
    pictures = np.random.default_rng(0).random((9, 1, 3, 160, 160), np.float32)
    ids = [2**63 - 1, -(2**63), 0, 0, *range(5)]
    with zerohop.Runtime(device=device, batch=batch) as runtime:
        detector, adder = runtime.load([models["detector"], models["pair"]])
        for number, (own, picture) in enumerate(zip(ids, pictures, strict=True)):
            assert runtime.enqueue(detector, own, picture) == "queued"
            assert runtime.enqueue(adder, own, pair(number, 1 + number // 3)) == "queued"
        responses = [runtime.retrieve() for _ in range(18)]
        assert [load.answered for load in runtime.loads()] == [9, 9]

    session = onnxruntime.InferenceSession(models["detector"].name)
    boxes, sums = ([one for one in responses if one.model == model] for model in (detector, adder))
    assert [one.id for one in boxes] == [one.id for one in sums] == ids
    for number, picture in enumerate(pictures):
        (expected,) = session.run(None, {"images": picture})
        np.testing.assert_allclose(boxes[number].outputs["output0"], expected, atol=0.3)
        assert np.asarray(sums[number].outputs["sum"]).tolist() == [
            [number + 3] * (1 + number // 3)
        ]


def test_models_load_all_or_none_and_unload_alone(device, models):
    with zerohop.Runtime(device=device) as runtime:
        with fails_with("model.unsupported", "Ungather"):
            runtime.load([models["pair"], models["unknown"]])
        assert runtime.loads() == []
        assert runtime.load([models["pair"], models["lookup"]]) == [0, 1]
        runtime.enqueue(0, 7, pair(1))
        runtime.unload(0)
        assert runtime.load([models["pair"]]) == [2]
        runtime.enqueue(1, 8, np.int64([2]))
        assert runtime.retrieve().id == 8
        with pytest.raises(TimeoutError):
            runtime.retrieve(timeout=0.05)
        for use in (runtime.unload, lambda model: runtime.enqueue(model, 0, pair(1))):
            with fails_with("misconfig.name"):
                use(0)


def test_a_busy_model_with_a_full_queue_holds_up_no_other(models):
    shape = models["slow"].input_specs[0].shape
    with zerohop.Runtime(device="cpu", queue_depth=500) as runtime:
        slow, quick = runtime.load([models["slow"], models["pair"]])
        picture = np.zeros(shape, "f")
        statuses = [runtime.enqueue(slow, number, picture) for number in range(502)]
        assert statuses == ["queued"] * 500 + ["full"] * 2
        assert runtime.enqueue(quick, 1, pair(1)) == "queued"
        while runtime.retrieve().model != quick:
            pass
        busy = runtime.loads()[0]
    assert (busy.refused, busy.answered < 250) == (2, True)


def test_models_take_turns_with_what_is_ready(models):
    with zerohop.Runtime(device="cpu") as runtime:
        for model, count in zip(runtime.load([models["pair"]] * 2), (5, 2), strict=True):
            for number in range(count):
                runtime.enqueue(model, number, pair(1))
        until(lambda: [load.answered for load in runtime.loads()] == [5, 2])
        assert [runtime.retrieve().model for _ in range(7)] == [0, 1, 0, 1, 0, 0, 0]


def test_a_request_that_fails_costs_only_itself(device, models):
    with zerohop.Runtime(device=device, batch=4) as runtime:
        (model,) = runtime.load([models["lookup"]])
        with fails_with("misconfig.input_shape"):
            runtime.enqueue(model, 0, np.int32([1]))
        for row in (1, 9, 2):
            runtime.enqueue(model, row, np.int64([row]))
        first, failed, last = (runtime.retrieve() for _ in range(3))
        assert runtime.loads()[0].failed == 1
    assert (failed.id, failed.outputs, failed.error.code) == (9, {}, "runtime.inference")
    assert [np.asarray(one.outputs["value"])[0] for one in (first, last)] == [10, 20]
    assert first.error is None


def test_closing_ends_a_wait_and_may_be_done_twice(models):
    runtime, waits = zerohop.Runtime(device="cpu"), threading.Event()
    (model,) = runtime.load([models["pair"]])
    with ThreadPoolExecutor() as pool:
        waiter = pool.submit(lambda: waits.set() or runtime.retrieve())
        waits.wait()
        runtime.close()
        runtime.close()
        assert waiter.result() is None
    assert runtime.enqueue(model, 0, pair(1)) == "closed"
    with fails_with("misconfig.graph", "closed"):
        runtime.load([models["pair"]])


def test_python_exits_with_requests_in_flight(script, models):
    code = """
        import sys, numpy, zerohop
        runtime, model = zerohop.Runtime(device="cpu"), zerohop.Model(sys.argv[1])
        runtime.load([model])
        for number in range(200):
            runtime.enqueue(0, number, numpy.zeros(model.input_specs[0].shape, "f"))
    """
    process = script(code, models["slow"].name)
    assert (*process.communicate(timeout=100), process.returncode) == ("", "", 0)
