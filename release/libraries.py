"""Puts the libraries that zerohop uses beside it, so that they serve it alone."""

import hashlib
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

import elf

# Every Linux has the first, and NVIDIA's come from its driver and its own wheels.
NOT_OURS = re.compile(
    r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util))\.so|lib(cudnn|nv|cuda)"
)

# GStreamer is the machine's own, since that has the drivers of its cameras.
BRIDGE = "libzerohop_gstreamer.so"
# Two GLibs in one scope crash. So ours answers to its usual name too, and serves that GStreamer.
GLIB = ("libglib-", "libgobject-", "libgio-", "libgmodule-")

# zerohop and OpenVINO load these by name, when they are first needed.
LOADED_BY_NAME = (
    "libavdevice.so.[0-9][0-9]",
    "libcurl.so.4",
    "libmosquitto.so.1",
    "libonnxruntime.so.1",
    "libopenvino_c.so.[0-9][0-9][0-9][0-9]",
    "libopenvino_ir_frontend.so.[0-9][0-9][0-9][0-9]",
    "libopenvino_onnx_frontend.so.[0-9][0-9][0-9][0-9]",
    "librdkafka.so.1",
    "openvino-*/libopenvino_intel_cpu_plugin.so",
)

# conda writes its environment's path into libraries, for their settings and certificates. These are
# the places of the same things on the user's machine. The first that fits is taken.
SYSTEM_PLACES = {
    b"/ssl/cacert.pem": b"/etc/ssl/certs/ca-certificates.crt",
    b"/ssl": b"/etc/ssl",
    b"/etc": b"/etc",
    b"/var": b"/var",
    b"": b"/usr",
}


def optional_libraries(environment: Path) -> dict[str, Path]:
    """By their names within lib/."""
    folder = environment / "lib"
    found = {}
    for pattern in LOADED_BY_NAME:
        (path,) = folder.glob(pattern)
        found[str(path.relative_to(folder))] = path
    return found


def private_names(files: Iterable[Path]) -> dict[str, tuple[Path, str]]:
    """For each library that the files need: where it is, and a name that no other has.

    A process loads one library of a name. Without this zerohop would get the older libstdc++ that
    NumPy has loaded, or give its FFmpeg to OpenCV.
    """
    needed = {name: path for file in files for name, path in elf.resolved_needs_of(file).items()}
    names = {}
    for name, path in sorted(needed.items()):
        if not NOT_OURS.match(name) and not name.startswith("libzerohop"):
            mark = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
            names[name] = path, name.replace(".so", f"-{mark}.so", 1)
    return names


def copy_library(source: Path, target: Path, environment: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(0o755)
    target.write_bytes(with_system_places(target.read_bytes(), bytes(environment)))


def with_system_places(contents: bytes, environment: bytes) -> bytes:
    def moved(path: re.Match[bytes]) -> bytes:
        old = next(old for old in SYSTEM_PLACES if path[1].startswith(old))
        return SYSTEM_PLACES[old] + path[1].removeprefix(old)

    def rewritten(text: re.Match[bytes]) -> bytes:
        new = re.sub(re.escape(environment) + rb"([^\0:\s<]*)", moved, text[0].rstrip(b"\0"))
        # conda leaves room after each for a path of 255 bytes.
        if len(new) >= len(text[0]):
            raise ValueError(f"there is no room for {new!r}")
        return new.ljust(len(text[0]), b"\0")

    return re.sub(re.escape(environment) + rb"[^\0]*\0+", rewritten, contents)
