"""Fortran programs in each form, under the compiler's flags, and in libraries that are loaded later."""

import shutil

import pytest
from installation import PREFIX, PROGRAMS, build, job, ours, output, run

FORMS = {
    "mpif.h": "implicit none\ninclude 'mpif.h'",
    "mpi": "use mpi\nimplicit none",
    "mpi_f08": "use mpi_f08\nimplicit none",
}


def compile_lines(folder, flags, *lines):
    (folder / "lines.f90").write_text("\n".join([*lines, "end", ""]))
    return run(ours("bin/mpifort"), *flags.split(), "lines.f90", "-o", "lines", cwd=folder, env={"LC_ALL": "C"})


def run_lines(folder, flags, form, declarations, *lines):
    whole = [FORMS[form], "integer(MPI_INTEGER_KIND) :: code", declarations, "call MPI_Init(code)", *lines]
    compiled = compile_lines(folder, flags, *whole, "call MPI_Finalize(code)")
    assert compiled.returncode == 0, compiled.stderr
    return run(*job(1, folder / "lines"))


@pytest.mark.parametrize("source", ["header.f", "module.f90", "sections.f90"])
def test_each_form_works(source, tmp_path):
    program = build(ours("bin/mpifort"), source, tmp_path, "-O2")
    assert output(*job(2, program), cwd=tmp_path).split() == ["passed"]


@pytest.mark.parametrize("source", ["header.f", "module.f90", "handles_f08.f90"])
def test_what_debians_mpich_built_runs(source, tmp_path):
    ours("lib/libmpifort.so.12")
    if not shutil.which("mpifort.mpich"):
        pytest.skip("Debian's mpich is not installed")
    program = build("mpifort.mpich", source, tmp_path, "-fallow-argument-mismatch")
    environment = {"LD_LIBRARY_PATH": str(PREFIX / "lib")}
    assert f"{PREFIX}/lib/libmpichfort.so.12" in output("ldd", program, env=environment)
    assert output(*job(2, program), cwd=tmp_path, env=environment).split() == ["passed"]


@pytest.mark.parametrize("form", FORMS)
def test_a_c_profiler_sees_fortrans_calls_but_not_its_profiling_calls(form, tmp_path):
    profiler = build(ours("bin/mpicc"), "barrier_counter.c", tmp_path, "-c")
    barriers = [f"call {name}(MPI_COMM_WORLD, code)" for name in ("MPI_Barrier", "PMPI_Barrier", "MPI_Barrier")]
    assert run_lines(tmp_path, profiler.name, form, "", *barriers).stdout == "2 barriers\n"


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_a_receive_into_part_of_a_section_changes_only_that_part(transport, tmp_path):
    program = build(ours("bin/mpifort"), "partial_sections.f90", tmp_path, "-O2")
    assert output(*job(2, "--mca", "transport", transport, program), cwd=tmp_path).split() == ["passed"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("flags", ["-fdefault-real-8", "-fdefault-real-8 -fdefault-double-8", "-fdefault-real-16"])
def test_the_clock_survives_wider_reals(form, flags, tmp_path):
    result = run_lines(
        tmp_path,
        flags,
        form,
        "real(8) :: first, last",
        "if (any([kind(MPI_Wtime()), kind(MPI_Wtick()), kind(PMPI_Wtime()), kind(PMPI_Wtick())] /= 8)) error stop 1",
        "first = MPI_Wtime()",
        "last = PMPI_Wtime()",
        "if (.not. (last >= first .and. last < first + 60 .and. MPI_Wtick() > 0 .and. MPI_Wtick() < 1)) error stop 2",
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("module", ["-UF08", "-DF08"])
def test_calls_with_mpis_own_kind_survive_wider_integers(module, tmp_path):
    program = build(ours("bin/mpifort"), "wide_integers.F90", tmp_path, "-fdefault-integer-8", module)
    assert output(*job(2, program)).split() == ["passed"]


@pytest.mark.parametrize("flag", ["-fdefault-integer-8", "-finteger-4-integer-8"])
def test_the_header_refuses_wider_integers(flag, tmp_path):
    result = compile_lines(tmp_path, flag, "include 'mpif.h'")
    assert result.returncode != 0
    assert "needs_4_byte_integers" in result.stderr


@pytest.mark.parametrize("form", ["mpi", "mpi_f08"])
@pytest.mark.parametrize(
    "call",
    [
        "MPI_Comm_rank(MPI_COMM_WORLD, one, code)",
        "MPI_Initialized(flag, code)",
        "MPI_Gatherv(own, own, MPI_BYTE, own, many, [own], MPI_BYTE, own, MPI_COMM_WORLD, code)",
        "MPI_Scatterv(own, [own], many, MPI_BYTE, own, own, MPI_BYTE, own, MPI_COMM_WORLD, code)",
    ],
)
def test_a_wider_integer_for_an_argument_does_not_compile(form, call, tmp_path):
    lines = [FORMS[form], "integer(MPI_INTEGER_KIND) :: own, code", "integer :: one, many(2)", "logical :: flag"]
    assert compile_lines(tmp_path, "-fsyntax-only", *lines, f"call {call}").returncode == 0
    assert compile_lines(tmp_path, "-fsyntax-only -fdefault-integer-8", *lines, f"call {call}").returncode != 0


@pytest.mark.parametrize(
    ("flag", "declared", "datatype"),
    [
        ("-fdefault-integer-8", "integer", "MPI_INTEGER"),
        ("-fdefault-integer-8", "logical", "MPI_LOGICAL"),
        ("-fdefault-real-8", "real", "MPI_REAL"),
        ("-fdefault-real-8", "double precision", "MPI_DOUBLE_PRECISION"),
        ("-fdefault-real-8", "complex", "MPI_COMPLEX"),
    ],
)
def test_a_buffer_that_is_wider_than_its_datatype_is_refused(flag, declared, datatype, tmp_path):
    lines = ["mpi_f08", f"{declared} :: values(2)", f"call MPI_Bcast(values, 2_4, {datatype}, 0_4, MPI_COMM_WORLD)"]
    assert run_lines(tmp_path, "", *lines).returncode == 0
    assert "argument buffer of MPI_Bcast has elements of" in run_lines(tmp_path, flag, *lines).stderr


def test_a_vector_collective_takes_anything_of_the_right_type_for_an_unused_array(tmp_path):
    result = run_lines(
        tmp_path,
        "",
        "mpi",
        "integer :: got(2), table(2, 2) = reshape([7, 1, 1, 7], [2, 2])\ninteger, allocatable :: none(:)",
        "got = [3, 4]",
        "call MPI_Alltoallv(MPI_IN_PLACE, 0, none, [0], got, table(2, 1), [1], MPI_INTEGER, MPI_COMM_SELF, code)",
        "call MPI_Gatherv(5, 1, MPI_INTEGER, got, table(2, 1), table(1, 2), MPI_INTEGER, 0, MPI_COMM_SELF, code)",
        "if (any(got /= [3, 5])) error stop 1",
    )
    assert result.returncode == 0, result.stderr


def test_a_profiler_sees_the_vector_collectives_of_the_module(tmp_path):
    lines = [FORMS["mpi"], "integer :: code", "call MPI_Reduce_scatter(1, code, [1], 2, 3, 4, code)", "end"]
    assert compile_lines(tmp_path, "", *lines, "subroutine MPI_Reduce_scatter()", "print *, 'seen'").returncode == 0
    assert output(tmp_path / "lines").split() == ["seen"]


def run_plugins(folder, loading, compiler, *flags, host_flags=()):
    first, second = folder / "first.so", folder / "second.so"
    output(compiler, "-shared", "-fPIC", *flags, PROGRAMS / "plugin.F90", "-o", first, cwd=folder)
    shutil.copy(first, second)
    host = build(ours("bin/mpicc"), "plugin_host.c", folder, "-Wl,--no-as-needed", "-ldl", *host_flags)
    command = job(2, host, loading, first, second, first)
    return output(*command, env={"LD_LIBRARY_PATH": str(PREFIX / "lib")}).split()


@pytest.mark.parametrize("form", [77, 90, 2008])
@pytest.mark.parametrize("loading", ["local", "deep", "closing"])
def test_special_arguments_are_known_however_a_library_is_loaded(form, loading, tmp_path):
    assert run_plugins(tmp_path, loading, ours("bin/mpifort"), f"-DFORM={form}") == ["passed"] * 2


@pytest.mark.parametrize(
    "flags",
    ["-Wl,-Bsymbolic", "-s -Wl,--version-script=only", "-fuse-ld=gold -Wl,--hash-style=sysv", "-fno-underscoring"],
)
def test_special_arguments_are_known_however_a_library_is_linked(flags, tmp_path):
    (tmp_path / "only").write_text("{ global: use_special_arguments; local: *; };")
    if "gold" in flags and run(ours("bin/mpifort"), "-fuse-ld=gold", "-Wl,--version").returncode != 0:
        pytest.skip("the linker gold is not installed")
    assert run_plugins(tmp_path, "local", ours("bin/mpifort"), "-DFORM=77", *flags.split()) == ["passed"] * 2


@pytest.mark.parametrize("form", [77, 2008])
def test_special_arguments_are_known_where_the_program_has_its_own_copies(form, tmp_path):
    copies = tmp_path / "copies.o"
    flags = [ours("bin/mpifort"), f"-DFORM={form}"]
    output(*flags, "-c", "-fno-pic", PROGRAMS / "plugin.F90", "-o", copies)
    host_flags = ["-no-pie", copies, "-lmpifort", "-lgfortran"]
    assert run_plugins(tmp_path, "deep", *flags, host_flags=host_flags) == ["passed"] * 2


def test_special_arguments_are_known_in_libraries_that_debians_mpich_built(tmp_path):
    ours("lib/libmpifort.so.12")
    if not shutil.which("mpifort.mpich"):
        pytest.skip("Debian's mpich is not installed")
    assert run_plugins(tmp_path, "local", "mpifort.mpich", "-DFORM=77", "-fallow-argument-mismatch") == ["passed"] * 2
