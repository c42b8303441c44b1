"""Real servers and a real Redis, each on a free loopback port."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time

import httpx
import pytest
import redis

NPTAS = [sys.executable, "-m", "nptas"]
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("NPTAS_")},
    "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
}


def require(program):
    if path := shutil.which(program):
        return path
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{program} is not installed")
    return None


def eventually(check, seconds=60, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return found


def nptas_command(*arguments):
    command = [*NPTAS, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, timeout=300)


class Server(httpx.Client):
    def __init__(self, folder, *arguments, command="serve"):
        super().__init__(timeout=120, trust_env=False)
        self.state = folder / "nptas-state"
        descriptor, self._log = tempfile.mkstemp(".log", dir=folder)
        self.process = subprocess.Popen(
            [*NPTAS, command, "--port", "0", *map(str, arguments)],
            cwd=folder,
            env=ENVIRONMENT,
            stdout=descriptor,
            stderr=descriptor,
        )
        os.close(descriptor)

    def ready(self):
        def address():
            assert self.process.poll() is None, self.log
            return re.search(r" at (http://\S+)\n", self.log)

        self.base_url = eventually(address, 600)[1]  # the kernels may have to be compiled
        return self

    @property
    def log(self):
        with open(self._log) as file:  # noqa: PTH123
            return file.read()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()

    def ask(self, method, path, body=None):
        response = self.request(method, path, json=body)
        assert response.status_code == 200, response.text
        return response.json()

    def record(self, clicks):
        return self.ask("POST", "/v1/clicks", clicks)

    def visit(self, session, *items):
        return self.record([{"session": session, "item": item} for item in items])

    def recommend(self, **question):
        return self.ask("POST", "/v1/recommend", question)

    def serenade(self, session, item, consent=True, headers=None, **more):
        query = {"session_id": session, "item_id": item, "user_consent": consent, **more}
        return self.get("/v1/recommend", params=query, headers=headers)

    def session(self, name):
        return self.ask("GET", f"/v1/sessions/{name}")["items"]

    def model(self):
        return self.ask("GET", "/v1/model")

    def metric(self, name):
        found = re.search(rf"^nptas_{re.escape(name)} (\S+)$", self.get("/metrics").text, re.M)
        return float(found[1]) if found else 0


class Redis:
    def __init__(self, folder):
        self._program, self.folder = require("redis-server"), folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self._port}/0"
        self.client = redis.Redis.from_url(self.url)

    def start(self, durable=True):
        settings = ["--appendonly", "yes", "--appendfsync", "always"] * durable
        command = [self._program, "--bind", "127.0.0.1", "--port", str(self._port), "--save", ""]
        # Without compression, a test can look for text in its files.
        command += ["--rdbcompression", "no", "--dir", self.folder, *settings]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(self._answers)
        return self

    def _answers(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def as_bodies(clicks):
    return [{"session": s, "item": i, "time": t, "context": dict(c)} for s, i, t, _, c in clicks]
