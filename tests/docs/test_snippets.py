"""Every block of code in the README and the docs is run, or held to what it describes."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import program
import snippets
from loopback import Process, Service, free_port, free_udp_ports, until
from program import ROOT
from snippets import written_in

# tests/package runs the first two. The others need what no test here has.
NOT_RUN_HERE = ("pip install", "tar xzf dist/", "docker ", "kubectl ")
# These measure for minutes, most of them on a GPU. Their options are held to their programs.
BENCHMARKS = ("python bench/", "bench/", "build/bin/", "export PATH")
NEED_A_SERVER = ("curl ", "ffplay ")


def each(found):
    assert found
    return pytest.mark.parametrize("snippet", found, ids=str)


def shell_blocks(*starts):
    return [snippet for snippet in written_in("sh") if snippet.text.startswith(starts)]


def block_of(page, language):
    (snippet,) = (one for one in written_in(language) if one.page == page)
    return snippet


@pytest.fixture(autouse=True)
def _programs(monkeypatch, tmp_path):
    # A browser that opens nothing.
    (tmp_path / "xdg-open").symlink_to("/bin/true")
    folders = [tmp_path, Path(program.PATH).parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    monkeypatch.setenv("BROWSER", "true")
    monkeypatch.setenv("EDITOR", "touch")


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_each_block_is_fenced_and_names_a_language_that_is_tested():
    assert {snippet.language for snippet in snippets.ALL} == {"cpp", "json", "python", "sh", "text"}
    for page in snippets.PAGES:
        assert "\n\n    " not in snippets.FENCED.sub("", page.read_text()), page


def follow_until_it_shows_frames(command, peers):
    # This machine has no webcam, and the usual port may be taken.
    words = [word for word in shlex.split(command) if word != "0"]
    job = peers.keep(Service([*words, "--listen", "127.0.0.1:0"], peers.file("run.log")))
    assert job.await_frames(3)[-1]["name"] == "gate"
    assert job.finish()["errors"] == []


ELSEWHERE = shell_blocks(*NOT_RUN_HERE, *BENCHMARKS, *NEED_A_SERVER, "./dev", "cmake ")


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize(
    "page", sorted({one.page for one in written_in("sh") if one not in ELSEWHERE})
)
def test_a_pages_commands_work_in_order(page, localised, peers):
    for snippet in written_in("sh"):
        for command in (
            snippet.commands if snippet.page == page and snippet not in ELSEWHERE else []
        ):
            if "--show" in command:
                follow_until_it_shows_frames(localised(command), peers)
            else:
                run("bash", "-c", localised(command))


@pytest.mark.usefixtures("desk")
def test_the_requests_to_the_server_are_taken(localised, peers, cpu_service):
    *requests, feed = (
        localised(block_of("docs/server.md", "sh").text).replace("\\\n", " ").splitlines()
    )
    own = f"localhost:{cpu_service.port}"
    for request in requests:
        run(
            *shlex.split(request.replace("localhost:8080", own)),
            "--fail-with-body",
            "--noproxy",
            "*",
        )
    assert cpu_service.get("/api/streams/gate/regions")["lines"][0]["name"] == "door"
    assert cpu_service.await_frames(3, "gate")

    words = [*shlex.split(feed.replace("localhost:8080", own)), "-v", "--noproxy", "*"]
    listener = peers.keep(Process(words, peers.file("curl.log")))
    until(lambda: "text/event-stream" in listener.said)


@pytest.fixture
def cpu_service(desk, peers, cache):
    service = peers.serve(program.Program("cpu", cache), "--model", "yolo11n.onnx")
    until(lambda: service.call("GET", "/readyz")[0] == 200)
    return service


@pytest.mark.usefixtures("desk")
def test_the_players_commands_find_the_video(peers, cache):
    rtp, rtsp = free_udp_ports(2), free_port()
    outputs = ["-o", f"rtp://127.0.0.1:{rtp}", "--serve-rtsp", "--rtsp-listen", f"127.0.0.1:{rtsp}"]
    Path("street.mp4").rename("gate.mp4")
    job = peers.run(
        program.Program("cpu", cache), "gate.mp4", "--loop", "--model", "yolo11n.onnx", *outputs
    )
    job.await_frames(15)
    for command in block_of("docs/live-outputs.md", "sh").commands:
        # It takes ffplay's options, and needs no screen.
        words = shlex.split(command.replace("ffplay", "ffprobe").replace("8554", str(rtsp)))
        assert "width=320" in run(*words, "-show_streams")
    job.end(signal.SIGTERM)


@each(shell_blocks("./dev"))
def test_the_tasks_of_dev_exist(snippet):
    usage = subprocess.run([ROOT / "dev"], capture_output=True, text=True).stderr
    assert all(f"\n  {task} " in usage for task in re.findall(r"^\./dev (\w+)", snippet.text, re.M))


@each(shell_blocks("cmake "))
def test_the_build_is_installed(snippet, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    run(*shlex.split(snippet.text.replace("PREFIX", str(tmp_path / "prefix"))))
    assert "zerohop" in run(tmp_path / "prefix/bin/zerohop", "--version")


@each(shell_blocks(*BENCHMARKS))
def test_a_benchmark_has_the_options_that_are_given(snippet):
    for command in snippet.commands:
        path, *words = shlex.split(command.removeprefix("python "))
        if path == "export":
            assert (ROOT / re.findall(r"\$PWD/([^:]+)", command)[0]).is_dir()
            continue
        # Some take options from the harness, and some import what is not installed here.
        text = (ROOT / path).read_bytes() + (ROOT / "bench/harness.py").read_bytes()
        assert all(word.encode() in text for word in words if word.startswith("--")), command


@each([one for one in written_in("text") if one.text.startswith("zerohop ")])
def test_a_synopsis_names_options_that_its_command_has(snippet):
    for line in snippet.text.replace("\n    ", " ").splitlines():
        help_text = run("zerohop", line.split()[1], "--help")
        assert set(re.findall(r"--[\w-]+", line)) <= set(re.findall(r"--[\w-]+", help_text)), line


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize("page", sorted({snippet.page for snippet in written_in("python")}))
def test_a_pages_python_works_in_order(page, monkeypatch, localised):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ADDRESS", "local")
    # Ray then listens on loopback alone.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    Path("page.py").write_text(
        "\n".join(localised(one.text) for one in written_in("python") if one.page == page)
    )
    said = run(sys.executable, "page.py")
    assert said.strip() not in ("", "0")


CPP_START = """
#include <zerohop/opencv.hpp>
#include <zerohop/zerohop.hpp>
using namespace zerohop;

int main() {
  const Model model("yolo11n.onnx");
  Graph graph;
  const cv::Mat frame(48, 64, CV_8UC3, cv::Scalar(1, 2, 3));
  Run run = Graph().add(nodes::Input()).add(nodes::Output{nodes::Delivery::Copy}).build();
"""


@pytest.mark.usefixtures("desk")
def test_the_cpp_compiles_and_runs(localised):
    # The one whole program is an example, which has a test of its own.
    parts = [localised(one.text) for one in written_in("cpp") if "int main" not in one.text]
    Path("docs.cpp").write_text(CPP_START + "".join(f"{{\n{part};\n}}\n" for part in parts) + "}\n")
    own, opencv = Path(program.PATH).parents[1] / "lib", Path(sys.prefix)
    run(
        *[ROOT / ".deps/build/bin/x86_64-conda-linux-gnu-g++", "-std=c++20", "docs.cpp"],
        *[f"-I{ROOT}/include", f"-I{opencv}/include/opencv4", "-Wl,--allow-shlib-undefined"],
        *[own / "libzerohop.so", opencv / "lib/libopencv_core.so"],
        f"-Wl,-rpath,{own}:{opencv}/lib",
    )
    run("./a.out")
    assert Path("int8.onnx").exists()


def test_no_json_is_left_out():
    pages = ["nodes", "outputs", "packages", "pipelines", "regions"]
    assert [one.page for one in written_in("json")] == [f"docs/{page}.md" for page in pages]


@pytest.mark.usefixtures("desk")
def test_the_pipeline_runs_and_takes_the_node():
    pipeline = json.loads(block_of("docs/pipelines.md", "json").text)
    pipeline["nodes"].insert(-1, json.loads(block_of("docs/nodes.md", "json").text))
    Path("job.json").write_text(json.dumps(pipeline))
    run("zerohop", "run", "job.json")
    assert "width=640" in run("ffprobe", "-show_streams", "tracked.mp4")

    shown = json.loads(block_of("docs/outputs.md", "json").text)
    line = program.read_lines(Path("objects.jsonl").read_text())[9]
    assert (list(shown), list(shown["objects"][0])) == (list(line), list(line["objects"][0]))


@pytest.mark.usefixtures("desk")
def test_the_manifest_makes_a_package():
    Path("manifest.json").write_text(block_of("docs/packages.md", "json").text)
    with tarfile.open("own.tar.gz", "w:gz") as package:
        package.add("manifest.json")
        package.add("yolo11n.onnx", "network.onnx")
    assert '"label":"green"' in run("zerohop", "run", "photos", "--model", "own.tar.gz", "-o", "-")


@pytest.mark.usefixtures("desk")
def test_an_event_and_a_table_have_the_keys_that_are_shown():
    arguments = ["--zone", "0,0,100,0,100,192,0,192", "--events", "events.jsonl", "-o", "a.csv"]
    run("zerohop", "run", "street.mp4", "--realtime", "--model", "yolo11n.onnx", *arguments)
    leave = next(
        one
        for one in program.read_lines(Path("events.jsonl").read_text())
        if one["event"] == "leave"
    )
    assert list(json.loads(block_of("docs/regions.md", "json").text)) == list(leave)
    assert Path("a.csv").read_text().splitlines(keepends=True)[0] in [
        one.text for one in written_in("text")
    ]
