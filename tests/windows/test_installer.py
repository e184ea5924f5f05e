"""The life of an installation, in the order of these tests."""

import os
import signal
import subprocess

import pytest
from installer_tools import (
    MICROSOFTS_KEY,
    RECORDED,
    RECORDER,
    SERVICE_KEY,
    VARIABLES,
    machine_path,
    make_msi,
    msiexec,
    set_value,
    take_recorded,
    values_of,
)
from wine_tools import (
    BUILD,
    DRIVE_C,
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

PHRASE = 'Тайна | "7" [x] sesame'
FOLDER = DRIVE_C / "Lab tools/Tessera"
SYSTEM_LIBRARY = DRIVE_C / "windows/system32/mpi.dll"
SMPD = FOLDER / "bin/smpd.exe"
THROUGH_SERVICE = [FOLDER / "bin/mpiexec.exe", "-port", 8676, "-n", 3]


def shortcuts():
    return list(DRIVE_C.rglob("Start Menu/Programs/Tessera console.lnk"))


def service_processes():
    return processes_with(r"Tessera\bin\smpd.exe")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("installer")


def test_installs_and_the_service_answers(folder):
    (msi,) = BUILD.glob("*.msi")
    phrase = PHRASE.replace('"', '""')
    log = msiexec(folder, "/i", msi, rf'INSTALLDIR="C:\Lab tools\Tessera" NODES="localhost:3" PHRASE="{phrase}"')
    lines(wine(SMPD, "-status"))
    assert "localhost:3" in wine(SMPD, "-hosts").stdout
    assert SYSTEM_LIBRARY.exists() and (FOLDER / "lib/mpi.lib").exists()
    assert r"C:\Lab tools\Tessera\bin" in machine_path()
    assert values_of(VARIABLES)["MSMPI_BIN"] == "C:\\Lab tools\\Tessera\\bin\\"
    assert values_of(MICROSOFTS_KEY) == {"INSTALLROOT": "C:\\Lab tools\\Tessera\\"}
    for stored in [log, (FOLDER / "etc/password").read_bytes()]:
        assert b"sesame" not in stored and "sesame".encode("utf-16-le") not in stored


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_job_runs_through_the_service(job, transport):
    assert lines(wine(*THROUGH_SERVICE, "--mca", "transport", transport, job, "compute")) == sums(*["Windows"] * 3)


def test_service_starts_a_job_with_a_copy_of_the_callers_logon(job, tmp_path):
    """Under Wine the service runs as the caller anyway, and looks at the logon only if an account is named."""
    (tmp_path / "account").write_text(f"{lines(wine(THROUGH_SERVICE[0], '-whoami'))[0]}\nunused\n")
    assert lines(wine(*THROUGH_SERVICE, "-pwdfile", tmp_path / "account", job, "compute")) == sums(*["Windows"] * 3)


def test_library_in_system32_finds_the_installation(job):
    assert lines(wine(job, "compute")) == sums("Windows")


def test_start_menu_opens_the_console_with_no_token_in_a_command_line():
    assert rb"C:\Lab tools\Tessera\libexec\tessera-console.exe" in shortcuts()[0].read_bytes()
    set_value(r"HKCR\.html", "", "recorded")
    set_value(r"HKCR\recorded\shell\open\command", "", f'"{windows_path(RECORDER)}" "%1"')
    RECORDED.unlink(missing_ok=True)
    console = start("wine", FOLDER / "libexec/tessera-console.exe", stdin=subprocess.PIPE, start_new_session=True)
    try:
        address = console.stdout.readline().strip()
        eventually(lambda: RECORDED.exists() and RECORDED.read_text().endswith("\n"))
        (browser,) = take_recorded()
        assert "#token=" in address and address.partition("#token=")[2] not in browser
        page = DRIVE_C / browser.split('"')[-2].removeprefix("C:\\").replace("\\", "/")
        assert f'url={address}"' in page.read_text() and page.stat().st_mode & 0o007 == 0
    finally:
        os.killpg(console.pid, signal.SIGINT)
        finish(console, "\n")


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


def test_upgrade_ends_no_job_unasked_and_keeps_folder_settings_and_password(folder, job, mark):
    make_msi(PREFIX, "99.0.0", folder / "later.msi")
    before = {file: file.read_bytes() for file in (FOLDER / "etc").iterdir()}
    mpiexec = start("wine", *THROUGH_SERVICE, job, "linger", mark)
    assert mpiexec.stdout.readline() == "ready\n"
    assert b"a job is running" in msiexec(folder, "/i", folder / "later.msi", succeeds=False).replace(b"\0", b"")
    assert mpiexec.poll() is None
    lines(wine(SMPD, "-stop"))
    finish(mpiexec)
    assert b"RefuseToMove" in msiexec(folder, "/i", folder / "later.msi", r"INSTALLDIR=C:\other", succeeds=False)
    msiexec(folder, "/i", folder / "later.msi")
    assert not (DRIVE_C / "Program Files/Tessera").exists()
    assert len(before) == 2 and before == {file: file.read_bytes() for file in (FOLDER / "etc").iterdir()}
    assert wine("uninstaller", "--list").stdout.count("Tessera") == 1
    assert machine_path().count("Tessera") == 1
    lines(wine(SMPD, "-status"))


def test_removal_leaves_nothing(folder):
    assert wine("reg", "query", SERVICE_KEY).returncode == 0
    msiexec(folder, "/x", folder / "later.msi")
    assert wine("reg", "query", SERVICE_KEY).returncode != 0
    assert not FOLDER.exists() and not SYSTEM_LIBRARY.exists()
    assert "Tessera" not in str(values_of(VARIABLES)) and not shortcuts()
    assert wine("reg", "query", MICROSOFTS_KEY).returncode != 0
