"""Open MPI's binary interface, against Debian's Open MPI or the one in OPENMPI_PREFIX."""

import os
import re
from pathlib import Path

import pytest
from installation import PREFIX, build, job, ours, output
from test_headers import TYPES, constants_in, preprocessed
from test_symbols import exports

OTHER = os.environ.get("OPENMPI_PREFIX")
COMPILERS = {"OMPI_CC": "cc", "OMPI_CXX": "c++", "OMPI_FC": "gfortran"}


@pytest.fixture(autouse=True)
def _system_compilers(monkeypatch):
    for name, compiler in COMPILERS.items():
        monkeypatch.setenv(name, compiler)


def wrapper(name):
    path = Path(OTHER, "bin", name) if OTHER else Path(f"/usr/bin/{name}.openmpi")
    if not path.exists():
        pytest.skip("Debian's libopenmpi-dev is not installed")
    return path


def theirs(kind, name):
    folders = output(wrapper("mpicc"), f"--showme:{kind}dirs").split()
    return next(path for folder in folders if (path := Path(folder, name)).exists())


def library(name="libmpi.so.40"):
    return ours(f"lib/tessera/openmpi/{name}")


def run_on_ours(ranks, program):
    """LD_BIND_NOW finds a missing import, and the loader's complaints go to the output."""
    environment = {"LD_LIBRARY_PATH": str(library().parent), "LD_BIND_NOW": "1"}
    return output(*job(ranks, "sh", "-c", '"$0" 2>&1', program), cwd=program.parent, env=environment)


def built(name, source, folder, *flags):
    return build(wrapper(name), source, folder, "-Wl,--enable-new-dtags", *flags)


def values_under(header, names, folder):
    """A predefined object or callback is given by its symbol."""
    (folder / "names.c").write_text("\n".join(["#include <mpi.h>", *(f"@ {name}" for name in names)]))
    expanded = output("cc", "-E", "-P", f"-I{header.parent}", folder / "names.c").split("@")[1:]
    values = {
        name: found[0] for name, text in zip(names, expanded) if (found := re.findall(r"ompi_\w+|OMPI_\w+", text))
    }
    numbers = [name for name in names if name not in values or not name.isupper() or "_COMM_TYPE_" in name]
    lines = [f'printf("%lld\\n", (long long)(size_t)({each}));' for each in numbers]
    (folder / "values.c").write_text("\n".join(["#include <mpi.h>\n#include <stdio.h>\nint main(void) {", *lines, "}"]))
    output("cc", f"-I{header.parent}", "values.c", "-o", "values", cwd=folder)
    return values | dict(zip(numbers, output(folder / "values").split()))


def test_constants_and_sizes_are_open_mpis(tmp_path):
    mine, original = ours("mpi/bindings/openmpi-c/mpi.h"), theirs("inc", "mpi.h")
    removed = re.findall(r"#define (\w+) THIS_SYMBOL_WAS_REMOVED", preprocessed(original, "-dM"))
    names = constants_in(original) - set(removed)
    # Open MPI 5 has these for fault tolerance and for its own use.
    excused = re.compile("MPI_(ERR_PROC_FAILED|ERR_REVOKED|FT|ATTR_PREDEFINED_KEY_MAX|INFO_KEY_SESSION_PSET_SIZE)")
    assert sorted(name for name in names - constants_in(mine) if not excused.match(name)) == []
    shared = sorted(names & constants_in(mine))
    shared += [f"OMPI_COMM_TYPE_{name}" for name in ("HWTHREAD", "CORE", "L3CACHE", "SOCKET", "NUMA", "CLUSTER")]
    shared += [f"sizeof(MPI_{name})" for name in TYPES if name != "Session"]
    shared += [f"offsetof(MPI_Status, MPI_{field})" for field in ("SOURCE", "TAG", "ERROR")]
    assert len(shared) > 300
    assert values_under(mine, shared, tmp_path) == values_under(original, shared, tmp_path)


def test_fortrans_handles_are_open_mpis():
    text = theirs("inc", "mpif-handles.h").read_text() + theirs("inc", "mpif-io-handles.h").read_text()
    wanted = dict(re.findall(r"parameter \((MPI_\w+)=(\d+)\)", text))
    entries = ours("mpi/bindings/openmpi-fortran/entries.cpp").read_text()
    mine = {name.upper(): value for name, value in re.findall(r"CONSTANT\(ompi_f08_(\w+), (\d+)\)", entries)}
    assert len(wanted) > 95
    assert {name: mine.get(name) for name in wanted} == wanted


def sizes_in(file):
    rows = (line.split() for line in output("nm", "-DS", "--defined-only", file).splitlines())
    return {row[3]: int(row[1], 16) for row in rows if len(row) == 4}


def test_every_predefined_object_has_open_mpis_size():
    names = re.findall(r"extern struct ompi_predefined_\w+ (\w+);", theirs("inc", "mpi.h").read_text())
    original, mine = sizes_in(theirs("lib", "libmpi.so")), sizes_in(library())
    wanted = {name: original[name] for name in names if name in original}
    assert len(wanted) > 100
    assert {name: mine.get(name) for name in wanted} == wanted


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("libmpi", r"P?MPIX?_|OMPI_C_|OMPI_Affinity|ompi_op_set_cxx_callback|mpi_"),
        ("libmpi_mpifh", r"p?mpix?_|P?MPIX?_[A-Z0-9_]+$"),
        ("libmpi_usempi_ignore_tkr", r"_*p?mpix?_"),
        ("libmpi_usempif08", r"_*p?mpix?_(?!.*iso_c_binding)"),
    ],
    ids=["c", "mpif.h", "mpi", "mpi_f08"],
)
def test_all_of_open_mpis_names_are_there(name, pattern):
    wanted = {symbol for symbol in exports(theirs("lib", f"{name}.so")) if re.match(pattern, symbol)}
    assert len(wanted) > 300
    assert sorted(wanted - exports(library(f"{name}.so.40")).keys()) == []


@pytest.mark.parametrize("flags", ["-fPIE -pie", "-fno-pie -no-pie", "-fPIC"])
def test_a_c_program_runs_wherever_its_handles_lie(flags, tmp_path):
    program = built("mpicc", "openmpi.c", tmp_path, "-O2", *flags.split())
    if "no-pie" in flags:
        assert re.search(r"_COPY .* ompi_mpi_comm_world", output("readelf", "--relocs", "--wide", program))
    assert re.fullmatch(r"Tessera .* in Open MPI's ABI\n", run_on_ours(2, program))


@pytest.mark.parametrize("source", ["header.f", "handles_f08.f90"])
def test_a_fortran_program_runs(source, tmp_path):
    assert run_on_ours(2, built("mpifort", source, tmp_path, "-fallow-argument-mismatch")).split() == ["passed"]


def test_a_program_with_the_cxx_bindings_runs(tmp_path):
    if OTHER:
        pytest.skip("Open MPI 5 has no C++ bindings")
    assert run_on_ours(2, built("mpicxx", "openmpi_classes.cpp", tmp_path)) == "11 16 1\n"


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_ranks_of_three_abis_share_a_job(transport, tmp_path):
    sections = []
    for index, compiler in enumerate([wrapper("mpicc"), ours("bin/mpicc"), ours("bin/mpicc_abi")]):
        (tmp_path / str(index)).mkdir()
        sections += [":", "-n", "1", build(compiler, "any_abi.c", tmp_path / str(index), "-Wl,--enable-new-dtags")]
    command = [PREFIX / "bin/mpiexec", "--mca", "transport", transport, *sections[1:]]
    assert output(*command, env={"LD_LIBRARY_PATH": str(library().parent)}) == "9\n"
