"""What the packages hold. scripts/check-release installs them on a bare system."""

import shutil

import pytest
from conftest import BUILD, run

ESSENTIALS = [
    "bin/mpiexec",
    "bin/mpirun",
    "bin/smpd",
    "bin/mpicc",
    "include/mpi.h",
    "lib/libmpich.so.12",
    "lib/cmake/Tessera/TesseraConfig.cmake",
    "etc/mpich.yaml",
    "etc/tessera-smpd.service",
    "share/man/man1/mpiexec.1",
    "share/bash-completion/completions/mpiexec",
]


def pack(generator, folder, pattern):
    run("cpack", "-G", generator, "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    [package] = folder.glob(pattern)
    return package


def assert_works(prefix):
    assert [name for name in ESSENTIALS if not (prefix / name).exists()] == []
    assert run(prefix / "bin/mpirun", "-n", 2, "echo", "hello") == "hello\nhello\n"


def test_archive_is_one_movable_folder(tmp_path):
    (tmp_path / "out").mkdir()
    run("tar", "-xf", pack("TGZ", tmp_path, "*.tar.gz"), "-C", tmp_path / "out")
    [prefix] = (tmp_path / "out").iterdir()
    assert_works(prefix)


@pytest.mark.skipif(not (shutil.which("dpkg-shlibdeps") and shutil.which("file")), reason="needs dpkg-dev and file")
def test_debian_package_stays_in_its_prefix_and_marks_the_settings_as_the_admins(tmp_path):
    run("dpkg-deb", "--raw-extract", pack("DEB", tmp_path, "*.deb"), tmp_path / "out")
    assert sorted(entry.name for entry in (tmp_path / "out").iterdir()) == ["DEBIAN", "opt"]
    assert (tmp_path / "out/DEBIAN/conffiles").read_text() == "/opt/tessera/etc/mpich.yaml\n"
    control = (tmp_path / "out/DEBIAN/control").read_text()
    [depends] = [line for line in control.splitlines() if line.startswith("Depends:")]
    assert "libc6" in depends and "mpi" not in depends
    assert_works(tmp_path / "out/opt/tessera")


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("man1/mpiexec.1", r"\-bind\-to OBJECT"),
        ("man1/mpictl.1", r"info [\-\-json]"),
        ("man1/mpicc.1", r"\-compile\-info"),
        ("man1/smpd.1", r"\-restart"),
        ("man5/mpich.yaml.5", "tcp.connect_timeout"),
    ],
)
def test_manual_page_has_the_programs_own_words(prefix, page, words):
    assert words in (prefix / "share/man" / page).read_text()


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("mpiexec -n 2 -bind", "-bind-to"),
        ("mpiexec --mca wait.spin 0 --timeo", "--timeout"),
        ("mpiexec --mca tcp.po", "tcp.ports"),
        ("mpirun --mca transport s", "shm"),
        ("mpiexec -n 2 program -bind", ""),
        ("mpiexec -n 2 program : -bind", "-bind-to"),
        ("mpictl in", "info"),
        ("smpd -seth", "-sethosts"),
    ],
)
def test_bash_completion(prefix, line, offered):
    script = (
        'PATH=$0/bin:$PATH; . "$0/share/bash-completion/completions/$1"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
        '_tessera "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"'
    )
    assert run("bash", "-c", script, prefix, *line.split()).strip() == offered
