"""The manifest's container, as far as it can be tried with no cluster."""

import re

import yaml

import program
from loopback import Service, until


def test_the_manifests_arguments_start_a_server_that_passes_its_probes(
    peers, squares_model, tmp_path, monkeypatch
):
    documents = list(yaml.safe_load_all((program.ROOT / "deploy/kubernetes.yaml").read_text()))
    deployment, service = (
        {one["kind"]: one for one in documents}[kind] for kind in ("Deployment", "Service")
    )
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    (port,) = container["ports"]
    assert [one["name"] for one in container["env"]] == ["MODEL", "ZEROHOP_TOKEN"]
    monkeypatch.setenv("ZEROHOP_TOKEN", "0123456789abcdef")

    text = "\n".join(container["args"])
    for there, here in {
        re.escape("$(MODEL)"): squares_model,
        "=cuda": "=cpu",
        f"0.0.0.0:{port['containerPort']}": "127.0.0.1:0",
        container["volumeMounts"][0]["mountPath"] + "/": f"{tmp_path}/",
    }.items():
        text, count = re.subn(there, str(here), text)
        assert count == 1, there
    server = peers.keep(Service([program.PATH, *text.split("\n")], peers.file("serve.log")))

    for name in ("startupProbe", "readinessProbe", "livenessProbe"):
        probe = container[name]["httpGet"]
        assert probe["port"] == port["name"]
        until(lambda path=probe["path"]: server.call("GET", path)[0] == 200)
    host = service["metadata"]["name"]
    assert server.call("GET", "/api/status", Host=host)[0] == 401
    assert (
        server.call("GET", "/api/status", Host=host, Authorization="Bearer 0123456789abcdef")[0]
        == 200
    )
