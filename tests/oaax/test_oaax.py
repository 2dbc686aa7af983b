"""libRuntimeLibrary.so, through a host in plain C under AddressSanitizer."""

import json
import subprocess
from pathlib import Path

import pytest

import program
import toy_models

BUILD = Path(program.PATH).parents[1]
LIBRARY = BUILD / "lib/libRuntimeLibrary.so"


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oaax")
    toy_models.sum_and_product(folder / "pair.onnx", ["a", "b"], [2, 3])
    toy_models.lookup(folder / "lookup.onnx")
    toy_models.lookup(folder / "unknown_operator.onnx", operator="Ungather")
    # ONNX Runtime loses 32 bytes, once, as it looks at the processor.
    (folder / "leaks.txt").write_text("leak:cpuinfo_x86_linux_init\n")
    environment = {
        # Protocol Buffers is not built with ASan, and so leaves its containers' marks stale.
        "ASAN_OPTIONS": "detect_container_overflow=0",
        "LSAN_OPTIONS": "suppressions=leaks.txt:print_suppressions=0",
        "XDG_CACHE_HOME": str(folder),
    }

    def play(scenario, library=BUILD / "tests/liboaax_under_asan.so"):
        result = subprocess.run(
            [BUILD / "tests/oaax_host", library, scenario],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert (result.returncode, result.stderr) == (0, ""), result.stderr
        return result.stdout

    return play


@pytest.mark.parametrize(
    "scenario", ["refusals", "failure", "full_queue", "threads", "cycles", "exit"]
)
def test_a_scenario_passes_its_own_checks_and_leaks_nothing(host, scenario):
    assert host(scenario) == ""


def test_the_library_that_ships_names_itself_and_unloads(host):
    assert host("lifecycle", LIBRARY) == program.call("--version").stdout


def test_a_failed_load_keeps_no_model(host):
    info = json.loads(host("loading"))
    assert (info["loaded_models"], info["requests_in_flight"]) == (2, 0)


def test_it_exports_the_nine_functions_alone():
    nm = program.ROOT / ".deps/build/bin/x86_64-conda-linux-gnu-nm"
    listed = subprocess.check_output([nm, "-Dj", "--defined-only", LIBRARY], text=True).split()
    verbs = ["init", "load_models", "enqueue_input", "retrieve_output", "cleanup"]
    getters = [f"get_{what}" for what in ("error", "version", "name", "info")]
    assert sorted(listed) == sorted(f"runtime_{name}" for name in verbs + getters)
