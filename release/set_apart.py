"""Lets a build share a Python process with another conda environment's ONNX and Protocol Buffers.

conda-forge gives every build of the first one name, and a process loads one library of a name.
Two versions of the second share their unique symbols. Either way the process would crash. This
edits the libraries in the build's own environment, as a release does all of its libraries.
"""

import shutil
import sys
from pathlib import Path

import elf

ONNX_NAME = "libonnx_proto.so.zerohop"


def set_apart(library: Path, name: str | None = None) -> None:
    # Through a copy, since the file is linked to the installer's cache.
    copy = Path(shutil.copy(library, f"{library}.new"))
    elf.make_symbols_ordinary(copy)
    if name:
        elf.output_of("patchelf", "--set-soname", name, copy)
        library.with_name(name).unlink(missing_ok=True)
        library.with_name(name).symlink_to(library.name)
    if copy.read_bytes() == library.read_bytes():
        copy.unlink()
    else:
        copy.replace(library)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) / "lib"
    set_apart(folder / "libonnx_proto.so", ONNX_NAME)
    for protobuf in folder.glob("libprotobuf*.so"):
        set_apart(protobuf.resolve())
