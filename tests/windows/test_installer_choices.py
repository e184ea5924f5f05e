"""What the installer does on differing machines. Its files do not matter here, so it has only a few."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from installer_tools import (
    MICROSOFTS_KEY,
    RECORDED,
    RECORDER,
    VARIABLES,
    machine_path,
    make_msi,
    msiexec,
    set_value,
    take_recorded,
    values_of,
)
from wine_tools import DRIVE_C, PREFIX, lines, run, wine

SYSTEM = DRIVE_C / "windows/system32"
OVERRIDES = r"HKCU\Software\Wine\DllOverrides"


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("choices")


@pytest.fixture(scope="module")
def msi(folder: Path) -> Path:
    """Signed with a certificate made for the purpose."""
    for name in ["bin/mpi.dll", "bin/smpd.exe", "etc/mpich.yaml"]:
        file = folder / "prefix" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PREFIX / name if name.startswith("etc") else RECORDER, file)
    key, certificate, both, password = (folder / name for name in ["key.pem", "admin.pem", "admin.pfx", "password"])
    password.write_text("open sesame\n")
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=Lab"]
    lines(run("openssl", *request, "-addext", "extendedKeyUsage=codeSigning", "-keyout", key, "-out", certificate))
    lines(
        run(
            "openssl",
            "pkcs12",
            "-export",
            "-inkey",
            key,
            "-in",
            certificate,
            "-out",
            both,
            "-passout",
            f"file:{password}",
        )
    )
    signing = {"TESSERA_SIGN_CERTIFICATE": str(both), "TESSERA_SIGN_PASSWORD_FILE": str(password)}
    return make_msi(folder / "prefix", "1.0.0", folder / "small.msi", **signing)


@pytest.fixture
def netsh() -> Iterator[None]:
    program = SYSTEM / "netsh.exe"
    wines = program.rename(SYSTEM / "netsh.kept")
    shutil.copy(RECORDER, program)
    set_value(OVERRIDES, "netsh.exe", "native")
    RECORDED.unlink(missing_ok=True)
    yield
    wine("reg", "delete", OVERRIDES, "/v", "netsh.exe", "/f")
    wines.replace(program)
    (DRIVE_C / "refuse").unlink(missing_ok=True)


@pytest.fixture
def microsoft() -> Iterator[None]:
    """Microsoft MPI without its SDK."""
    home = DRIVE_C / "Microsoft MPI"
    (home / "Bin").mkdir(parents=True)
    for file in [home / "Bin/mpiexec.exe", home / "Bin/smpd.exe", SYSTEM / "msmpi.dll"]:
        file.write_text("Microsoft's")
    path = machine_path()
    set_value(VARIABLES, "PATH", rf"C:\first;C:\Microsoft MPI\Bin\;{path}", "REG_EXPAND_SZ")
    set_value(VARIABLES, "MSMPI_BIN", r"C:\Microsoft MPI\Bin")
    set_value(MICROSOFTS_KEY, "InstallRoot", r"C:\Microsoft MPI")
    yield
    set_value(VARIABLES, "PATH", path, "REG_EXPAND_SZ")
    wine("reg", "delete", VARIABLES, "/v", "MSMPI_BIN", "/f")
    wine("reg", "delete", MICROSOFTS_KEY, "/f")
    (SYSTEM / "msmpi.dll").unlink()
    shutil.rmtree(home)


def test_installer_and_its_programs_are_signed(folder: Path, msi: Path) -> None:
    subprocess.run(["msiextract", "-C", folder / "unpacked", msi], check=True, stdout=subprocess.DEVNULL)
    inside = [*(folder / "unpacked").rglob("*.exe"), *(folder / "unpacked").rglob("*.dll")]
    assert len(inside) == 3
    for file in [msi, *inside]:
        lines(run("osslsigncode", "verify", "-CAfile", folder / "admin.pem", "-in", file))


def test_every_program_and_dll_has_the_version() -> None:
    version = lines(wine(PREFIX / "bin/mpictl.exe", "--version"))[0].split()[-1]
    for file in [*PREFIX.rglob("*.exe"), *PREFIX.rglob("*.dll")]:
        after_name = file.read_bytes().rpartition("FileVersion".encode("utf-16-le"))[2]
        assert after_name.lstrip(b"\0").startswith(version.encode("utf-16-le")), file


@pytest.mark.usefixtures("microsoft")
def test_microsoft_mpi_is_left_as_it_is_and_comes_second(folder: Path, msi: Path) -> None:
    before = values_of(VARIABLES)
    ours = r"C:\Program Files\Tessera"
    msiexec(folder, "/i", msi)
    assert values_of(VARIABLES) == before | {
        "PATH": before["PATH"].replace(r"C:\first;", rf"C:\first;{ours}\bin;"),
        "MSMPI_INC": f"{ours}\\include\\msmpi\\",
        "MSMPI_LIB64": f"{ours}\\lib\\",
    }
    msiexec(folder, "/x", msi)
    assert values_of(VARIABLES) == before
    assert values_of(MICROSOFTS_KEY) == {"INSTALLROOT": r"C:\Microsoft MPI"}
    assert (SYSTEM / "msmpi.dll").read_text() == "Microsoft's"


@pytest.mark.usefixtures("netsh")
def test_firewall_stays_shut_on_public_networks_and_a_failure_is_told(folder: Path, msi: Path) -> None:
    (DRIVE_C / "refuse").touch()
    log = msiexec(folder, "/i", msi)
    rules = take_recorded()
    msiexec(folder, "/x", msi)
    assert len(rules) == 2 and all("add rule" in rule and "profile=domain,private" in rule for rule in rules)
    assert b'"Tessera ranks" could not be changed' in log and b"The firewall is not running." in log


def test_folder_that_others_could_change_is_protected_if_empty_and_otherwise_refused(folder: Path, msi: Path) -> None:
    """Wine keeps an access list as the folder's mode."""
    shared = DRIVE_C / "shared"
    shared.mkdir()
    shared.chmod(0o777)
    (shared / "thesis.txt").touch()
    for choice in [r"C:\shared", r"C:\shared\below\Tessera"]:
        assert rb"C:\shared is writable by" in msiexec(folder, "/i", msi, f"INSTALLDIR={choice}", succeeds=False)
        assert list(shared.iterdir()) == [shared / "thesis.txt"] and shared.stat().st_mode & 0o002
    (shared / "thesis.txt").unlink()
    msiexec(folder, "/i", msi, r"INSTALLDIR=C:\shared")
    mode = shared.stat().st_mode
    msiexec(folder, "/x", msi)
    assert mode & 0o002 == 0
