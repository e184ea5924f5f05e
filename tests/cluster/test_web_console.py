"""mpictl web in a browser, for a user and for an admin. tests/e2e/test_web.py has its guards."""

import json
import os
import shlex
import signal

import pytest
from browser import Browser
from helpers import ACTOR, kibibytes, lines, lingering_job, needs
from lab import PREFIX, SHARED, eventually

pytestmark = needs("chromium")

WAITER = f"{PREFIX}/tests/e2e-waiter"
MARKUP = "<img src=x onerror=document.title=1>"


@pytest.fixture(scope="module")
def cluster(shared_lab):
    return shared_lab.add_cluster("alpha", "beta", "gamma")


@pytest.fixture(scope="module")
def browser(cluster):
    with Browser(cluster[0]) as made:
        yield made


class Console:
    def __init__(self, host, browser, user, *flags):
        self.server = host.start("mpictl", "web", *flags, user=user)
        self.address = self.server.read_line()
        self.page = browser.open(self.address)
        self.page.await_text("#identity", f"{user} on {host.name}")

    def end(self):
        if self.server.process.poll() is None:
            os.kill(self.server.pid, signal.SIGTERM)
        self.server.process.wait()

    def close(self):
        faults = self.page.events("Runtime.exceptionThrown")
        faults += [event for event in self.page.events("Log.entryAdded") if event["entry"]["source"] == "security"]
        asked = {event["request"]["url"].split("/")[2] for event in self.page.events("Network.requestWillBeSent")}
        self.page.close()
        self.end()
        assert not faults
        assert asked == {self.address.split("/")[2]}


@pytest.fixture
def open_console(cluster, browser):
    opened = []

    def open_one(user="alice", *flags):
        opened.append(Console(cluster[0], browser, user, *flags))
        return opened[-1]

    yield open_one
    for console in opened:
        console.close()


def fill_in(page, **fields):
    page.click("nav [href='#/start']")
    for name, text in fields.items():
        page.fill(f"#{name}", str(text))


def start_job(page):
    page.click("#start-job")
    return page.until("location.hash.match(/jobs.(.*)/)[1]")


def stop_job(page):
    page.click("#stop-job")
    page.click("#agree")
    page.await_text("#job-state", "stopped")


def listed_jobs(host):
    return [job["id"] for job in json.loads(host.run("mpictl", "jobs", "--json").stdout)]


def test_user_starts_watches_and_stops_a_job_by_keyboard(cluster, open_console):
    page = open_console().page
    page.await_text("#current-jobs", "You have no job running")
    page.tab_to("nav [href='#/start']")
    page.press("Enter")
    typed = {"program": ACTOR, "arguments": "stay", "folder": "alice", "ranks": "3", "hosts": "beta:2 gamma"}
    for name, text in typed.items():
        page.tab_to(f"#{name}")
        page.type(text)
    page.await_text("#preview", f"mpiexec -detach -n 3 -hosts beta:2,gamma -wdir {SHARED}/alice {ACTOR} stay")
    page.press("Enter")
    page.await_text("#job-state", "running")
    page.await_text("#job-facts", "beta (2), gamma (1)")
    page.until("document.getElementById('output').innerText.match(/host=(beta|gamma)/g).length == 3")
    page.reload()
    page.await_text("#output", "host=gamma")

    page.tab_to("#output-tab")
    page.press("ArrowRight")
    page.await_text("#waits-panel", "no deadlock has been proved")
    page.tab_to("#stop-job")
    page.press("Enter")
    page.await_text("#question", "Stop e2e-actor?")
    page.press("Enter")
    page.await_text("#job-state", "stopped")
    cluster[1].await_idle()
    page.tab_to("nav [href='#/']")
    page.press("Enter")
    page.await_text("#ended-jobs", "stopped")


def test_arguments_and_output_stay_text_and_the_command_line_does_the_same(cluster, open_console):
    page = open_console().page
    words = ["[%s]\\n", "two words", "$(id);*", "it's", "", "-n", MARKUP]
    fill_in(page, program="printf", arguments=" ".join(f'"{word}"' for word in words))
    shown = page.await_text("#preview", MARKUP)
    assert shlex.split(shown)[-len(words) :] == words
    start_job(page)
    page.await_text("#job-state", "succeeded")
    expected = "".join(f"[{word}]\n" for word in words[1:])
    assert page.await_text("#output", MARKUP) == expected
    assert page.evaluate("document.querySelectorAll('main img').length") == 0
    assert cluster[0].run("sh", "-c", shown.replace(" -detach", "")).stdout == expected


def test_mistakes_are_shown_where_they_can_be_mended(open_console):
    page = open_console().page
    fill_in(page, ranks="many")
    page.await_text("#ranks-hint", "Give a whole number")
    page.fill("#ranks", "2")
    page.click("#start-job")
    page.await_text("#program-hint", "Name the program")
    page.until("document.activeElement.id == 'program'")
    page.fill("#program", "no-such-program")
    page.click("#start-job")
    page.await_text("#start-result", "no-such-program")


def test_profile_report_opens_and_cannot_act_as_the_console(shared_lab, open_console):
    page = open_console().page
    fill_in(page, program=ACTOR, arguments="hello", ranks=4, folder="alice")
    page.click("#profile")
    page.await_text("#preview", f"-report {SHARED}/alice/profile-")
    start_job(page)
    page.click("#profile-tab")
    eventually(lambda: "MPI_Allreduce" in (page.in_frame("document.body.innerText") or ""), "the report was shown")

    (report,) = (shared_lab.shared / "alice").glob("profile-*.html")
    report.write_text("<p>altered</p><script>document.body.append('the script ran')</script>")
    page.reload()
    page.click("#profile-tab")
    eventually(lambda: page.in_frame("document.readyState == 'complete' && document.body.innerText"), "it was shown")
    assert page.in_frame("[origin, document.body.innerText]") == ["null", "altered"]
    page.forget("Log.entryAdded")


def test_deadlock_is_explained(open_console):
    page = open_console().page
    fill_in(page, program=WAITER, arguments="receive_first", ranks=3)
    start_job(page)
    explanation = page.await_text("#waits-panel", "Cycle, each waiting for the next: rank 0 -> 1 -> 2 -> 0")
    assert "MPI_Recv" in explanation
    assert page.text("#waits-tab") == "Deadlock"
    assert page.text("#job-state") == "failed (1)"


def test_job_outlives_the_console_and_the_next_one_finds_it(cluster, open_console):
    first = open_console()
    fill_in(first.page, program=ACTOR, arguments="stay", ranks=2)
    job = start_job(first.page)
    first.end()
    first.page.await_text("#connection", "does not answer")
    assert job in listed_jobs(cluster[0])

    page = open_console().page
    page.click(f"#current-jobs [href='#/jobs/{job}']")
    page.await_text("#output", "rank=1")
    stop_job(page)
    page.click("#run-again")
    page.await_text("#preview", f"-n 2 {ACTOR} stay")


def test_address_works_once_and_enter_gives_another(browser, open_console):
    console = open_console()
    other = browser.open(console.address, as_stranger=True)
    other.await_text("#locked", "This address has been used")
    console.server.write_line("")
    other.go(console.server.read_line())
    other.await_text("#tiles", "gamma")
    assert "token" not in other.evaluate("location.href")
    assert other.call("Network.getCookies") == {"cookies": []}
    other.close()


def test_user_sees_the_load_of_others_waits_for_it_and_changes_no_node(cluster, open_console):
    job = lingering_job(cluster[1], "-hosts", "gamma:2", ranks=2, user="bob")
    page = open_console().page
    page.await_text("#tiles [data-key=gamma]", "bob (2)")
    page.await_text("#current-jobs", "You have no job running")
    page.click("nav [href='#/nodes']")
    page.await_text("#node-table [data-key=gamma]", "2 of 2")
    assert "Drain" not in page.text("#node-table")
    assert "setsid" not in page.evaluate("document.body.outerHTML")
    for change in ("drain", "resume", "node-list", "all-node-lists"):
        attempt = f"import('/api.js').then(api => api.post('admin/{change}', {{nodes: 'beta'}})).catch(String)"
        assert "Only an administrator" in page.evaluate(attempt)

    fill_in(page, program="hostname", hosts="gamma")
    page.click("#wait")
    start_job(page)
    page.await_text("#job-state", "waiting")
    page.await_text("#job-facts", "Waiting for")
    os.kill(job.pid, signal.SIGINT)
    job.finish()
    page.await_text("#job-state", "succeeded")


def test_admin_edits_the_node_list_drains_and_checks(cluster, open_console):
    alpha = cluster[0]

    def state_of_beta():
        (node,) = (node for node in json.loads(alpha.admin("mpictl", "nodes", "--json")) if node["name"] == "beta")
        return node["state"], node["reason"]

    page = open_console("root").page
    page.click("nav [href='#/nodes']")
    page.click("[aria-label='Drain beta']")
    page.fill("#answer", f"--fan {MARKUP}")
    page.press("Enter")
    page.await_text("#node-table [data-key=beta]", MARKUP)
    assert state_of_beta() == ("drained", f"--fan {MARKUP}")
    page.click("[aria-label='Resume beta']")
    page.await_text("#node-table [data-key=beta]", "idle")

    listed = page.until("document.getElementById('node-list').value")
    assert listed == "alpha:2, beta:2, gamma:2"
    page.fill("#node-list", "alpha -stop")
    page.click("#save-list")
    page.await_text("#list-result", '"-stop" is not a host')
    page.fill("#node-list", "alpha:1, beta\npc[1-2]")
    page.click("#save-list")
    page.await_text("#node-table [data-key=pc2]", "down")
    assert lines(alpha.run("smpd", "-hosts")) == ["alpha:1", "beta", "pc1", "pc2"]
    page.click("#run-check")
    page.await_text("#check-verdict .bad", "Found")
    assert "pc" in page.text("#check-findings li:has(.bad)")

    page.fill("#node-list", listed)
    page.click("#save-list")
    page.await_text("#node-table [data-key=gamma]", "idle")
    page.click("#run-check")
    page.await_text("#check-verdict", "Found no fault")

    alpha.admin("mpictl", "key", "new")
    for host in cluster:
        host.admin("smpd", "-enrol", input=alpha.admin("mpictl", "key", "export"))
    page.fill("#node-list", "alpha:2 gamma:2 beta:2")
    page.click("#save-lists")
    page.click("#agree")
    page.await_text("#list-result", "done")
    assert cluster[2].run("smpd", "-hosts").stdout.split() == ["alpha:2", "gamma:2", "beta:2"]


def shown_numbers(page):
    numbers = [int(word) for word in page.evaluate("document.getElementById('output').textContent").split()]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert len(numbers) <= 6000
    return numbers


def test_a_million_lines_stay_out_of_memory_and_within_reach(browser, open_console):
    console = open_console()
    page = console.page
    fill_in(page, program="seq", arguments=1000000)
    job = start_job(page)
    page.await_text("#output", "\n1000000\n")
    for _ in range(6):
        first = shown_numbers(page)[0]
        page.until(
            f"(box => (box.scrollTop = 0, parseInt(box.textContent) < {first}))(document.getElementById('output'))"
        )
    assert shown_numbers(page)[-1] < 1000000
    page.click("#output-start")
    page.until("document.getElementById('output').textContent.startsWith('1\\n2\\n')")
    page.until("(box => (box.scrollTop = 1e9, box.textContent.includes('7000')))(document.getElementById('output'))")
    assert shown_numbers(page)[0] > 1

    page.click("#output-save")
    saved = browser.folder / "downloads" / f"job-{job}.txt"
    whole = "".join(f"{number}\n" for number in range(1, 1000001))
    eventually(lambda: saved.exists() and saved.stat().st_size == len(whole), "the output was saved")
    assert saved.read_text() == whole
    assert kibibytes(console.server.pid, "RssAnon") < len(whole) // 1024


def test_one_machine_needs_no_smpd(open_console):
    page = open_console("bob", "--port", 1, "--mca", "nodes", "").page
    page.await_text("#totals", "1 of 1")
    fill_in(page, program=ACTOR, arguments="hello", ranks=3)
    job = start_job(page)
    page.await_text("#job-state", "succeeded")
    assert page.await_text("#output", "rank=2").count("host=beta") == 0
    page.click("nav [href='#/']")
    page.await_text(f"#ended-jobs [data-key='{job}']", "succeeded")


@pytest.mark.long
def test_64_nodes(lab):
    hosts = lab.add_cluster(*(f"pc{number:02}" for number in range(1, 65)))
    with Browser(hosts[0]) as browser:
        console = Console(hosts[0], browser, "alice")
        page = console.page
        page.await_text("#totals", "64 of 64")
        fill_in(page, program="sleep", arguments=1000, ranks=40, hosts="pc[11-50]")
        start_job(page)
        page.click("nav [href='#/']")
        page.await_text("#current-jobs", "pc[11-50]")
        page.await_text("#totals", "40 of 128")
        assert page.evaluate("document.getElementById('tiles').getBoundingClientRect().bottom < innerHeight")
        hosts[63].cut()
        page.await_text("#tiles [data-key=pc64]", "down")
        console.close()
