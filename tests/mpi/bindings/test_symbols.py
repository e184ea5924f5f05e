"""What the libraries export."""

import re

import pytest
from installation import of_debian, of_mpich_5, ours, output

C_LIBRARIES = ["lib/libmpi.so.12", "lib/libmpi_abi.so.1"]


def exports(library):
    """Each name's address, and nm's letter for it."""
    rows = (line.split() for line in output("nm", "-D", "--defined-only", library).splitlines())
    return {name: (address, letter) for address, letter, name in rows if name not in ("_edata", "_end", "__bss_start")}


@pytest.mark.parametrize("library", C_LIBRARIES)
def test_only_mpi_is_exported(library):
    assert [name for name in exports(ours(library)) if not re.match("P?MPI[RX]?_", name)] == []


@pytest.mark.parametrize("library", C_LIBRARIES)
def test_each_function_is_a_weak_alias_of_its_profiling_twin(library):
    symbols = exports(ours(library))
    functions = [name for name in symbols if name.startswith("MPI_") and not name.isupper()]
    assert len(functions) > 600
    assert {name: symbols[name] for name in functions} == {name: (symbols[f"P{name}"][0], "W") for name in functions}


@pytest.mark.parametrize("library", C_LIBRARIES)
def test_no_c_library_calls_a_name_that_a_profiler_may_replace(library):
    assert re.findall(r" MPI_[A-Z][a-z_]\w*[a-z]\b", output("readelf", "--relocs", "--wide", ours(library))) == []


@pytest.mark.parametrize(
    ("library", "theirs"),
    [
        ("lib/libmpi.so.12", lambda: of_debian("lib/*/libmpich.so.12")),
        ("lib/libmpi.so.12", lambda: of_mpich_5("lib/libmpi.so.12")),
    ],
)
def test_all_of_mpichs_names_are_there(library, theirs):
    wanted = {name for name in exports(theirs()) if re.match("P?MPIX?_", name)}
    assert sorted(wanted - exports(ours(library)).keys()) == []


def test_all_that_mpichs_header_for_the_standard_abi_declares_is_there():
    """Its library also exports the calls that MPI 3.0 removed."""
    wanted = set(re.findall(r"\b(?:int|double) (P?MPI_\w+)\(", of_mpich_5("include/mpi_abi.h").read_text()))
    assert len(wanted) > 1200
    assert sorted(wanted - exports(ours("lib/libmpi_abi.so.1")).keys()) == []


@pytest.mark.parametrize(
    "theirs", [lambda: of_debian("lib/*/libmpichfort.so.12"), lambda: of_mpich_5("lib/libmpifort.so")]
)
def test_all_of_mpichs_fortran_names_are_there(theirs):
    wanted = {name for name in exports(theirs()) if re.match("p?mpi[rx]*_|mpipriv|mpifcmb|__mpi", name, re.I)}
    missing = wanted - exports(ours("lib/libmpifort.so.12")).keys()
    # Functions that are in our C library, and what only MPICH's own bindings use.
    excused = re.compile(
        r"^P?MPI_Status_|MPI_F_(ARGV|ERRCODES)|^(mpir|MPIR)_|_c_interface|_MOD_\w+(_c2f|_f2c|c2f08|f082c|_assign_)"
    )
    assert sorted(name for name in missing if not excused.search(name)) == []


@pytest.mark.parametrize(
    ("library", "others"),
    [("libmpi", ["libmpich", "libmpicxx", "libmpichcxx"]), ("libmpifort", ["libmpichfort"])],
)
def test_every_name_of_a_library_is_one_file(library, others):
    file = ours(f"lib/{library}.so.12")
    assert [(file.parent / f"{name}.so.12").samefile(file) for name in others] == [True] * len(others)
