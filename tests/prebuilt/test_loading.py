"""Under our mpiexec, our library is the one that loads, and nothing else changes."""

import shutil
import sys

import pytest
from programs import MPIEXEC, PREFIX, PROBE, build, lab, library_of, lines, mpiexec, needs, run

LOADER_VARIABLES = "echo $LD_AUDIT/$GLIBC_TUNABLES/$LSAN_OPTIONS$TSAN_OPTIONS$VALGRIND_OPTS"
VERSION_OF = """
import ctypes, sys
text = ctypes.create_string_buffer(8192)
[ctypes.CDLL(name) for name in sys.argv[1:]][-1].MPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
print(text.value.decode())
"""


def quietly(result):
    assert result.stderr == ""
    return lines(result)


def test_our_library_beats_an_rpath(for_mpich):
    assert quietly(mpiexec("-n", 3, for_mpich)) == ["Tessera 3"]


def test_programs_for_two_mpis_share_a_job(for_mpich, for_open_mpi):
    assert quietly(mpiexec("-n", 2, for_open_mpi, ":", for_mpich)) == ["Tessera 3"]


def test_our_library_loads_on_every_node(for_mpich, for_open_mpi):
    if why := lab.obstacle():
        pytest.skip(why)
    with lab.Lab(PREFIX) as hosts:
        shutil.copy(for_mpich, hosts.shared / "for-mpich")
        shutil.copy(for_open_mpi, hosts.shared / "for-open-mpi")
        alpha, _ = hosts.add_cluster("alpha", "beta")
        job = ("mpiexec", "-host", "beta", "./for-mpich", ":", "-host", "alpha", "./for-open-mpi")
        assert quietly(alpha.run(*job, env={"LD_LIBRARY_PATH": ""})) == ["Tessera 2"]


def test_keep_mpi_leaves_a_program_on_its_own_library(for_mpich):
    assert quietly(mpiexec("-keep-mpi", "-n", 2, for_mpich)) == ["MPICH 2"]


def test_nested_job_that_keeps_its_mpi_gets_none_of_the_outer_jobs_variables(for_mpich):
    own = {"GLIBC_TUNABLES": "glibc.malloc.check=0", "LSAN_OPTIONS": "", "TSAN_OPTIONS": "", "VALGRIND_OPTS": ""}
    said = quietly(mpiexec(MPIEXEC, "-keep-mpi", for_mpich, LOADER_VARIABLES, env=own))
    assert said == ["/glibc.malloc.check=0/", "MPICH 1"]


def test_program_that_a_rank_starts_is_a_job_of_its_own_on_our_library(for_mpich):
    assert quietly(mpiexec("-n", 2, for_mpich, for_mpich)) == ["Tessera 1", "Tessera 1", "Tessera 2"]


@pytest.mark.parametrize("how", ["soname", "path", "file", "link", "unversioned"])
@pytest.mark.parametrize(("soname", "abi"), [("libmpich.so.12", "MPICH"), ("libmpi.so.40", "Open MPI")])
def test_library_that_python_opens_is_ours(tmp_path, how, soname, abi):
    path = library_of(soname)
    (tmp_path / "libmpi.so").symlink_to(path)
    names = {"path": [path], "file": [path.resolve()], "link": ["./libmpi.so"], "unversioned": [soname, "libmpi.so"]}
    (said,) = quietly(mpiexec(sys.executable, "-c", VERSION_OF, *names.get(how, [soname]), cwd=tmp_path))
    assert said.startswith("Tessera") and abi in said


@pytest.mark.parametrize("folder", ["a:b", "a b", "long" * 63], ids=["colon", "space", "long"])
def test_installation_may_have_any_path(tmp_path, for_mpich, folder):
    for part in ("bin/mpiexec", "libexec/tessera-agent", "libexec/tessera-audit.so", "lib/libmpich.so.12"):
        (tmp_path / folder / part).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PREFIX / part, tmp_path / folder / part)
    (tmp_path / folder / "lib/tessera").symlink_to(PREFIX / "lib/tessera")
    assert quietly(run(tmp_path / folder / "bin/mpiexec", "-n", 2, for_mpich)) == ["Tessera 2"]


def test_program_without_mpi_gets_no_other_library():
    def libraries(*launcher):
        return {line.split()[-1] for line in lines(run(*launcher, "cat", "/proc/self/maps")) if ".so" in line}

    assert libraries(MPIEXEC) - libraries() == {str(PREFIX / "libexec/tessera-audit.so")}


@pytest.mark.parametrize("how", ["linked", "preloaded"])
def test_profiler_still_stands_before_the_library(tmp_path, how):
    source = '#include <mpi.h>\n#include <stdio.h>\nint MPI_Finalize(void) { puts("seen"); return PMPI_Finalize(); }'
    profiler = build("mpicc.mpich", tmp_path / "libmpiP.so", "-shared", "-fPIC", source=source)
    program = build("mpicc.mpich", tmp_path / "probe", PROBE, *([profiler] if how == "linked" else []))
    preload = ["-genv", "LD_PRELOAD", profiler] if how == "preloaded" else []
    assert quietly(mpiexec(*preload, "-n", 2, program)) == ["Tessera 2", "seen", "seen"]


@pytest.mark.parametrize("sanitizer", ["address", "leak", "thread"])
def test_sanitized_program_runs(tmp_path, sanitizer):
    program = build("mpicc.mpich", tmp_path / "probe", PROBE, f"-fsanitize={sanitizer}")
    # ThreadSanitizer of GCC 12 cannot cope with the address randomisation of newer kernels.
    assert quietly(mpiexec("-n", 2, "setarch", "-R", program)) == ["Tessera 2"]


def test_leak_is_still_found(tmp_path):
    source = "#include <stdlib.h>\nint main(void) { for (int i = 0; i < 9; ++i) *(char*)malloc(77) = 0; }"
    result = mpiexec("setarch", "-R", build("cc", tmp_path / "leaks", "-fsanitize=address", source=source))
    assert result.returncode != 0 and "detected memory leaks" in result.stderr


def test_leak_sanitizer_does_not_misread_dynamic_tls(tmp_path):
    source = "__thread void* kept[4]; void keep(void* block) { kept[0] = block; }"
    library = build("cc", tmp_path / "libkeep.so", "-shared", "-fPIC", source=source)
    # It takes a block that lies 16 bytes into a page for one of an old glibc's, with a header.
    source = """#include <stdlib.h>
        void keep(void*);
        int main(void) {
          for (size_t last = 0; (last + 48) % 4096 != 16;) free((void*)(last = (size_t)malloc(32)));
          keep(malloc(50));
        }"""
    program = build("cc", tmp_path / "program", "-fsanitize=address", library, source=source)
    assert quietly(mpiexec("setarch", "-R", program)) == []


def test_valgrind_finds_nothing_to_report_and_keeps_a_program_with_large_tls(tmp_path):
    library = build("cc", tmp_path / "libroom.so", "-shared", "-fPIC", source="__thread char room[1 << 16];")
    program = build("mpicc.mpich", tmp_path / "probe", PROBE, "-Wl,--no-as-needed", library, "-Wl,--as-needed")
    said = quietly(mpiexec(needs("valgrind"), "-q", program, "grep -q memcheck /proc/$PPID/maps && echo memcheck"))
    assert said == ["Tessera 1", "memcheck"]


@pytest.fixture(scope="module")
def large_tls(tmp_path_factory):
    """A program that says how it was started, with a library that needs 1 MiB of static TLS."""
    folder = tmp_path_factory.mktemp("tls")
    source = "__thread char room[1 << 20]; int touch(void) { return room[12345]; }"
    library = build("cc", folder / "libroom.so", "-shared", "-fPIC", "-ftls-model=initial-exec", source=source)
    source = """#include <stdio.h>
        #include <stdlib.h>
        int touch(void);
        int main(int count, char** words) {
          while (*words) puts(*words++);
          fflush(stdout);
          return touch() + system("cat /proc/$PPID/comm; readlink /proc/$PPID/exe; echo $GLIBC_TUNABLES >&2");
        }"""
    return build("cc", folder / "program", library, source=source)


@pytest.mark.parametrize("how", ["link", "script"])
def test_program_with_large_static_tls_starts_as_it_would_alone(tmp_path, large_tls, how):
    alias = tmp_path / "alias"
    if how == "link":
        alias.symlink_to(large_tls)
    else:
        alias.write_text(f"#!{large_tls} option\n")
        alias.chmod(0o755)
    result = mpiexec(alias, "", "a b")
    assert (result.returncode, result.stdout) == (0, run(alias, "", "a b").stdout)
    assert result.stderr == mpiexec("printenv", "GLIBC_TUNABLES").stdout


def test_two_abis_in_one_process_are_named_once(tmp_path):
    source = "#include <mpi.h>\nint start(void) { return MPI_Init(0, 0); }"
    library = build("mpicc.openmpi", tmp_path / "libsolver.so", "-shared", "-fPIC", source=source)
    program = build("mpicc.mpich", tmp_path / "probe", PROBE, "-Wl,--no-as-needed", "-lmpich", library)
    result = mpiexec("-n", 3, program)
    assert (result.returncode, result.stdout) == (127, "")
    assert result.stderr.count("the program needs libmpich.so.12, of MPICH") == 1
    assert result.stderr.count(f"{library} needs libmpi.so.40, of Open MPI") == 1
    assert "libmpi.so.40" in mpiexec("ldd", program).stdout


@pytest.mark.parametrize("binding", ["now", "lazy"])
def test_symbol_that_we_lack_is_named_once_with_the_remedy(tmp_path, binding):
    source = "void MPI_Init() {} void MPIX_Vendors_own(void) {}"
    library = build("cc", tmp_path / "libmpi.so.12", "-shared", "-fPIC", "-Wl,-soname,libmpi.so.12", source=source)
    source = "void MPI_Init(), MPIX_Vendors_own(void); int main(void) { MPI_Init(0L, 0L); MPIX_Vendors_own(); }"
    program = build("cc", tmp_path / "program", library, f"-Wl,-z,{binding},-rpath,{tmp_path}", source=source)
    result = mpiexec("-n", 3, program)
    assert result.returncode == 127 and result.stderr.count("undefined symbol: MPIX_Vendors_own") == 1
    assert result.stderr.count("-keep-mpi") == 1
    assert quietly(mpiexec("-keep-mpi", "-n", 3, program)) == []


def test_rank_on_another_mpi_is_reported_once(for_mpich):
    result = mpiexec("-n", 3, "env", "-u", "LD_AUDIT", for_mpich)
    assert lines(result) == ["MPICH 3"]
    assert result.stderr.count("runs on another MPI library") == 1


@pytest.mark.parametrize("wrapper", [["env", "-i"], ["sh", "-c", 'env - A=1 "$0"; true']], ids=["direct", "script"])
def test_rank_behind_a_cleared_environment_is_reported_once(for_mpich, wrapper):
    result = mpiexec("-n", 2, *wrapper, for_mpich)
    assert lines(result) == ["MPICH 1"] * 2
    assert result.stderr.count('ran "env -i"') == 1


def test_cleared_environment_beside_the_rank_is_not_reported(for_mpich):
    assert quietly(mpiexec("-n", 2, "sh", "-c", 'env -i true; "$0"', for_mpich)) == ["Tessera 2"]


def test_check_passes_only_a_job_that_it_has_seen(for_mpich):
    assert mpiexec("-check", "-n", 2, for_mpich).returncode == 0
    for unseen in (["-keep-mpi"], ["env", "-u", "LD_AUDIT"], ["env", "-i"]):
        result = mpiexec("-check", "-n", 2, *unseen, for_mpich)
        assert result.returncode == 1 and "no mistake was found" not in result.stderr
