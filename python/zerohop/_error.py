"""The one exception type."""

from typing import Any


class Error(Exception):
    """A failure with a stable code. It reads `error[code]: cause; remedy`.

    Attributes:
        code: Such as 'io.not_found'. docs/errors.md lists them.
        cause: What went wrong.
        remedy: What to do about it.
        node: The node that it concerns. This and the rest are empty where they do not apply.
        seen: One side of the check that failed.
        expected: The other side.
        pipeline: The graph and options that it arose in, as the text of a pipeline file.
    """

    __module__ = "zerohop"

    def __init__(
        self,
        code: str,
        cause: str,
        remedy: str,
        node: str = "",
        seen: str = "",
        expected: str = "",
        pipeline: str = "",
    ) -> None:
        super().__init__(f"error[{code}]: {cause}; {remedy}")
        self.code = code
        self.cause = cause
        self.remedy = remedy
        self.node = node
        self.seen = seen
        self.expected = expected
        self.pipeline = pipeline

    def __reduce__(self) -> tuple[Any, ...]:
        return Error, (self.code, self.cause, self.remedy), self.__dict__


def missing_package(name: str, purpose: str) -> Error:
    return Error("resource.library", f"{purpose} needs the package {name}", f"pip install {name}")
