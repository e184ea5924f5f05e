"""msmpi.dll against Microsoft's own files, which scripts/install-deps fetches."""

import os
import re
import shutil
from pathlib import Path

import pytest
from wine_tools import DRIVE_C, HERE, MINGW, MPIEXEC, PREFIX, lines, run, sums, windows_path, wine

THEIRS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tessera/msmpi/Library"
OUR_HEADERS = PREFIX / "include/msmpi"
CLANG = ["clang", "--target=x86_64-pc-windows-msvc", "-ffreestanding", "-DMSMPI_NO_SAL"]
GFORTRAN = MINGW.replace("gcc", "gfortran")
# Microsoft's header says MPI 2.0, and has MPI_DATATYPE_NULL for these.
OUR_OWN = {f"MPI_{name}" for name in "VERSION REAL2 REAL16 COMPLEX4 COMPLEX32 INTEGER16".split()}

pytestmark = pytest.mark.skipif(not THEIRS.exists(), reason="scripts/install-deps msmpi has not run")


def build_for_theirs(source, folder):
    program = folder / f"{source.stem}.exe"
    lines(run(MINGW, source, f"-I{THEIRS}/include", THEIRS / "lib/msmpi.lib", "-o", program))
    return program


@pytest.fixture(scope="module")
def their_job(tmp_path_factory):
    return build_for_theirs(HERE / "job.c", tmp_path_factory.mktemp("theirs"))


def exports(folder):
    listing = run("llvm-readobj", "--coff-exports", folder / "bin/msmpi.dll").stdout
    return dict(re.findall(r"Name: (\S+)\s+RVA: (\S+)", listing))


def test_every_name_of_microsofts_is_exported_and_later_ones_too():
    theirs, ours = exports(THEIRS), exports(PREFIX)
    assert len(theirs) > 3000 and theirs.keys() - ours.keys() == set()
    assert {"MPI_Session_init", "MPI_Send_c", "MPI_Neighbor_alltoall", "mpi_psend_init_"} <= ours.keys()


def test_each_spelling_of_a_common_block_is_one_variable():
    def spellings(names):
        blocks = [name for name in names if re.fullmatch("_?mpi(priv[12c]|fcmb[59])_?", name.lower())]
        return {frozenset(name for name in blocks if names[name] == names[one]) for one in blocks}

    assert len(spellings(exports(THEIRS))) == 5 and spellings(exports(PREFIX)) == spellings(exports(THEIRS))


def common_blocks(header):
    found = re.findall(r"^ +common +/(\w+)/(.*)", header.read_text("latin-1").lower(), re.MULTILINE)
    return {name: members.replace(",", " ").split() for name, members in found}


def test_common_blocks_have_microsofts_members():
    theirs = common_blocks(THEIRS / "include/mpif.h")
    assert len(theirs) == 5 and theirs.items() <= common_blocks(OUR_HEADERS / "mpif.h").items()


def c_values(headers, expressions):
    source = "".join(f"long long value{index} = (long long)({each});\n" for index, each in enumerate(expressions))
    assembly = run(
        *CLANG, f"-I{headers}", "-include", "mpi.h", "-include", "stddef.h", "-xc", "-S", "-o-", "-", text=source
    )
    assert assembly.returncode == 0, assembly.stderr
    return dict(zip(expressions, re.findall(r"\.quad\s+(\S+)", assembly.stdout), strict=True))


def test_every_constant_and_size_in_c_is_microsofts():
    header = (THEIRS / "include/mpi.h").read_text("latin-1")
    names = set(
        re.findall(r"^(?:#\s*define|\s)\s*((?:MPI_|MSMPI_MODE|MSMPI_VER)[A-Z0-9_]*)\b[ \t]+[^\s]", header, re.MULTILINE)
    )
    names = {name for name in names if re.search(rf"define\s+{name}\b|{name}\s*= ", header)}
    expressions = sorted(names - OUR_OWN - {"MPI_METHOD", "MPI_BSEND_OVERHEAD"})
    expressions += [f"sizeof({name})" for name in "MPI_Status MPI_Aint MPI_Count MPI_File MSMPI_Lock_queue".split()]
    expressions += [f"offsetof(MPI_Status, MPI_{field})" for field in ("SOURCE", "TAG", "ERROR")]
    assert len(expressions) > 250
    assert c_values(OUR_HEADERS, expressions) == c_values(THEIRS / "include", expressions)


def fortran_values(*headers):
    text = "".join(header.read_text("latin-1").upper() for header in headers)
    values = {}
    for name, value in re.findall(
        r"(\w+) *= *([^,\n]+)[,)]", "\n".join(re.findall("^ +PARAMETER.*", text, re.MULTILINE))
    ):
        if value.startswith("Z'"):
            values[name] = int(value[2:-1], 16)
        elif value in values:
            values[name] = values[value]
        elif not value.startswith("."):
            values[name] = sum(map(int, re.findall(r"-?\d+", value))) % 2**32
    return values


def test_every_constant_in_fortran_is_microsofts():
    theirs = fortran_values(THEIRS / "include/mpif.h", THEIRS / "include/mpifptr.h")
    ours = fortran_values(OUR_HEADERS / "mpif.h")
    different = {name for name, value in theirs.items() if ours.get(name) != value}
    # gfortran goes with MinGW's long double.
    assert len(theirs) > 200 and {name for name in different - OUR_OWN if "LONG_DOUBLE" not in name} == set()


@pytest.mark.parametrize(
    ("headers", "library"),
    [
        (THEIRS / "include", THEIRS / "lib/msmpi.lib"),
        (OUR_HEADERS, PREFIX / "lib/msmpi.lib"),
        (PREFIX / "include", PREFIX / "lib/mpi.lib"),
    ],
    ids=["microsofts", "msmpi", "mpi"],
)
def test_datatypes_suit_microsofts_compiler(headers, library, tmp_path):
    lines(run(*CLANG, f"-I{headers}", "-c", HERE / "msmpi/datatypes.c", "-o", "types.obj", cwd=tmp_path))
    lines(run("lld-link", "/entry:start", "/subsystem:console", "types.obj", library, cwd=tmp_path))
    assert wine(MPIEXEC, "-n", 2, tmp_path / "types.exe").returncode == 200


def test_datatypes_suit_mingws_compiler(tmp_path):
    lines(run(MINGW, HERE / "msmpi/datatypes.c", f"-I{OUR_HEADERS}", f"-L{PREFIX}/lib", "-lmsmpi", cwd=tmp_path))
    assert wine(MPIEXEC, "-n", 2, tmp_path / "a.exe").returncode == 200


def test_extensions_work(tmp_path):
    (version,) = lines(wine(MPIEXEC, build_for_theirs(HERE / "msmpi/extensions_windows.c", tmp_path), cwd=tmp_path))
    assert version.startswith("Tessera") and version.endswith("Microsoft MPI's ABI")


def test_microsofts_fortran_library_runs(tmp_path):
    source = """
      subroutine keep_larger(from, to, count, type)
        integer from, to, count, type
        to = max(from, to)
      end
      include 'mpif.h'
      external keep_larger
      integer code, rank, op, largest, key, copy
      integer(MPI_ADDRESS_KIND) :: value = 40
      logical is_set
      call MPI_Init(code)
      call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
      call MPI_Op_create(keep_larger, .true., op, code)
      call MPI_Allreduce(rank, largest, 1, MPI_INTEGER, op, MPI_COMM_WORLD, code)
      call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, value, code)
      call MPI_Comm_set_attr(MPI_COMM_WORLD, key, value + 1, code)
      call MPI_Comm_dup(MPI_COMM_WORLD, copy, code)
      call MPI_Comm_get_attr(copy, key, value, is_set, code)
      print '(i0)', value + largest
      call MPI_Finalize(code)
      end
    """
    (tmp_path / "user.f90").write_text(source)
    # Microsoft's linker would supply these two for its library.
    support = 'int _fltused; void jump(void); asm("jump: jmp *%rax"); void (*__guard_dispatch_icall_fptr)(void) = jump;'
    (tmp_path / "support.c").write_text(support)
    flags = [
        "-static",
        "-fallow-invalid-boz",
        f"-I{THEIRS}/include",
        THEIRS / "lib/msmpifec.lib",
        THEIRS / "lib/msmpi.lib",
    ]
    lines(run(GFORTRAN, "user.f90", "support.c", *flags, cwd=tmp_path))
    assert lines(wine(MPIEXEC, "-n", 2, tmp_path / "a.exe")) == ["42", "42"]


def test_their_program_shares_a_job_with_ours_and_is_profiled(their_job, job):
    result = wine(MPIEXEC, "-profile", "-n", 2, their_job, "compute", ":", job, "compute")
    assert lines(result) == sums(*["Windows"] * 3) and "MPI_Allreduce" in result.stderr


def test_their_programs_deadlock_is_explained(their_job, mark):
    result = wine(MPIEXEC, "-n", 2, their_job, "deadlock", mark)
    assert result.returncode != 0 and all(word in result.stderr for word in ["deadlock", "MPI_Recv", "tag 7"])


def test_ours_takes_the_place_of_microsofts_dll_on_the_path(their_job):
    result = wine(MPIEXEC, "-n", 2, their_job, "compute", env={"WINEPATH": windows_path(THEIRS / "bin")})
    assert lines(result) == sums("Windows", "Windows")


def test_microsofts_dll_beside_the_program_is_named(their_job, tmp_path):
    for file in [their_job, THEIRS / "bin/msmpi.dll"]:
        shutil.copy(file, tmp_path)
    result = wine(MPIEXEC, "-n", 2, tmp_path / "job.exe", "compute")
    assert result.returncode == 1 and f"Microsoft's {windows_path(tmp_path)}\\msmpi.dll" in result.stderr


def test_microsofts_dll_in_the_working_folder_cannot_run_each_rank_alone(their_job):
    result = wine(MPIEXEC, "-n", 2, their_job, "compute", cwd=THEIRS / "bin")
    assert "of 1" not in result.stdout and "MPI_Init" in result.stdout + result.stderr


def test_microsofts_dll_in_system32_is_named_and_the_advice_works(their_job, tmp_path):
    """Wine does not pass a DLL directory on to a child, so here ours cannot take its place."""
    systems = DRIVE_C / "windows/system32/msmpi.dll"
    assert not systems.exists()
    shutil.copy(THEIRS / "bin/msmpi.dll", systems)
    try:
        result = wine(MPIEXEC, "-n", 2, their_job, "compute")
        assert result.returncode == 1 and "system32\\msmpi.dll" in result.stderr and "beside the" in result.stderr
        for file in [their_job, PREFIX / "bin/msmpi.dll"]:
            shutil.copy(file, tmp_path)
        assert lines(wine(MPIEXEC, "-n", 2, tmp_path / "job.exe", "compute")) == sums("Windows", "Windows")
    finally:
        systems.unlink()


@pytest.mark.parametrize(
    ("dll", "machine", "words"),
    [
        ("impi.dll", "x86_64", "built for Intel MPI"),
        ("mpich2mpi.dll", "i686", "built for MPICH2"),
        ("msmpi.dll", "i686", "32-bit"),
    ],
)
def test_program_of_another_abi_is_named(dll, machine, words, tmp_path):
    (tmp_path / "other.def").write_text(f"LIBRARY {dll}\nEXPORTS\nMPI_Finalize\n")
    architecture = "i386" if machine == "i686" else "i386:x86-64"
    lines(run("llvm-dlltool", "-m", architecture, "-d", "other.def", "-l", "other.lib", cwd=tmp_path))
    source = "int MPI_Finalize(void); int start(void) { return MPI_Finalize(); }"
    lines(
        run(
            "clang", f"--target={machine}-pc-windows-msvc", "-c", "-o", "old.obj", "-xc", "-", text=source, cwd=tmp_path
        )
    )
    lines(run("lld-link", "/entry:start", "/subsystem:console", "old.obj", "other.lib", cwd=tmp_path))
    result = wine(MPIEXEC, tmp_path / "old.exe")
    assert result.returncode == 1 and words in result.stderr
