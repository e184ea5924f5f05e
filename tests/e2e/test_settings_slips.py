"""What mpiexec says about slips in mpich.yaml, and that the shipped file invites none."""

import json
import re
from pathlib import Path

from jobs import PREFIX, mpiexec, run

SHIPPED = (Path(__file__).parents[2] / "etc/mpich.yaml").read_text()


def with_file(tmp_path, text):
    (tmp_path / "m.yaml").write_text(text)
    return {"TESSERA_CONFIG": str(tmp_path / "m.yaml")}


def test_each_commented_line_of_the_shipped_file_works_alone_and_shows_the_default(tmp_path):
    def values(text):
        result = run(PREFIX / "bin/mpictl", "info", "--json", env=with_file(tmp_path, text))
        assert result.returncode == 0, result.stderr
        return {setting["name"]: setting["value"] for setting in json.loads(result.stdout)["settings"]}

    defaults = values("")
    shown = re.findall(r"^#(\S.*)", SHIPPED, re.MULTILINE)
    assert len(shown) > 20
    for line in shown:
        assert values(SHIPPED.replace(f"\n#{line}", f"\n{line}")) == defaults, line
    result = mpiexec("true", env=with_file(tmp_path, re.sub(r"^#(?=\S)", "", SHIPPED, flags=re.MULTILINE)))
    assert (result.returncode, result.stderr) == (0, "")


def test_password_in_place_of_the_word_is_not_shown(tmp_path):
    result = mpiexec("true", env=with_file(tmp_path, SHIPPED.replace("auth: password", "auth: hunter2")))
    assert result.returncode == 2 and "smpd -setphrase" in result.stderr and "hunter2" not in result.stderr


def test_slip_that_does_not_concern_the_job_draws_one_warning(tmp_path):
    for line, remedy in (("smpd.accounts: [ada]", "THERE=HERE"), ("tcp.ports=50000", "no equals sign")):
        result = mpiexec("-n", 2, PREFIX / "tests/e2e-actor", "hello", env=with_file(tmp_path, f"{SHIPPED}{line}\n"))
        assert result.returncode == 0 and result.stderr.count(remedy) == 1, result
