"""What Windows does differently for a running rank: its output, its threads, and folders on shares."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from wine_tools import DRIVE_C, HERE, MINGW, MPIEXEC, PREFIX, PROBE, finish, lines, start, wine

PRINTED = ["line"] * 2000


@pytest.fixture(scope="module")
def printer(tmp_path_factory: pytest.TempPathFactory) -> Path:
    program = tmp_path_factory.mktemp("printer") / "printer.exe"
    flags = [f"-I{PREFIX}/include", f"-L{PREFIX}/lib", "-lmpi"]
    subprocess.run([MINGW, "-Wall", "-Werror", HERE / "printer_windows.c", *flags, "-o", program], check=True)
    return program


@pytest.fixture
def share() -> Iterator[Path]:
    folder = DRIVE_C.parent / "dosdevices/unc/server/home"
    (folder / "ann").mkdir(parents=True)
    yield folder
    shutil.rmtree(folder.parent)


@pytest.mark.parametrize("library", ["msvcrt", "ucrtbase", "msvcr120"])
def test_output_shows_while_the_rank_computes(printer: Path, mark: str, library: str) -> None:
    mpiexec = start("wine", MPIEXEC, "-n", 1, printer, library, "never", mark)
    try:
        assert [mpiexec.stdout.readline().strip() for _ in PRINTED] == PRINTED
    finally:
        mpiexec.kill()
    finish(mpiexec)


@pytest.mark.parametrize(
    ("library", "end", "status"),
    [("ucrtbase", "crash", 139), ("ucrtbase", "MPI_Abort", 5), ("ucrtbase", "killed", 6), ("msvcrt", "killed", 6)]
    + [("ucrtbase", "abort", 3), ("msvcrt", "abort", 3)],
)
def test_output_outlasts_a_sudden_end(printer: Path, library: str, end: str, status: int) -> None:
    result = wine(MPIEXEC, "-n", 2, printer, library, end)
    assert (result.returncode, result.stdout.splitlines().count("line")) == (status, len(PRINTED)), result.stderr


def test_deadlock_is_proved_beside_the_loaders_threads(printer: Path) -> None:
    assert "deadlock" in wine(MPIEXEC, "-n", 2, printer, "msvcrt", "deadlock").stderr


@pytest.mark.parametrize("folder", [r"\\server\home", r"\\server\home\ann"])
def test_working_folder_on_a_share_is_accepted(share: Path, folder: str) -> None:
    """Wine then starts the rank elsewhere, so only the search for its program shows the folder."""
    shutil.copy(PROBE, share / folder.removeprefix(r"\\server\home").lstrip("\\") / "there.exe")
    assert wine(MPIEXEC, "-wdir", folder, "there", 7).returncode == 7


def test_what_is_no_folder_or_does_not_suit_a_batch_file_is_refused(share: Path) -> None:
    (share / "run.bat").write_text("@cd\r\n")
    batch = r"\\server\home\run.bat"
    assert "cannot work in the folder" in wine(MPIEXEC, "-wdir", batch, PROBE, 0).stderr
    assert "drive letter with -map" in wine(MPIEXEC, "-wdir", r"\\server\home", batch).stderr


def test_file_that_one_rank_has_opened_is_awaited_by_the_others(job: Path, share: Path) -> None:
    """A second share stands for a node whose client still remembers that the file is missing."""
    stale = share.parent / "stale"
    stale.mkdir()
    (share / "data").touch()
    sections = [job, "read", r"\\server\home\data", ":", job, "read", r"\\server\stale\data"]
    mpiexec = start("wine", MPIEXEC, *sections)
    assert mpiexec.stdout.readline() == "opening\n"
    os.link(share / "data", stale / "data")
    lines(finish(mpiexec))
