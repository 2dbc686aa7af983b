"""Pipeline files, plans, traces and error reports, through the command."""

import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import program
import scenes

STORED = Path(__file__).with_name("pipeline_v1.json")


@pytest.fixture
def folder(tmp_path, clip, square_finder, monkeypatch):
    shutil.copy(clip, tmp_path / "in.mp4")
    shutil.copy(square_finder[1], tmp_path / "squares.onnx")
    shutil.copy(STORED, tmp_path / "stored.json")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def succeed(*arguments):
    result = program.call(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def load(name):
    return json.loads(Path(name).read_text())


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


JOB = ["in.mp4", "--model", "squares.onnx", "--iou", "0.05", "--track"]


def test_a_saved_pipeline_repeats_its_command_line(zerohop, folder):
    options = ["--conf", "0.3", "--classes", "red", "--max-fps", "10", "--max-frames", "15"]
    outputs = ["-o", "out.jsonl", "-o", "out.csv", "-o", "frames/"]
    zerohop.run(*JOB, *options, *outputs, "--batch", "3", "--save-pipeline", "p.json")
    written = [*folder.glob("out.*"), *folder.glob("frames/*")]
    first = {path: path.read_bytes() for path in written}
    assert b"red" in first[folder / "out.csv"]
    for path in written:
        path.unlink()

    succeed("run", "p.json", "--save-pipeline", "again.json")
    assert {path: path.read_bytes() for path in written} == first
    assert load("again.json") == load("p.json")


def test_the_track_command_saves_its_pipeline_too(folder):
    Path("det.txt").write_text("".join(f"{n},-1,{n},5,20,40,0.9\n" for n in range(1, 9)))
    arguments = ["det.txt", "--size", "99x99", "--fps", "10", "-o", "-"]
    tracks = succeed("track", *arguments, "--save-pipeline", "p.json")
    assert tracks.count("\n") >= 7
    assert succeed("run", "p.json") == tracks


def test_a_file_of_the_first_format_runs_and_keeps_every_option(folder):
    succeed("run", "stored.json", "--save-pipeline", "again.json", "--report", "report.json")
    assert holds(load("again.json"), load(STORED))

    # The detector sees a few frames a second, and each frame gets its latest result.
    frames = program.read_lines(Path("out.jsonl").read_text())
    assert [frame["frame"] for frame in frames] == list(range(12))
    assert frames[0]["objects"]
    assert frames[1]["objects"] == frames[0]["objects"]
    assert frames[-1]["objects"] != frames[0]["objects"]
    assert len(list(folder.glob("frames/*.jpg"))) == 12

    edges = {(edge["from"], edge["to"]): edge for edge in load("report.json")["edges"]}
    assert edges["video", "join"]["delivered"] == 12
    assert edges["track", "join"]["delivered"] == 6


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--track"], "--track cannot change a pipeline file"),
        (["-o", "x.jsonl"], "--output cannot change"),
        (["in.mp4"], "beside other inputs"),
        (["--save-pipeline", "stored.json"], "io.would_overwrite"),
        (["--report", "stored.json"], "io.would_overwrite"),
        (["--trace", "in.mp4"], "io.would_overwrite"),
        (["--batch", "0", "--report", "in.mp4"], "misconfig.option"),
    ],
)
def test_a_command_line_that_does_not_suit_a_pipeline_harms_nothing(folder, arguments, words):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert words in program.call("run", "stored.json", *arguments).stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_plan_saves_no_pipeline_over_an_input(folder):
    result = program.call("plan", *JOB, "--save-pipeline", "in.mp4")
    assert "io.would_overwrite" in result.stderr


def test_a_job_that_fails_to_start_leaves_earlier_results(folder):
    Path("out.jsonl").write_text("earlier")
    nodes = [
        {"type": "video_input", "options": {"sources": ["in.mp4"]}},
        {"type": "write_results", "options": {"path": "out.jsonl"}},
        {"type": "predict", "options": {"model": "squares.onnx", "backend": "native"}},
    ]
    Path("p.json").write_text(json.dumps({"version": 1, "nodes": nodes}))
    assert "misconfig.backend" in program.call("run", "p.json", "--device", "cpu").stderr
    assert Path("out.jsonl").read_text() == "earlier"


def test_the_commands_count_does_not_stand_beside_a_tracker(folder):
    succeed("plan", *JOB, "--save-pipeline", "p.json")
    pipeline = load("p.json")
    pipeline["nodes"] += [
        {"type": "write_images", "inputs": ["predict"], "options": {"folder": "f"}}
    ]
    Path("p.json").write_text(json.dumps(pipeline))
    edges = plan_of("p.json", "--device", "cpu")["edges"]
    assert [edge["from"] for edge in edges if edge["to"] == "count"] == ["track"]


def test_a_misspelt_key_names_the_right_one(folder):
    Path("p.json").write_text(STORED.read_text().replace("max_tracks", "maxTracks"))
    stderr = program.call("run", "p.json").stderr
    assert "'nodes[3].options.maxTracks'; the nearest is 'max_tracks'" in stderr


@pytest.mark.parametrize(
    "change", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")]
)
def test_a_pipeline_from_a_windows_editor_opens(folder, change):
    Path("p.json").write_bytes(change(STORED.read_text()).encode())
    assert succeed("plan", "p.json") == succeed("plan", "stored.json")


def test_a_pipeline_that_waits_for_pushes_is_refused(folder):
    Path("p.json").write_text('{"version": 1, "nodes": [{"type": "input"}, {"type": "output"}]}')
    assert "a program pushes" in program.call("run", "p.json").stderr


def test_a_job_that_cannot_start_leaves_a_report_that_reproduces_it(cpu, folder):
    failed = cpu.attempt(*JOB, "--max-frames", "0", "--report", "report.json")
    [error] = load("report.json")["errors"]
    assert holds(error, {"code": "misconfig.option", "node": "video_input", "seen": "0"})

    Path("p.json").write_text(json.dumps(load("report.json")["pipeline"]))
    again = program.call("run", "p.json")
    assert (again.returncode, again.stderr) == (failed.returncode, failed.stderr)


def plan_of(*arguments):
    return json.loads(succeed("plan", *arguments, "--json"))


def test_a_gpu_plan_needs_no_gpu_and_shows_that_no_image_leaves_it(folder):
    plan = plan_of(*JOB, "--device", "cuda", "-o", "out.jsonl", "-o", "frames/")
    assert not Path("out.jsonl").exists()
    steps = {step["node"]: step for step in plan["steps"]}
    assert any("convolve" in layer for layer in steps["predict"]["layers"])
    assert steps["predict"]["fused"]
    assert steps["predict"]["bytes"] > 0

    [copy] = [step["node"] for step in plan["steps"] if step["type"] in ("upload", "download")]
    [copied] = [edge["data"] for edge in plan["edges"] if edge["from"] == copy]
    assert copied == [{"kind": "objects", "place": "host", "most": 1024}]


def test_plans_follow_their_schema(folder):
    jsonschema = pytest.importorskip("jsonschema")
    schema = load(program.ROOT / "docs/plan.schema.json")
    tensor = {"name": "x", "type": "int8", "shape": [1, -1]}
    nodes = [{"type": "input", "options": {"tensors": [tensor]}}, {"type": "output"}]
    Path("p.json").write_text(json.dumps({"version": 1, "nodes": nodes}))
    for job in [[*JOB, "--device", "cuda"], ["stored.json"], ["p.json"]]:
        jsonschema.validate(plan_of(*job), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(plan_of("p.json") | {"steps": [{"node": "a"}]}, schema)


def test_a_digest_follows_the_plan_and_not_the_files_names(folder):
    shutil.copy("squares.onnx", "other.onnx")
    options = ["--device", "cuda"]
    digest = plan_of(*JOB, *options)["digest"]
    assert (
        plan_of(*[word.replace("squares", "other") for word in JOB], *options)["digest"] == digest
    )
    assert plan_of(*JOB, *options, "--batch", "2")["digest"] != digest
    assert digest in succeed("plan", *JOB, *options)


def test_a_plan_can_be_drawn(folder):
    assert "n0 -> n4;" in succeed("plan", "stored.json", "--dot")
    assert "n0 --> n4" in succeed("plan", "stored.json", "--mermaid")


def test_a_trace_has_a_span_for_each_batch_of_the_report(zerohop, folder):
    zerohop.run(*JOB, "-o", "out.jsonl", "--trace", "trace.json", "--report", "report.json")
    events = load("trace.json")
    tracks = [event["tid"] for event in events if event["name"] == "thread_name"]
    for track, stage in zip(tracks, load("report.json")["stages"], strict=True):
        spans = [event for event in events if event["ph"] == "X" and event["tid"] == track]
        assert {span["name"] for span in spans} == {stage["name"]}
        assert len(spans) == stage["batches"]
        assert sum(span["args"]["frames"] for span in spans) == scenes.FRAMES
        assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in itertools.pairwise(spans))


def test_on_a_gpu_each_call_of_a_node_is_an_nvtx_range(zerohop, folder):
    recorder = Path(program.PATH).parents[1] / "lib/libnvtx_recorder.so"
    environment = os.environ | {"NVTX_INJECTION64_PATH": str(recorder)}
    lines = zerohop.run(*JOB, "--report", "report.json", env=environment).stderr.splitlines()
    [track] = [stage for stage in load("report.json")["stages"] if stage["name"] == "track"]
    assert lines.count("nvtx push track") == (track["batches"] if zerohop.device == "cuda" else 0)


def example(name, *arguments):
    command = [Path(program.PATH).with_name(name), *arguments]
    environment = os.environ | {"XDG_CACHE_HOME": str(Path.cwd())}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)


def test_the_two_branches_example(folder):
    lines = example("two_branches", "in.mp4", "squares.onnx").stdout.splitlines()
    assert [line.split(":")[0] for line in lines] == [f"frame {n}" for n in range(scenes.FRAMES)]
    assert not any(line.endswith(" 0 objects") for line in lines)


def test_the_run_pipeline_example(folder):
    assert "video -> join: 12 frames" in example("run_pipeline", "stored.json").stdout
    broken = STORED.read_text().replace("in.mp4", "gone.mp4").replace(": 70", ": 700")
    Path("p.json").write_text(broken)
    problems = example("run_pipeline", "p.json").stdout.splitlines()
    assert [line.split(":")[0] for line in problems] == ["write_images", "video"]
