"""The guards and limits of mpictl web, without a browser."""

import http.client
import json
import re
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from jobs import PATIENCE, PREFIX, environment, eventually, run

MPICTL = PREFIX / "bin" / "mpictl"


class Console:
    def __init__(self, process):
        self.process = process
        self.port, self.token = self.read_address()
        self.secret = None

    def read_address(self):
        port, token = re.fullmatch(
            r"http://127\.0\.0\.1:(\d+)/#token=(\w{32})\n", self.process.stdout.readline()
        ).groups()
        return int(port), token

    def ask(self, path, fields=None, connection=None, **headers):
        """A POST if there are fields. A header of None is left out."""
        usual = {"Origin": f"http://127.0.0.1:{self.port}", "Authorization": f"Bearer {self.secret}"}
        headers = {name: value for name, value in {**usual, **headers}.items() if value is not None}
        used = connection or self.connect()
        used.request("GET" if fields is None else "POST", path, None if fields is None else json.dumps(fields), headers)
        response = used.getresponse()
        response.body = response.read()
        if not connection:
            used.close()
        return response

    def get(self, path, fields=None):
        response = self.ask(path, fields)
        assert response.status == 200, response.body
        return json.loads(response.body)

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), PATIENCE)

    def run_job(self, **form):
        job = self.get("/api/jobs", form)["id"]
        eventually(lambda: "ended" in self.get(f"/api/jobs/{job}")["job"], "the job had ended")
        return job


@pytest.fixture
def locked(tmp_path):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1, "cwd": tmp_path}
    with subprocess.Popen([MPICTL, "web"], env=environment({"HOME": str(tmp_path)}), **options) as process:
        try:
            yield Console(process)
            assert process.poll() is None
        finally:
            process.terminate()


@pytest.fixture
def console(locked):
    locked.secret = locked.get("/api/session", {"token": locked.token})["secret"]
    return locked


def test_it_listens_only_on_loopback(locked):
    listeners = run("ss", "-Hltn", f"sport = {locked.port}").stdout.splitlines()
    assert [line.split()[3] for line in listeners] == [f"127.0.0.1:{locked.port}"]


def test_token_works_once_and_only_the_newest(locked):
    locked.process.stdin.write("\n")
    _, newest = locked.read_address()
    for wrong in ("", newest[:-1], newest + "0", locked.token):
        assert locked.ask("/api/session", {"token": wrong}).status == 401
    assert locked.ask("/api/site", Authorization=f"Bearer {newest}").status == 401
    opened = locked.ask("/api/session", {"token": newest})
    assert (opened.status, opened.getheader("Set-Cookie")) == (200, None)
    for used in (newest, ""):
        assert locked.ask("/api/session", {"token": used}).status == 401


def test_nothing_is_told_or_done_without_the_secret(console, tmp_path):
    job = console.run_job(program="true")
    gets = ["site", "nodes", "jobs", "history", "started", "node-list", f"jobs/{job}", f"jobs/{job}/output"]
    posts = ["jobs", "check", "command-line", f"jobs/{job}/kill", f"jobs/{job}/output-link", "admin/drain"]
    for given in (None, "Bearer ", f"Bearer {console.secret[:-1]}", f"Bearer {console.token}"):
        assert {console.ask(f"/api/{path}", Authorization=given).status for path in gets} == {401}
        assert {console.ask(f"/api/{path}", {"program": "true"}, Authorization=given).status for path in posts} == {401}
    assert [started["id"] for started in console.get("/api/started")] == [job]


def test_other_origins_and_host_names_are_refused(locked):
    port, fields = locked.port, {"token": locked.token}
    for origin in (None, "null", f"http://127.0.0.1:{port + 1}", f"http://127.0.0.1:{port}.example"):
        assert locked.ask("/api/session", fields, Origin=origin).status == 403
    locked.secret = locked.get("/api/session", fields)["secret"]
    assert locked.ask("/api/site", Origin="http://site.example").status == 403
    for host in (f"site.example:{port}", f"localhost:{port}", "127.0.0.1", ""):
        assert {locked.ask(path, Host=host).status for path in ("/", "/api/site")} == {403}


def test_page_may_load_only_from_the_console_and_may_not_be_framed(locked):
    policy = dict(rule.split(" ", 1) for rule in locked.ask("/").getheader("Content-Security-Policy").split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'", "'script'"}


def test_paths_lead_to_no_other_file(console):
    for path in ("/../CMakeLists.txt", "/api/jobs/../output", "/api/jobs/..%2f1/output", "/api/jobs/--help/why"):
        assert console.ask(path).status == 404


def test_secrets_reach_no_child(console):
    job = console.run_job(program="sh", arguments="-c 'cat /proc/[0-9]*/cmdline; env; ls -l /proc/$PPID/fd'")
    text = console.ask(console.get(f"/api/jobs/{job}/output-link", {})["address"]).body.decode(errors="replace")
    assert "PMI_RANK=0" in text
    assert console.secret not in text and console.token not in text


def test_link_to_a_file_works_once_and_the_file_is_sandboxed(console):
    job = console.run_job(program="echo", arguments="<b>", report="report.html")
    for kind, start in (("output", b"<b>\n"), ("report", b"<!DOCTYPE html>")):
        address = console.get(f"/api/jobs/{job}/{kind}-link", {})["address"]
        response = console.ask(address, Authorization=None)
        assert response.body.startswith(start)
        assert "sandbox" in response.getheader("Content-Security-Policy").split("; ")
        assert console.ask(address).status == 401


@pytest.mark.parametrize(
    "field, text",
    [("program", ":"), ("program", "a\0b"), ("arguments", "a : b"), ("arguments", "':'"), ("arguments", "'open")]
    + [("hosts", "-localonly"), ("hosts", "2"), ("hosts", ":"), ("ranks", "0"), ("ranks", "-l"), ("ranks", 2)],
)
def test_field_that_would_change_the_command_is_refused(console, field, text):
    response = console.ask("/api/jobs", {"program": "true", field: text})
    assert response.status in (400, 422) and json.loads(response.body)["field"] == field


def test_names_may_look_like_flags(console, tmp_path):
    (tmp_path / "-n").mkdir()
    program = tmp_path / "-n" / "--help"
    program.write_text('#!/bin/sh\necho "$PWD" "$@"\n')
    program.chmod(0o755)
    job = console.run_job(program="--help", arguments="-n 5 --", folder="-n")
    assert console.get(f"/api/jobs/{job}/output")["text"] == f"{tmp_path}/-n -n 5 --\n"


@pytest.mark.parametrize("piece", ["\n", "€", "a line of €\n", "x" * 70000 + "\n"], ids=len)
def test_pages_of_output_are_small_and_join_up(console, tmp_path, piece):
    text = piece * (5000 if piece == "\n" else 200000 // len(piece))
    (tmp_path / "text").write_text(text)
    path = f"/api/jobs/{console.run_job(program='cat', arguments='text')}/output"
    forwards, backwards = [console.get(f"{path}/from/0")], [console.get(path)]
    while forwards[-1]["to"] < len(text.encode()):
        forwards.append(console.get(f"{path}/from/{forwards[-1]['to']}"))
    while backwards[0]["from"] > 0:
        backwards.insert(0, console.get(f"{path}/before/{backwards[0]['from']}"))
    for pages in (forwards, backwards):
        assert "".join(page["text"] for page in pages) == text
        assert all(len(page["text"].encode()) <= 65536 and page["text"].count("\n") <= 1000 for page in pages)


@pytest.mark.parametrize(
    "request_text, status",
    [
        ("POST /api/session HTTP/1.1\r\nContent-Length: 65537\r\n\r\n", 413),
        ("GET / HTTP/1.1\r\nCookie: " + "x" * 40000, 431),
        ("POST /api/session HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", 400),
        ("GET / HTTP/1.1\r\nHost: a\r\nHost: b\r\n\r\n", 400),
        ("\x16\x03\x01 not HTTP\r\n\r\n", 400),
    ],
    ids=["body", "header", "chunks", "two hosts", "garbage"],
)
def test_bad_request_is_refused_at_once(locked, request_text, status):
    with locked.socket() as connection:
        connection.sendall(request_text.encode())
        assert connection.makefile("rb").read().startswith(b"HTTP/1.1 %d " % status)


def test_idle_strangers_push_out_only_each_other(console):
    session = console.connect()
    assert console.ask("/api/site", connection=session).status == 200
    with ExitStack() as stack:
        strangers = [stack.enter_context(console.socket()) for _ in range(200)]
        assert strangers[0].recv(1) == b""
        assert console.ask("/api/site").status == 200
        assert len(list(Path(f"/proc/{console.process.pid}/fd").iterdir())) < 100
    session.close()


def test_port_that_is_taken_and_a_phrase_are_refused(locked):
    taken = run(MPICTL, "web", "--listen", locked.port)
    assert taken.returncode == 1 and f"cannot listen on port {locked.port}" in taken.stderr
    assert run(MPICTL, "web", "--listen", "http").returncode == 2
    assert "smpd -setphrase" in run(MPICTL, "web", "--phrase", "secret").stderr
