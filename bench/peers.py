"""Time one of the benchmarks' peers, or make its export, and print the result as a line of JSON."""

import argparse
import itertools
import json
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
import torch._inductor.config
import ultralytics

from harness import READY, Json

WARM_UP_BATCHES = 2


def track(options: argparse.Namespace) -> Json:
    """Ultralytics' `track` at its fastest. It draws nothing and writes nothing."""
    results = ultralytics.YOLO(options.checkpoint, task="detect").track(
        options.input,
        imgsz=(options.height or options.size, options.size),
        batch=options.batch,
        device=options.device,
        quantize=32 if options.device == "cpu" else 16,
        channels_last=True,
        tracker="bytetrack.yaml",
        conf=0.25,
        stream=True,
        verbose=False,
    )
    counts = (len(result.boxes) for result in results)
    list(itertools.islice(counts, WARM_UP_BATCHES * options.batch))

    objects: list[int] = []
    start = time.perf_counter()
    for batch in itertools.batched(counts, options.batch):
        objects += batch
        if time.perf_counter() - start > options.seconds:
            break
    return {
        "fps": len(objects) / (time.perf_counter() - start),
        "frames": len(objects),
        "objects_per_frame": sum(objects) / len(objects),
        "version": ultralytics.__version__,
    }


def export(kind: str, options: argparse.Namespace) -> Json:
    """Ultralytics' own export, beside the checkpoint."""
    size = (options.height or options.size, options.size)
    model = ultralytics.YOLO(options.checkpoint)
    return {"path": str(model.export(format=kind, imgsz=size, batch=options.batch))}


def as_cuda_graph(step: Callable[[], torch.Tensor]) -> Callable[[], torch.Tensor]:
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(WARM_UP_BATCHES):
            step()
    torch.cuda.synchronize()

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        output = step()

    def replay() -> torch.Tensor:
        graph.replay()
        torch.cuda.synchronize()
        return output

    return replay


def load_network(checkpoint: Path) -> torch.nn.Module:
    if checkpoint.suffix == ".module":
        return torch.load(checkpoint, weights_only=False)
    network = ultralytics.YOLO(checkpoint).model.fuse(verbose=False)
    network.model[-1].export = True  # Only the output that the ONNX file has.
    return network


@cache
def await_turn() -> None:
    """Peers compile side by side, but each must have the GPU to itself to choose its kernels."""
    print(READY, flush=True)
    sys.stdin.readline()


def compile_and_wait(graph: torch.fx.GraphModule, inputs: list[torch.Tensor]) -> object:
    compiled = torch._dynamo.lookup_backend("inductor")(graph, inputs)
    await_turn()
    return compiled


def network_alone(options: argparse.Namespace, compiles: bool) -> Json:
    """Channels last; on a GPU, FP16 in a CUDA graph."""
    on_gpu = options.device != "cpu"
    torch.backends.cudnn.benchmark = True
    # An earlier run may have shared the GPU, so choose among the kernels afresh.
    torch._inductor.config.autotune_local_cache = False

    placement = {
        "device": options.device,
        "dtype": torch.float16 if on_gpu else torch.float32,
        "memory_format": torch.channels_last,
    }
    network = load_network(options.checkpoint).eval().to(**placement)
    shape = (options.batch, 3, options.size, options.size)
    pixels = np.resize(np.fromfile(options.input, np.float32), shape)
    frames = torch.from_numpy(pixels).to(**placement)

    torch.set_grad_enabled(False)
    # The head makes its anchors on the first call. cuDNN would keep what it chose in that.
    with torch.backends.cudnn.flags(enabled=False):
        network(frames)
    if compiles:
        optimised = torch.compile(network, backend=compile_and_wait)
    else:
        optimised = network
        await_turn()

    def forward() -> torch.Tensor:
        return optimised(frames)

    step = as_cuda_graph(forward) if on_gpu else forward
    if not all(output.isfinite().all() for output in torch.utils._pytree.tree_leaves(step())):
        raise RuntimeError("the network's output is not finite")

    batches = 0
    start = time.perf_counter()
    while (seconds := time.perf_counter() - start) < options.seconds:
        step()
        batches += 1
    return {"fps": batches * len(frames) / seconds, "version": torch.__version__}


def main() -> None:
    peers: dict[str, Callable[[argparse.Namespace], Json]] = {
        "track": track,
        "compiled": partial(network_alone, compiles=True),
        "graphed": partial(network_alone, compiles=False),
        "export-onnx": partial(export, "onnx"),
        "export-openvino": partial(export, "openvino"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=peers)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("input", type=Path, help="track: a video; else raw float32 NCHW")
    parser.add_argument("--device", required=True)
    parser.add_argument("--size", type=int, required=True)
    parser.add_argument("--height", type=int, help="of an export that is not square")
    parser.add_argument("--batch", type=int, required=True)
    parser.add_argument("--seconds", type=float, required=True)
    options = parser.parse_args()
    print(json.dumps(peers[options.peer](options)))


if __name__ == "__main__":
    main()
