"""Our headers against MPICH's: every constant, size and prototype that both have."""

import re

import pytest
from installation import of_debian, of_mpich_5, ours, output, run

PAIRS = {
    "debian": lambda: (ours("include/mpi.h"), of_debian("include/*/mpich/mpi.h")),
    "mpich-5": lambda: (ours("include/mpi.h"), of_mpich_5("include/mpi.h")),
    "standard": lambda: (ours("include/mpi_abi/mpi.h"), of_mpich_5("include/mpi_abi.h")),
}
TYPES = "Aint Count Offset Fint Comm Datatype Errhandler File Group Info Message Op Request Session Win Status".split()

# What MPICH 4.0 has from an older standard, or had to leave out.
OLDER = re.compile(r"MPIX?_(VERSION|SUBVERSION|INTEGER16|Psend_init|Pready_list|Precv_init|COMM_TYPE_NEIGHBORHOOD)$")
# MPICH's own, outside the standard.
EXTENSIONS = re.compile(
    r"MPIX?_(TYPECLASS_LOGICAL|INCLUDED|ABI_H_INCLUDED|PROTO_H_INCLUDED|\w+_FMT_\w+|T_\w+_INVALID)$"
)


@pytest.fixture(params=PAIRS)
def headers(request):
    return PAIRS[request.param]()


def preprocessed(header, *flags):
    return output("cc", "-E", "-P", *flags, f"-I{header.parent}", header)


def constants_in(header):
    macros = set(re.findall(r"^#define (MPIX?_[A-Z0-9_]+) \S", preprocessed(header, "-dM"), re.M))
    enumerations = " ".join(re.findall(r"\benum\b(?! QMPI)[\w\s]*\{(.*?)\}", preprocessed(header), re.S))
    return macros | set(re.findall(r"\bMPIX?_[A-Z0-9_]+\b", enumerations))


def values_under(header, expressions, folder):
    lines = [f'printf("%lld\\n", (long long)(intptr_t)({each}));' for each in expressions]
    source = [f'#include "{header}"', "#include <stdio.h>", "#include <stddef.h>", "#include <stdint.h>"]
    source += ["int MPIR_Dup_fn(MPI_Comm c, int k, void* s, void* i, void* o, int* f) { return 0; }"]
    (folder / "values.c").write_text("\n".join([*source, "int main(void) {", *lines, "}"]))
    output("cc", f"-I{header.parent}", "values.c", "-o", "values", cwd=folder)
    return dict(zip(expressions, output(folder / "values").split()))


def test_constants_and_sizes_are_mpichs(headers, tmp_path):
    mine, theirs = map(constants_in, headers)
    assert sorted(name for name in theirs - mine if not EXTENSIONS.match(name)) == []
    is_older = "#define MPI_VERSION 4" in preprocessed(headers[1], "-dM")
    shared = [name for name in sorted(mine & theirs) if not re.search("DUP_FN|_FMT_", name)]
    shared = [name for name in shared if not (is_older and OLDER.match(name))]
    shared += [f"sizeof(MPI_{name})" for name in TYPES if name != "Fint" or "MPI_Fint" in preprocessed(headers[0])]
    shared += [f"offsetof(MPI_Status, MPI_{field})" for field in ("SOURCE", "TAG", "ERROR")]
    assert len(shared) > 300
    assert values_under(headers[0], shared, tmp_path) == values_under(headers[1], shared, tmp_path)


def prototypes_in(header):
    found = re.finditer(r"^\s*(\w+) (MPIX?_\w+)(\([^;{]*\));", preprocessed(header), re.M)
    return {each[2]: f"{each[1]} ({each[2]}){each[3]};" for each in found}


def test_prototypes_are_mpichs(headers, tmp_path):
    """A compiler refuses to declare a function twice with different types."""
    their_text = preprocessed(headers[1])
    shared = [text for name, text in prototypes_in(headers[0]).items() if re.search(rf"\b{name} ?\(", their_text)]
    assert len(shared) > 500
    (tmp_path / "both.c").write_text("\n".join([f'#include "{headers[1]}"', *shared]))
    errors = run("cc", "-fsyntax-only", f"-I{headers[1].parent}", tmp_path / "both.c", env={"LC_ALL": "C"}).stderr
    conflicts = re.findall(r"error: (.*)", errors)
    assert [each for each in conflicts if not OLDER.match("".join(re.findall(r"'(MPI_\w+)'", each)[:1]))] == []


def test_cxx_names_of_the_types_are_mpichs(headers, tmp_path):
    """Otherwise a C++ library built with one header would not link to a program built with the other."""
    source = tmp_path / "names.cpp"
    # Builds of MPICH differ among themselves in whether a count and an offset are long or long long.
    types = [f"MPI_{name}*" for name in TYPES if name not in ("Fint", "Count", "Offset")]
    source.write_text(f"void takes({', '.join(types)}) {{}}")
    flags = ["-S", "-o", "-", "-DMPICH_SKIP_MPICXX", source]
    names = [re.search(r"_Z5takes\w+", output("c++", "-include", each, f"-I{each.parent}", *flags)) for each in headers]
    assert names[0][0] == names[1][0]


@pytest.mark.parametrize("header", ["include/mpi.h", "include/mpi_abi/mpi.h"])
@pytest.mark.parametrize("language", ["c -std=c99", "c++ -std=c++11"])
def test_header_is_clean_in_older_languages(header, language):
    flags = ["-fsyntax-only", "-pedantic", "-Wall", "-Wextra", "-Werror", "-x", *language.split()]
    assert run("cc", *flags, ours(header)).stderr == ""


def fortran_constants_in(header):
    found = re.findall(r"parameter *\((MPIX?_\w+)=(-?\d+)(-1)?\)", header.read_text(), re.I)
    return {name: int(value) + int(less or 0) for name, value, less in found}


@pytest.mark.parametrize("theirs", [lambda: of_debian("include/*/mpich/mpif.h"), lambda: of_mpich_5("include/mpif.h")])
def test_fortran_constants_are_mpichs(theirs):
    mine = fortran_constants_in(ours("include/mpif.h"))
    wanted = fortran_constants_in(theirs())
    wanted = {name: value for name, value in wanted.items() if not OLDER.match(name) and not EXTENSIONS.match(name)}
    assert len(wanted) > 200
    assert {name: mine.get(name) for name in wanted} == wanted
