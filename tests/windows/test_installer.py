"""The life of an installation, in the order of these tests."""

import subprocess
from subprocess import DEVNULL

import pytest
from wine_tools import (
    BUILD,
    DRIVE_C,
    HERE,
    PREFIX,
    eventually,
    finish,
    lines,
    processes_with,
    start,
    sums,
    windows_path,
    wine,
)

PHRASE = 'Тайна | "7" [x]'
FOLDER = DRIVE_C / "Program Files/Tessera"
SYSTEM_LIBRARY = DRIVE_C / "windows/system32/mpi.dll"
SMPD = FOLDER / "bin/smpd.exe"
THROUGH_SERVICE = [FOLDER / "bin/mpiexec.exe", "-port", 8676, "-n", 3]
SERVICE_KEY = r"HKLM\System\CurrentControlSet\Services\tessera-smpd"


def msiexec(folder, verb, msi, properties="", succeeds=True):
    """It parses its command line by rules of its own, so it gets that from a batch file. Gives its log."""
    log = folder / "msi.log"
    command = f"msiexec {verb} {windows_path(msi)} /qn /l*v {windows_path(log)} {properties}"
    (folder / "install.bat").write_text(f"@chcp 65001 >NUL\r\n@{command}\r\n", encoding="utf-8")
    # What Wine starts along with it may outlive it, and would hold a pipe open.
    result = wine("cmd", "/c", windows_path(folder / "install.bat"), stdout=DEVNULL, stderr=DEVNULL)
    assert (result.returncode == 0) == succeeds, log.read_text(errors="replace")
    return log.read_bytes()


def service_processes():
    return processes_with(r"Tessera\bin\smpd.exe")


def machine_path():
    return wine(
        "reg", "query", r"HKLM\System\CurrentControlSet\Control\Session Manager\Environment", "/v", "PATH"
    ).stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("installer")


def test_installs_and_the_service_answers(folder):
    (msi,) = BUILD.glob("*.msi")
    phrase = PHRASE.replace('"', '""')
    log = msiexec(folder, "/i", msi, f'NODES="localhost:3" PHRASE="{phrase}"')
    lines(wine(SMPD, "-status"))
    assert "localhost:3" in wine(SMPD, "-hosts").stdout
    assert SYSTEM_LIBRARY.exists() and (FOLDER / "lib/mpi.lib").exists()
    assert r"C:\Program Files\Tessera\bin" in machine_path()
    for stored in [log, (FOLDER / "etc/password").read_bytes()]:
        assert "Тайна".encode() not in stored and "Тайна".encode("utf-16-le") not in stored


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_job_runs_through_the_service(job, transport):
    assert lines(wine(*THROUGH_SERVICE, "--mca", "transport", transport, job, "compute")) == sums(*["Windows"] * 3)


def test_service_starts_a_job_with_a_copy_of_the_callers_logon(job, tmp_path):
    """Under Wine the service runs as the caller anyway, and looks at the logon only if an account is named."""
    (tmp_path / "account").write_text(f"{lines(wine(THROUGH_SERVICE[0], '-whoami'))[0]}\nunused\n")
    assert lines(wine(*THROUGH_SERVICE, "-pwdfile", tmp_path / "account", job, "compute")) == sums(*["Windows"] * 3)


def test_library_in_system32_finds_the_installation(job):
    assert lines(wine(job, "compute")) == sums("Windows")


def test_stopping_the_service_ends_its_jobs(job, mark):
    mpiexec = start("wine", *THROUGH_SERVICE, job, "linger", mark)
    assert mpiexec.stdout.readline() == "ready\n"
    lines(wine("net", "stop", "tessera-smpd"))
    result = finish(mpiexec)
    assert result.returncode == 1 and "localhost" in result.stderr
    assert wine(SMPD, "-status").returncode != 0
    lines(wine(SMPD, "-start"))


def test_service_obeys_an_enrolled_key():
    mpictl = FOLDER / "bin/mpictl.exe"
    lines(wine(mpictl, "key", "new"))
    assert "has not enrolled" in wine(mpictl, "all", "restart").stderr
    lines(wine(SMPD, "-enrol", text=wine(mpictl, "key", "export").stdout))
    assert lines(wine(mpictl, "all", "set", "deadlock", "warn")) == ["localhost: done."]
    assert "deadlock: warn" in (FOLDER / "etc/mpich.yaml").read_text()
    lines(wine(mpictl, "all", "setphrase", text="another"))
    before = service_processes()
    lines(wine(mpictl, "all", "restart"))
    eventually(lambda: len(now := service_processes()) == 1 and now != before and wine(SMPD, "-status").returncode == 0)
    assert "RUNNING" in wine("sc", "query", "tessera-smpd").stdout


def test_upgrade_ends_no_job_unasked_and_keeps_settings_and_password(folder, job, mark):
    make_msi = HERE.parent.parent / "tools/windows/make-msi"
    actions = BUILD / "tools/windows/installer-actions.dll"
    subprocess.run([make_msi, PREFIX, actions, "99.0.0", folder / "later.msi"], check=True)
    before = {file: file.read_bytes() for file in (FOLDER / "etc").iterdir()}
    mpiexec = start("wine", *THROUGH_SERVICE, job, "linger", mark)
    assert mpiexec.stdout.readline() == "ready\n"
    assert b"a job is running" in msiexec(folder, "/i", folder / "later.msi", succeeds=False).replace(b"\0", b"")
    assert mpiexec.poll() is None
    lines(wine(SMPD, "-stop"))
    finish(mpiexec)
    msiexec(folder, "/i", folder / "later.msi")
    assert len(before) == 2 and before == {file: file.read_bytes() for file in (FOLDER / "etc").iterdir()}
    assert wine("uninstaller", "--list").stdout.count("Tessera") == 1
    assert machine_path().count("Tessera") == 1
    lines(wine(SMPD, "-status"))


def test_removal_leaves_nothing(folder):
    assert wine("reg", "query", SERVICE_KEY).returncode == 0
    msiexec(folder, "/x", folder / "later.msi")
    assert wine("reg", "query", SERVICE_KEY).returncode != 0
    assert not FOLDER.exists() and not SYSTEM_LIBRARY.exists()
    assert "Tessera" not in machine_path()
