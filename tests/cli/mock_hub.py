"""A Hugging Face Hub and its file store, on the loopback interface."""

import hashlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

REPOSITORY = "acme/finder"
FIRST, SECOND = "1" * 40, "2" * 40


@dataclass
class Answer:
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes = b""


class Server:
    """Answers each request with `answer(path, token)`, and keeps both."""

    def __init__(self, answer, tls=None):
        self.answer, self.requests = answer, []
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_HEAD(self):
                self.send_head()

            def do_GET(self):
                self.wfile.write(self.send_head())

            def send_head(self):
                token = self.headers.get("Authorization", "").removeprefix("Bearer ")
                server.requests.append((self.path, token))
                answer = server.answer(self.path, token)
                self.send_response(answer.status)
                for name, value in ({"Content-Length": len(answer.body)} | answer.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                return answer.body

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self.http.socket = tls.wrap_socket(self.http.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.http.server_port}"

    def __enter__(self):
        threading.Thread(target=self.http.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_):
        self.http.shutdown()
        self.http.server_close()


class Hub:
    """One repository. With a store, files lie in it as git LFS files do; else in git itself."""

    def __init__(self):
        self.commits = {FIRST: {}, SECOND: {}}
        self.branches = {"main": FIRST}
        self.files = self.commits[FIRST]
        self.store_url = None
        self.token = None

    def answer(self, path, token):
        parts = [unquote(part) for part in urlsplit(path).path.split("/")[1:]]
        match parts:
            case ["api", "models", owner, name, "revision", revision]:
                file = None
            case [owner, name, "resolve" | "resolve-cache", revision, *rest]:
                file = "/".join(rest)
            case _:
                return Answer(400)
        commit = self.branches.get(revision, revision)
        if f"{owner}/{name}" != REPOSITORY or self.token not in (None, token):
            return Answer(404 if token == self.token else 401, {"X-Error-Code": "RepoNotFound"})
        if commit not in self.commits:
            return Answer(404, {"X-Error-Code": "RevisionNotFound"})
        if file is None:
            siblings = [{"rfilename": name} for name in self.commits[commit]]
            listing = {"id": REPOSITORY, "sha": commit, "siblings": siblings}
            return Answer(body=json.dumps(listing).encode())
        if file not in self.commits[commit]:
            return Answer(404, {"X-Error-Code": "EntryNotFound"})
        return self.resolve(path, commit, self.commits[commit][file])

    def resolve(self, path, commit, contents):
        headers = {"X-Repo-Commit": commit, "ETag": 'W/"of-the-redirect"'}
        if self.store_url:
            checksum = hashlib.sha256(contents).hexdigest()
            headers |= {"X-Linked-Etag": f'"{checksum}"', "X-Linked-Size": len(contents)}
            location = f"{self.store_url}/{checksum}?signature=private"
            return Answer(302, headers | {"Location": location}, b"Found")
        if "/resolve/" in path:
            return Answer(307, headers | {"Location": path.replace("/resolve/", "/resolve-cache/")})
        blob = hashlib.sha1(b"blob %d\0" % len(contents) + contents).hexdigest()
        return Answer(200, headers | {"ETag": f'W/"{blob}"'}, contents)

    def answer_as_store(self, path, _token):
        for files in self.commits.values():
            for contents in files.values():
                if hashlib.sha256(contents).hexdigest() in path:
                    return Answer(200, {"ETag": '"of-the-store"'}, contents)
        return Answer(404)
