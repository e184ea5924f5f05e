"""Making installers, running them, and seeing what they have done."""

import os
import subprocess
from pathlib import Path
from subprocess import DEVNULL

from wine_tools import BUILD, DRIVE_C, HERE, lines, windows_path, wine

RECORDER = BUILD / "tests/windows/recorder.exe"
RECORDED = DRIVE_C / "recorded.txt"
VARIABLES = r"HKLM\System\CurrentControlSet\Control\Session Manager\Environment"
MICROSOFTS_KEY = r"HKLM\Software\Microsoft\MPI"
SERVICE_KEY = r"HKLM\System\CurrentControlSet\Services\tessera-smpd"


def make_msi(prefix: Path, version: str, msi: Path, **variables: str) -> Path:
    command = [HERE.parent.parent / "tools/windows/make-msi", prefix, BUILD / "tools/windows/installer-actions.dll"]
    subprocess.run([*command, version, msi], check=True, env={**os.environ, **variables})
    return msi


def msiexec(folder: Path, verb: str, msi: Path, properties: str = "", succeeds: bool = True) -> bytes:
    """It parses its command line by rules of its own, so it gets that from a batch file. Gives its log."""
    log = folder / "msi.log"
    command = f"msiexec {verb} {windows_path(msi)} /qn /l*v {windows_path(log)} {properties}"
    (folder / "install.bat").write_text(f"@chcp 65001 >NUL\r\n@{command}\r\n", encoding="utf-8")
    # What Wine starts along with it may outlive it, and would hold a pipe open.
    result = wine("cmd", "/c", windows_path(folder / "install.bat"), stdout=DEVNULL, stderr=DEVNULL)
    assert (result.returncode == 0) == succeeds, log.read_text(errors="replace")
    return log.read_bytes()


def values_of(key: str) -> dict[str, str]:
    rows = (line.strip().split("    ", 2) for line in wine("reg", "query", key).stdout.splitlines())
    return {row[0].upper(): row[2] for row in rows if len(row) == 3}


def set_value(key: str, name: str, value: str, kind: str = "REG_SZ") -> None:
    lines(wine("reg", "add", key, "/v", name, "/t", kind, "/d", value, "/f"))


def machine_path() -> str:
    return values_of(VARIABLES)["PATH"]


def take_recorded() -> list[str]:
    text = RECORDED.read_text()
    RECORDED.unlink()
    return text.splitlines()
