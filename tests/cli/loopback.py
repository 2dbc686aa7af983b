"""Real peers on loopback: MediaMTX fed by FFmpeg, Mosquitto, web servers, and zerohop itself."""

import contextlib
import http.client
import http.server
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
from urllib.parse import quote

import pytest

import program

PATIENCE = 30


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def free_udp_ports(count):
    """The first of so many in a row, and even, as RTP wants it."""
    while True:
        first = free_port(socket.SOCK_DGRAM) & ~1
        with contextlib.suppress(OSError, OverflowError), contextlib.ExitStack() as held:
            for port in range(first, first + count):
                held.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(("127.0.0.1", port))
            return first


def until(condition, seconds=PATIENCE):
    """Gives the first true value of `condition()`."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, f"still false after {seconds} s"
        time.sleep(0.03)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def require_program(name):
    if not shutil.which(name):
        assert "ZEROHOP_TEST_STREAMS" in os.environ, f"./dev test installs {name}"
        pytest.skip(f"a bundle has no {name}")


def require_extra(name):
    """One that ./dev extras installs, by the name that zerohop doctor gives it."""
    if not json.loads(program.call("doctor", "--json").stdout)["libraries"][name]["available"]:
        assert "ZEROHOP_TEST_STREAMS" in os.environ, f"./dev test installs {name}"
        pytest.skip(f"a bundle has no {name}")


class Process:
    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(word) for word in command], log, options
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
            )

    @property
    def said(self):
        return self.log.read_text(errors="replace")

    def end(self, how=signal.SIGKILL):
        self.child.send_signal(how)
        return self.child.wait(PATIENCE)

    def freeze(self):
        self.child.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.child.send_signal(signal.SIGCONT)


class Listener(Process):
    def __init__(self, command, log, port):
        self.port = port
        super().__init__(command, log)

    def start(self):
        super().start()
        until(lambda: is_listening(self.port))


class CameraServer(Listener):
    def url(self, path, credentials=""):
        return f"rtsp://{credentials}127.0.0.1:{self.port}/{path}"


class Feeder(Process):
    """FFmpeg, which is started again whenever its server has dropped it."""

    def __init__(self, command, log):
        super().__init__(command, log)
        self.ending = threading.Event()
        self.keeper = threading.Thread(target=self.keep_running)
        self.keeper.start()

    def keep_running(self):
        while not self.ending.wait(0.2):
            if self.child.poll() is not None:
                self.start()

    def end(self, how=signal.SIGKILL):
        self.ending.set()
        self.keeper.join()
        return super().end(how)


class Job(Process):
    """zerohop, with its results and its report in files."""

    def __init__(self, command, log, **options):
        self.results, self.report_file = log.with_suffix(".jsonl"), log.with_suffix(".json")
        self.known, self.place = [], 0
        command = [*command, "-o", self.results, "--report", self.report_file]
        super().__init__(command, log, **options)

    def frames(self, name=None):
        if self.results.exists():
            with self.results.open("rb") as file:
                file.seek(self.place)
                whole = file.read().rpartition(b"\n")[0]
            self.place += len(whole) + bool(whole)
            self.known += map(json.loads, whole.splitlines())
        return [frame for frame in self.known if name is None or frame["name"] == name]

    def await_frames(self, count, name=None):
        """So many more than there are now."""
        before = len(self.frames(name))

        def has_them():
            assert self.child.poll() is None, self.said
            return len(self.frames(name)) >= before + count

        until(has_them)
        return self.frames(name)[before:]

    def finish(self):
        self.status = self.end(signal.SIGTERM)
        return json.loads(self.report_file.read_text())

    def holding(self):
        """Its resident kilobytes, threads and descriptors."""
        folder = f"/proc/{self.child.pid}"
        with open(f"{folder}/status") as file:  # noqa: PTH123
            status = dict(line.split(":", 1) for line in file)
        descriptors = len(os.listdir(f"{folder}/fd"))  # noqa: PTH208
        return int(status["RssAnon"].split()[0]), int(status["Threads"]), descriptors


class Service(Job):
    """One with a page."""

    token = None

    @property
    def port(self):
        def find():
            assert self.child.poll() is None, self.said
            return re.findall(r"page at http://[\d.]+:(\d+)/", self.said)

        return int(until(find, 200)[-1])

    def open(self, method, path, body=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if body is not None:
            headers = {"Content-Type": "application/json"} | headers
            body = body if isinstance(body, bytes) else json.dumps(body)
        if self.token:
            headers = {"Authorization": f"Bearer {self.token}"} | headers
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request(method, path, body, {"Connection": "close"} | headers)
        return connection.getresponse()

    def call(self, method, path, body=None, **headers):
        with self.open(method, path, body, **headers) as response:
            content = response.read()
        is_json = response.getheader("Content-Type") == "application/json"
        return response.status, json.loads(content) if is_json else content

    def get(self, path):
        status, content = self.call("GET", path)
        assert status == 200, content
        return content

    def stream(self, name):
        return self.get(stream_path(name))


def stream_path(name):
    return "/api/streams/" + quote(name, safe="")


class Peers(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.count = folder, 0

    def file(self, name):
        self.count += 1
        return self.folder / f"{self.count}-{name}"

    def keep(self, process):
        self.callback(process.end)
        return process

    def camera_server(self, password=None):
        """With a password, the user "admin" alone may read."""
        require_program("mediamtx")
        port, udp = free_port(), free_udp_ports(2)
        reader = {"user": "admin", "pass": password} if password else {"user": "any"}
        settings = {
            "rtspAddress": f"127.0.0.1:{port}",
            "rtspTransports": ["tcp", "udp"],
            "rtpAddress": f"127.0.0.1:{udp}",
            "rtcpAddress": f"127.0.0.1:{udp + 1}",
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {**reader, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        file = self.file("mediamtx.yml")
        file.write_text(json.dumps(settings))
        return self.keep(CameraServer(["mediamtx", file], self.file("mediamtx.log"), port))

    def feed(self, url, clip, *codec):
        source = ["-re", "-stream_loop", "-1", "-i", clip]
        target = ["-f", "rtsp", "-rtsp_transport", "tcp", url]
        command = ["ffmpeg", "-v", "error", *source, *(codec or ["-c", "copy"]), *target]
        return self.keep(Feeder(command, self.file("ffmpeg.log")))

    def broker(self, *settings):
        require_program("mosquitto")
        port, file = free_port(), self.file("mosquitto.conf")
        usual = [f"listener {port} 127.0.0.1", "allow_anonymous true", "user root", "log_type all"]
        file.write_text("\n".join([*usual, *settings, ""]))
        return self.keep(Listener(["mosquitto", "-c", file], self.file("mosquitto.log"), port))

    def web_server(self, handler, tls=None):
        class Quiet(handler):
            def log_message(self, *_):
                pass

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Quiet)
        # Clients hang up when they have had enough.
        server.handle_error = lambda *_: None
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        self.callback(server.server_close)
        self.callback(server.shutdown)
        return server.server_port

    def udp_receiver(self, port=0):
        """Its port, and a list that grows with the datagrams."""
        receiver = self.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        receiver.bind(("127.0.0.1", port))
        receiver.settimeout(0.1)
        datagrams, ending = [], threading.Event()

        def receive():
            while not ending.is_set():
                with contextlib.suppress(TimeoutError):
                    datagrams.append(receiver.recv(65536))

        thread = threading.Thread(target=receive)
        thread.start()
        self.callback(thread.join)
        self.callback(ending.set)
        return receiver.getsockname()[1], datagrams

    def run(self, zerohop, *arguments, **options):
        command = [program.PATH, *zerohop.arguments(*arguments)]
        kind = Service if "--show" in arguments else Job
        return self.keep(kind(command, self.file("run.log"), **options))

    def serve(self, zerohop, *arguments, listen="127.0.0.1:0", **options):
        command = [program.PATH, "serve", *zerohop.arguments(*arguments)[1:], "--listen", listen]
        service = self.keep(Service(command, self.file("serve.log"), **options))
        assert service.port
        return service
