"""mpictl web on Windows. Its page is the same as on Linux, where a browser tests it."""

import http.client
import json
import re

from wine_tools import PATIENCE, PREFIX, eventually, processes_with, start, sums, windows_path


class Console:
    def __init__(self):
        self.process = start("wine", PREFIX / "bin/mpictl.exe", "web")
        self.address, token = re.fullmatch(r"http://(.*)/#token=(\w+)\n", self.process.stdout.readline()).groups()
        self.secret = ""
        self.secret = self.ask("session", {"token": token})["secret"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def ask(self, path, fields=None):
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE)
        headers = {"Origin": f"http://{self.address}", "Authorization": f"Bearer {self.secret}"}
        body = None if fields is None else json.dumps(fields)
        connection.request("POST" if body else "GET", f"/api/{path}", body, headers)
        response = connection.getresponse()
        answer = json.loads(response.read())
        connection.close()
        assert response.status == 200, answer
        return answer

    def output(self, job):
        return sorted(self.ask(f"jobs/{job}/output")["text"].splitlines())


def test_console_runs_jobs_that_outlive_it(job, mark):
    with Console() as console:
        assert len(console.ask("nodes")) == 1
        form = {"program": windows_path(job), "ranks": "2"}
        computing = console.ask("jobs", {**form, "arguments": "compute"})["id"]
        eventually(lambda: console.output(computing) == sums("Windows", "Windows"))
        waiting = console.ask("jobs", {**form, "arguments": f"linger {mark}"})["id"]
    with Console() as console:
        assert processes_with(mark)
        assert "ended" not in console.ask(f"jobs/{waiting}")["job"]
        assert console.ask(f"jobs/{waiting}/kill", {})["status"] == 0
        eventually(lambda: console.ask(f"jobs/{waiting}")["job"].get("status") == 143)
