"""Nodes that are written in Python."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

from ._core import BuiltinNode, Contract, Graph, Model, NodeContext, Sample
from ._error import Error


class Array(Protocol):
    """An array of NumPy, PyTorch, CuPy or any other library that speaks DLPack."""

    def __dlpack_device__(self) -> tuple[Any, int]: ...


class Node:
    """One step of a run, as a class. For a function, see `zerohop.node`.

    Set `contract`, and override `process`. A run calls the object itself, from a thread of its own
    and one method at a time. On several devices, a node with `place='device'` is called from one
    thread for each.
    """

    contract: Contract = Contract()

    def open(self, context: NodeContext) -> None:
        """Called once, while the run is built."""

    def stream_started(self, first: Sample, context: NodeContext) -> None:
        """Called before the batch that holds a stream's first sample."""

    def stream_changed(self, first: Sample, context: NodeContext) -> None:
        """Called before the batch that holds a sample of another size than the one before it."""

    def process(self, batch: list[Sample], context: NodeContext) -> None:
        """Takes samples of any streams, each stream's in order, and emits those that go on.

        A source gets empty batches, and should return soon even when it has nothing to emit.
        """
        for sample in batch:
            context.emit(sample)

    def stream_ended(self, stream: int, context: NodeContext) -> None:
        """Called after the last batch of a stream that has started, unless the run is cut short."""

    def close(self, context: NodeContext) -> None:
        """Called last, also when the run is cut short, unless this node has raised."""


#: What a graph is made of.
Part: TypeAlias = Graph | BuiltinNode | Model | Node | Callable[[Sample], object]


class _EachSample(Node):
    def __init__(self, function: Callable[[Sample], object], contract: Contract) -> None:
        self.function = function
        self.contract = contract

    def process(self, batch: list[Sample], context: NodeContext) -> None:
        for sample in batch:
            # By its truth, since a comparison of NumPy's gives a False of its own.
            if (kept := self.function(sample)) is None or kept:
                context.emit(sample)


class _EachBatch(Node):
    def __init__(self, function: Callable[[list[Sample]], object], contract: Contract) -> None:
        self.function = function
        self.contract = contract

    def process(self, batch: list[Sample], context: NodeContext) -> None:
        self.function(batch)
        super().process(batch, context)


def node(*, batched: bool = False, **contract: Any) -> Callable[[Callable[[Any], object]], Node]:
    """A decorator that makes a node of a function.

    The function gets each Sample, and may change it. The sample goes on unless the function
    returns False.

    Args:
        batched: The function gets a list of samples instead, as full a one as can be had.
        **contract: What it needs and gives, as `Contract` takes it. On the host it gets the
            objects without asking.
    """

    def make(function: Callable[[Any], object]) -> Node:
        name = getattr(function, "__name__", type(function).__name__).strip("<>")
        usual = Contract(
            name=name,
            needs_objects=False if contract.get("place") == "device" else "if_present",
            prefers_full_batches=batched,
        )
        kind = _EachBatch if batched else _EachSample
        return kind(function, usual.replace(**contract))

    return make


def as_node(part: object) -> Node:
    if isinstance(part, Node):
        return part
    if isinstance(part, type):
        raise Error("misconfig.graph", f"{part.__name__} is a class", f"add {part.__name__}()")
    if not callable(part):
        raise Error(
            "misconfig.graph",
            f"a {type(part).__name__} cannot be part of a graph",
            "give one of zerohop.nodes, a Model, a Node, a function or a Graph",
        )
    return node()(part)
