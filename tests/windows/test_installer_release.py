"""An upgrade of the last release. On demand:

TESSERA_RELEASED_MSI=$(tests/windows/build-released-msi) scripts/test-windows -R end-to-end
"""

import os
from pathlib import Path

import pytest
from installer_tools import SERVICE_KEY, machine_path, msiexec, values_of
from wine_tools import BUILD, DRIVE_C, lines, sums, wine

RELEASED = os.environ.get("TESSERA_RELEASED_MSI", "")
FOLDER = DRIVE_C / "Lab tools/MPI"


@pytest.mark.skipif(not RELEASED, reason="TESSERA_RELEASED_MSI is not set")
def test_upgrade_of_the_release_keeps_its_folder_settings_and_password(job: Path, tmp_path: Path) -> None:
    smpd = FOLDER / "bin/smpd.exe"
    msiexec(tmp_path, "/i", Path(RELEASED), r'INSTALLDIR="C:\Lab tools\MPI" NODES="localhost:3" PHRASE="old secret"')
    lines(wine(smpd, "-status"))
    before = {file: file.read_bytes() for file in (FOLDER / "etc").iterdir()}
    old_program = smpd.read_bytes()
    FOLDER.chmod(0o777)  # as a drive's root hands it down

    (msi,) = BUILD.glob("*.msi")
    msiexec(tmp_path, "/i", msi)
    assert len(before) == 2 and before == {file: file.read_bytes() for file in (FOLDER / "etc").iterdir()}
    assert old_program != smpd.read_bytes() == (BUILD / "prefix/bin/smpd.exe").read_bytes()
    assert FOLDER.stat().st_mode & 0o002 == 0 and not (DRIVE_C / "Program Files/Tessera").exists()
    assert wine("uninstaller", "--list").stdout.count("Tessera") == 1
    assert machine_path().count("Lab tools") == 1
    assert r"C:\Lab tools\MPI\bin" in values_of(SERVICE_KEY)["IMAGEPATH"].replace("/", "\\")
    assert "localhost:3" in wine(smpd, "-hosts").stdout
    assert lines(wine(FOLDER / "bin/mpiexec.exe", "-port", 8676, "-n", 3, job, "compute")) == sums(*["Windows"] * 3)

    msiexec(tmp_path, "/x", msi)
    assert not values_of(SERVICE_KEY) and not smpd.exists() and not (FOLDER / "etc").exists()
    assert "Lab tools" not in machine_path()
