import numpy as np

import zerohop
from zerohop import Graph, nodes


def arrays_of(sample):
    return {name: np.asarray(tensor) for name, tensor in sample.tensors.items()}


def results_of(device, steps, *pushes):
    """Each push is a picture, or arrays by name, which may differ in their first extents."""
    source = nodes.Input()
    if isinstance(pushes[0], dict):
        specs = [
            zerohop.TensorSpec(name, one.dtype.name, (-1, *one.shape[1:]))
            for name, one in pushes[0].items()
        ]
        source = nodes.Input(tensors=specs)
    graph = Graph(source, *steps, nodes.Output())
    with graph.build(device=device, queue_depth=len(pushes)) as run:
        for push in pushes:
            run.push(push)
        run.close_input()
        return [arrays_of(sample) for sample in run]
