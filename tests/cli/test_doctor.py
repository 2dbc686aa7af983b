"""What the doctor says is held against what runs then do."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import program

SECTIONS = ["libraries", "decoders", "encoders", "backends"]
STAND_IN_DRIVER = Path(program.PATH).parents[1] / "tests/libstand_in_driver.so"


def doctor(*options, **environment):
    result = program.call("doctor", *options, env=os.environ | environment)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout) if options else result.stdout


@pytest.fixture(scope="module")
def report():
    return doctor("--json")


def test_each_thing_has_a_detail_and_a_remedy_if_it_is_missing(report):
    assert list(report) == ["gpus", *SECTIONS]
    text = doctor()
    for section in SECTIONS:
        for name, thing in report[section].items():
            assert thing["detail"]
            assert bool(thing["remedy"]) != thing["available"]
            missing = "" if thing["available"] else "missing: "
            assert re.search(rf"^  {name} +{missing}{re.escape(thing['detail'])}", text, re.M)
            assert thing["available"] or thing["remedy"] in text


def test_what_the_cpu_needs_is_found(report):
    libraries = report["libraries"]
    assert program.call("--version").stdout == f"zerohop {libraries['zerohop']['detail']}\n"
    for name in ["ffmpeg", "onnxruntime"]:
        assert re.match(r"n?\d+\.\d+", libraries[name]["detail"])
    for name in ["h264-software", "jpeg-software"]:
        assert report["decoders"][name]["available"]
        assert report["encoders"][name]["available"]
    assert report["backends"]["onnxruntime-cpu"]["available"]


def test_no_library_is_taken_from_the_working_folder(tmp_path):
    for name in ["libm.so.6", "libdl.so.2", "libcuda.so.1"]:
        (tmp_path / name).write_bytes(b"no library" * 100)
    # Importing OpenCV leaves an empty entry in it, which means the working folder.
    environment = os.environ | {"LD_LIBRARY_PATH": ""}
    there = program.call("doctor", cwd=tmp_path, env=environment)
    assert there.stdout == doctor(LD_LIBRARY_PATH="")


def test_a_preloaded_onnx_runtime_takes_the_place_of_our_own(tmp_path):
    def loaded(**environment):
        log = program.call("doctor", env=os.environ | environment | {"LD_DEBUG": "libs"}).stderr
        return set(re.findall(r"calling init: (\S*libonnxruntime\.so\S*)", log))

    (own,) = loaded()
    if not (Path(program.PATH).parents[1] / "CMakeCache.txt").exists():
        pytest.skip("a bundle's program is a script, into which the library would be loaded too")
    other = shutil.copy(own, tmp_path)
    assert loaded(LD_PRELOAD=other) == {other}


def test_with_no_card_in_sight_nothing_claims_a_gpu():
    hidden = doctor("--json", CUDA_VISIBLE_DEVICES="")
    assert hidden["gpus"] == []
    things = [item for section in SECTIONS[1:] for item in hidden[section].items()]
    for name, thing in [*things, ("", hidden["libraries"]["zerohop-cuda"])]:
        assert name.endswith(("-software", "-cpu")) or not thing["available"], name


@pytest.mark.skipif(not STAND_IN_DRIVER.exists(), reason="built only with CUDA")
def test_an_old_drivers_cards_are_listed_and_a_newer_one_is_asked_for(tmp_path):
    for name in ["libcuda.so.1", "libnvidia-ml.so.1"]:
        (tmp_path / name).symlink_to(STAND_IN_DRIVER)
    search = os.pathsep.join([str(tmp_path), os.environ.get("LD_LIBRARY_PATH", str(tmp_path))])
    found = doctor("--json", LD_LIBRARY_PATH=search)
    assert found["gpus"] == [
        {"device": "cuda:0", "name": "Card 10", "capability": "8.6", "memory_bytes": 10 << 30},
        {"device": "cuda:1", "name": "Card 11", "capability": "8.6", "memory_bytes": 11 << 30},
    ]
    assert found["libraries"]["driver"]["detail"] == "550.1"
    assert "12.4" in found["libraries"]["cuda"]["detail"]
    assert "580" in found["backends"]["native"]["remedy"]
    assert "Card 11, capability 8.6, 11.0 GiB" in doctor(LD_LIBRARY_PATH=search)


@pytest.fixture
def gpu(cache, gpu_refusal):
    if gpu_refusal:
        assert "ZEROHOP_REQUIRE_GPU" not in os.environ, gpu_refusal
        pytest.skip("no GPU")
    return program.Program("cuda", cache)


@pytest.mark.usefixtures("gpu")
def test_the_gpu_is_as_nvidia_smi_describes_it(report):
    query = ["nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    cards = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    first, libraries = report["gpus"][0], report["libraries"]
    assert f"{first['name']}, {first['capability']}, {libraries['driver']['detail']}" in cards
    assert first["memory_bytes"] > 1 << 30
    for name in ["cuda", "cudnn", "nvjpeg", "nvrtc", "zerohop-cuda"]:
        assert libraries[name]["available"], libraries[name]
    assert report["decoders"]["jpeg-nvjpeg"]["available"]
    assert report["encoders"]["jpeg-cuda"]["available"]


@pytest.mark.parametrize(
    ("section", "name", "options"),
    [
        ("decoders", "h264-nvdec", ["--decode", "hardware", "--backend", "passthrough"]),
        ("backends", "native", ["--backend", "native"]),
        ("backends", "onnxruntime-cuda", ["--backend", "onnxruntime"]),
        ("backends", "tensorrt", ["--backend", "tensorrt"]),
    ],
)
def test_a_gpu_run_works_where_it_says_so(gpu, report, clip, square_finder, section, name, options):
    result = gpu.attempt(clip, *square_finder, *options)
    assert (result.returncode == 0) == report[section][name]["available"], result.stderr


def test_nvenc_is_used_where_it_says_so(gpu, report, clip, tmp_path):
    gpu.copy(clip, "-o", tmp_path / "out.mp4", "--report", tmp_path / "report.json")
    choices = json.loads((tmp_path / "report.json").read_text())["choices"]
    used = any("nvenc" in choice["choice"] for choice in choices)
    assert used == report["encoders"]["h264-nvenc"]["available"]
