"""What ./dev package made, installed as docs/installing.md says, and used where neither the
checkout nor a network can be reached."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import program
import scenes
import snippets
import toy_models
from program import ROOT

INSTALLING = [one.text for one in snippets.written_in("sh") if one.page == "docs/installing.md"]
JOB = (
    "run street.mp4 --model yolo11n.onnx --iou 0.05 --track --device cpu -o out.mp4 -o frames/ -o -"
)
READELF = ROOT / ".deps/build/bin/x86_64-conda-linux-gnu-readelf"
PATTERN = "gst:videotestsrc num-buffers=5"

needs_gstreamer = pytest.mark.skipif(
    not list(Path("/usr").glob("lib*/*/gstreamer-1.0/libgstvideotestsrc.so")),
    reason="this machine has no GStreamer of its own",
)


class Room:
    """A folder, and a shell that sees nothing of the checkout."""

    def __init__(self, folder, clip):
        self.folder = folder
        shutil.copy(clip, folder / "street.mp4")
        toy_models.square_finder(folder / "yolo11n.onnx", "{0: 'red', 1: 'أخضر'}")
        shutil.copytree(ROOT / "dist", folder / "dist", copy_function=shutil.copyfile)
        self.path = [one for one in os.get_exec_path() if not Path(one).is_relative_to(ROOT)]

    def run(self, script, *, online=False):
        hidden = [shutil.which("bwrap"), "--dev-bind", "/", "/", "--tmpfs", ROOT]
        environment = dict(os.environ) if online else {"HOME": str(self.folder)}
        result = subprocess.run(
            [*hidden, *([] if online else ["--unshare-net"]), "bash", "-euc", script],
            cwd=self.folder,
            env=environment
            | {"PATH": os.pathsep.join(self.path), "PYTHONPATH": "", "LANG": "C.UTF-8"},
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    def assert_does_the_main_job(self, command, *options):
        job = " ".join([JOB, *options])
        result = self.run(f"{command} {job}")
        assert "error" not in result.stderr.lower()
        assert scenes.count_frames(self.folder / "out.mp4") == scenes.FRAMES
        assert len(list((self.folder / "frames").iterdir())) == scenes.FRAMES
        assert result.stdout == program.call(*job.split(), cwd=self.folder).stdout != ""

    def assert_is_complete(self, command):
        doctor = json.loads(self.run(f"{command} doctor --json").stdout)
        expected = json.loads(program.call("doctor", "--json").stdout)
        for part in ("decoders", "encoders", "backends"):
            has = {name: one["available"] for name, one in doctor[part].items()}
            assert has == {name: one["available"] for name, one in expected[part].items()}


@pytest.fixture(scope="module")
def archive(tmp_path_factory, clip):
    room = Room(tmp_path_factory.mktemp("archive"), clip)
    room.run(next(text for text in INSTALLING if text.startswith("tar ")))
    room.run("mv zerohop-* 'moved here'")
    yield room
    shutil.rmtree(room.folder)


# The oldest has a module of its own. The other shares that of the stable ABI.
@pytest.fixture(scope="module", params=["3.11", "3.13"])
def wheel(request, tmp_path_factory, clip):
    room = Room(tmp_path_factory.mktemp("wheel"), clip)
    python = f"python{request.param}"
    found = shutil.which(python, path=os.pathsep.join(room.path))
    # The machine's own is the harder case, since it loads the machine's libstdc++.
    if (
        found
        and subprocess.run([found, "-c", "import ensurepip"], capture_output=True).returncode == 0
    ):
        room.run(f"{python} -m venv own")
    else:
        packages = f"--override-channels --channel conda-forge python={request.param} pip"
        room.run(
            f"{os.environ['ZEROHOP_INSTALLER']} create --yes --quiet --prefix ./own {packages}",
            online=True,
        )
    room.path.insert(0, str(room.folder / "own/bin"))
    # NVIDIA's wheels are a gigabyte, so they are installed once.
    text = INSTALLING[0] if request.param == "3.11" else INSTALLING[0].replace("[cuda]", "")
    room.run(text, online=True)
    yield room
    shutil.rmtree(room.folder)


def test_the_checksums_are_right():
    lines = (ROOT / "dist/SHA256SUMS").read_text().splitlines()
    files = sorted((ROOT / "dist").glob("zerohop-*"))
    assert len(files) == 2
    assert lines == [
        f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}" for file in files
    ]


def test_the_checkout_is_out_of_reach(archive):
    assert archive.run(f"ls -A {ROOT}").stdout == ""


@pytest.mark.parametrize("backend", ["onnxruntime", "openvino"])
def test_the_archive_does_the_main_job(archive, backend):
    archive.assert_does_the_main_job("'moved here'/bin/zerohop", "--backend", backend)


def test_the_archive_has_all_that_is_loaded_when_needed(archive):
    archive.assert_is_complete("'moved here'/bin/zerohop")
    plug_ins = "! -name '*_cuda.so' ! -name '*_gstreamer.so'"
    said = archive.run(f"find 'moved here'/lib -name '*.so*' {plug_ins} -exec ldd -r {{}} +")
    assert "not found" not in said.stdout
    assert "undefined symbol" not in said.stdout + said.stderr

    # There is no network but this room's own loopback, where nothing listens.
    outputs = "--serve-rtsp -o mqtt://127.0.0.1/a -o kafka://127.0.0.1/a --max-frames 9"
    said = archive.run(f"'moved here'/bin/zerohop {JOB} {outputs} || true").stderr
    assert "Serving each stream" in said
    assert "[io.undelivered]" in said
    assert "resource.library" not in said
    fetch = "HF_ENDPOINT=https://127.0.0.1 'moved here'/bin/zerohop inspect hf://a/b || true"
    assert "[io.network]" in archive.run(fetch).stderr


@needs_gstreamer
def test_the_archive_uses_the_machines_gstreamer(archive):
    assert not list((archive.folder / "moved here").rglob("libgst*"))
    job = f"run '{PATTERN}' --backend passthrough -o - -o gst:fakesink"
    said = archive.run(f"'moved here'/bin/zerohop {job}")
    assert len(program.read_lines(said.stdout)) == 5
    assert "GLib" not in said.stderr


@needs_gstreamer
def test_the_wheel_uses_it_too(wheel):
    code = f"import zerohop; print(len(list(zerohop.run('{PATTERN}', 'yolo11n.onnx'))))"
    said = wheel.run(f'python -c "{code}"')
    assert (said.stdout, said.stderr) == ("5\n", "")


def test_no_library_looks_for_anything_in_the_checkout(archive):
    for file in (archive.folder / "moved here/lib").rglob("*.so*"):
        # Our own keep the text of the search path that they were built with, which nothing reads.
        is_own = file.name.startswith(("libzerohop", "libRuntimeLibrary"))
        used = subprocess.check_output([READELF, "-d", file]) if is_own else file.read_bytes()
        assert bytes(ROOT) not in used, file
    notices = (archive.folder / "moved here/share/doc/zerohop/third-party").glob("*/*")
    assert {"ffmpeg", "libopenvino", "mediamtx", "onnxruntime-cpp"} <= {
        one.parent.name for one in notices
    }


def test_the_machines_own_compiler_links_a_program_against_the_archive(archive):
    if not all(shutil.which(tool, path=os.pathsep.join(archive.path)) for tool in ("g++", "cmake")):
        pytest.skip("this machine has no compiler of its own")
    shutil.copytree(ROOT / "examples", archive.folder / "examples")
    archive.run('cmake -S examples -B own -DCMAKE_PREFIX_PATH="$PWD/moved here"')
    archive.run("cmake --build own --target count_tracks")
    assert "red: " in archive.run("own/count_tracks street.mp4 yolo11n.onnx").stdout
    assert (
        "[io.not_found]" in archive.run("own/count_tracks absent.mp4 yolo11n.onnx || true").stderr
    )


def test_the_wheels_command_does_the_main_job(wheel):
    wheel.assert_does_the_main_job("zerohop")
    wheel.assert_is_complete("zerohop")


@pytest.mark.parametrize(
    "before",
    [
        "",
        "import numpy",
        # As PyTorch does.
        "import ctypes; ctypes.CDLL('libstdc++.so.6', ctypes.RTLD_GLOBAL)",
    ],
)
def test_the_wheel_runs_the_readmes_python(wheel, before):
    (readme,) = (one.text for one in snippets.written_in("python") if one.page == "README.md")
    more = """
frames = zerohop.run("street.mp4", "yolo11n.onnx", backend="openvino", output="a.mp4")
assert len(list(frames)) == 30
try:
    zerohop.Model("street.mp4")
except zerohop.Error as error:
    print(error.code)
"""
    (wheel.folder / "job.py").write_text(f"{before}\n{readme}{more}")
    result = wheel.run("python job.py")
    assert (result.stdout.count("'red'") >= 25, result.stdout.split()[-1], result.stderr) == (
        True,
        "model.invalid",
        "",
    )


def test_the_wheels_types_catch_a_mistake(wheel):
    code = (
        "import zerohop\nfor frame in zerohop.run('a', 'b'):\n    frame.boxes.shape, frame.label\n"
    )
    (wheel.folder / "typed.py").write_text(code + "zerohop.nodes.Resize((1, 2), fit='fill')\n")
    command = [sys.executable, "-m", "mypy", "--python-executable", "own/bin/python", "typed.py"]
    said = subprocess.run(command, cwd=wheel.folder, capture_output=True, text=True).stdout
    assert '"Sample" has no attribute "label"' in said
    assert "Literal['stretch'" in said
    assert "Found 2 errors" in said


@pytest.mark.parametrize("wheel", ["3.11"], indirect=True)
def test_the_cuda_part_finds_nvidias_wheels(wheel):
    said = wheel.run("ldd own/lib/*/site-packages/zerohop/lib/libzerohop_cuda.so").stdout
    assert [line.split()[0] for line in said.splitlines() if "/nvidia/" in line] == [
        "libcudnn.so.9",
        "libnvjpeg.so.13",
    ]
    found = json.loads(wheel.run("zerohop doctor --json").stdout)["libraries"]
    assert all(found[name]["available"] for name in ("cudnn", "nvjpeg", "nvrtc"))
