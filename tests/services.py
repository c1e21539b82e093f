"""Real servers and processes on loopback, each started and stopped by the tests."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import jwt
import psycopg
import pytest
import requests
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

ROOT = Path(__file__).parents[1]


def need(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self):
        control = max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None) or shutil.which("pg_ctl")
        self.control = need(control, "PostgreSQL")
        self.folder, self.port, self.count = tempfile.mkdtemp(prefix="knoblab-pg-"), free_port(), 0
        self.user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self.do("init", "-o", "-U test -A trust -E UTF8 --no-locale -N")
        self.do("start", "-o", f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c max_connections=200")

    def do(self, *arguments):
        command = [self.control, "-D", f"{self.folder}/data", "-l", f"{self.folder}/log", "-w", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def database(self):
        self.count += 1
        server = f"postgresql://test@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE d{self.count}")
        return f"{server}/d{self.count}"

    def remove(self):
        self.do("stop", "-m", "immediate")
        shutil.rmtree(self.folder)


class Redis:
    def __init__(self):
        self.program, self.port = need(shutil.which("redis-server"), "Redis"), free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        options = ["--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen([self.program, *options], stdout=subprocess.DEVNULL)
        until(lambda: listening(self.port))

    def kill(self):
        self.process.kill()
        self.process.wait()


class Site:
    """One installation, used through its commands."""

    def __init__(self, folder, **environment):
        self.folder, self.port, self.processes = Path(folder), free_port(), []
        self.folder.mkdir(exist_ok=True)
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = os.environ | {"KNOBLAB_HOME": str(self.folder / "home")} | environment
        self.env["DJANGO_SETTINGS_MODULE"] = "knoblab.settings"

    def run(self, *arguments, code=0):
        command = [sys.executable, "-m", "knoblab", *map(str, arguments)]
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True, input="", timeout=600
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done.stderr if code else done.stdout

    def start(self, *arguments):
        command = [sys.executable, "-m", "knoblab", *map(str, arguments)]
        with (self.folder / "output.log").open("a") as log:
            self.processes.append(subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log))
        return self.processes[-1]

    def serve(self, command="serve", *options):
        process = self.start(command, *options, "--port", self.port)
        until(lambda: listening(self.port) or process.poll() is not None)
        assert requests.get(f"{self.url}/healthz").text == "ok\n"
        return process

    def output(self):
        return (self.folder / "output.log").read_text()

    def query(self, sql):
        if url := self.env.get("DATABASE_URL"):
            with psycopg.connect(url) as connection:
                return connection.execute(sql).fetchall()
        connection = sqlite3.connect(self.folder / "home/knoblab.sqlite3", timeout=60)
        try:
            return connection.execute(sql).fetchall()
        finally:
            connection.close()

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()


class KeyServer(HTTPServer):
    """Publishes a key and signs links, as Prolific does."""

    def __init__(self):
        self.key, self.other = (rsa.generate_private_key(65537, 2048) for _ in range(2))
        keys = {"keys": [RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True) | {"kid": "k", "use": "sig"}]}

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps(keys).encode())

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/jwks.json"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def sign(self, entry, participant, forged=False, **changes):
        claims = {"iss": "https://www.prolific.com", "aud": entry, "exp": time.time() + 120}
        claims |= {"prolific": {"PROLIFIC_PID": participant}} | changes
        private_key = self.other if forged else self.key
        signing_key = jwt.PyJWK(RSAAlgorithm.to_jwk(private_key, as_dict=True), "RS256")
        return jwt.encode(claims, signing_key, "RS256", {"kid": "k"})
