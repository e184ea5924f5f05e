"""Programs built with the compiler wrappers, in each ABI."""

import re

import pytest
from installation import build, job, of_mpich_5, ours, output, run


@pytest.fixture(scope="module", params=["mpicc", "mpicc_abi"])
def misuse(request, tmp_path_factory):
    return build(ours(f"bin/{request.param}"), "misuse.c", tmp_path_factory.mktemp("misuse"))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("rank", r"rank 1 failed in MPI_Send: argument dest is 7, but the ranks go from 0 to 1 \(MPI_ERR_RANK\)"),
        ("count", r"rank 1 failed in MPI_Recv: argument count is -5, .*\(MPI_ERR_COUNT\)"),
        ("tag", r"rank 1 failed in MPI_Send_c: argument tag is -9, .*\(MPI_ERR_TAG\)"),
        ("buffer", r"rank 1 failed in MPI_Send: argument buf is a null pointer.*\(MPI_ERR_BUFFER\)"),
        ("output", r"rank 1 failed in MPI_Comm_size: argument size is a null pointer \(MPI_ERR_ARG\)"),
        ("null", r"rank 1 failed in MPI_Barrier: argument comm is MPI_COMM_NULL \(MPI_ERR_COMM\)"),
        ("stale", r"rank 1 failed in MPI_Barrier: argument comm is 0x\w+, .* has been freed \(MPI_ERR_COMM\)"),
        ("kind", r"rank 1 failed in MPI_Barrier: argument comm is 0x\w+, which is not the handle of a communicator"),
        ("uncommitted", r"rank 1 failed in MPI_Send: argument datatype is .*MPI_Type_commit.*\(MPI_ERR_TYPE\)"),
        ("chosen", r"rank 1 failed in MPI_Comm_size: argument size is a null pointer"),
        ("early", r"rank \d failed in MPI_Comm_rank: it was called before MPI_Init"),
        ("late", r"rank \d failed in MPI_Comm_rank: it was called after MPI_Finalize"),
        ("twice", r"rank 1 failed in MPI_Init: .*only once"),
    ],
)
def test_a_fatal_error_names_the_rank_the_call_the_argument_and_its_value(misuse, mistake, message):
    result = run(*job(2, misuse, mistake))
    assert result.returncode in range(1, 126)
    assert re.search(message, result.stderr), result.stderr


@pytest.mark.parametrize("mistake", ["rank", "early", "late"])
def test_the_initial_handler_may_return_errors(misuse, mistake):
    assert output(*job(2, "-initial-errhandler", "MPI_ERRORS_RETURN", misuse, mistake)) == ""


@pytest.mark.parametrize(("wrapper", "survives"), [("mpicc", True), ("mpicc_abi", False)])
def test_only_the_mpich_abi_falls_back_on_the_worlds_handler(wrapper, survives, tmp_path):
    program = build(ours(f"bin/{wrapper}"), "misuse.c", tmp_path)
    for mistake in ("unchosen", "unchosen_window"):
        assert (run(*job(2, program, mistake)).returncode == 0) == survives


def test_an_unknown_initial_handler_is_refused():
    result = run(*job(1, "-initial-errhandler", "ignore", "true"))
    assert result.returncode == 2
    assert "mpi_errors_return" in result.stderr


@pytest.mark.parametrize(("wrapper", "abi"), [("mpicc", "-1.-1"), ("mpicc_abi", "1.0")])
def test_what_differs_between_the_abis_works_in_each(wrapper, abi, tmp_path):
    program = build(ours(f"bin/{wrapper}"), "abi_tour.c", tmp_path, "-pthread", "-O2", "-Wall", "-Werror")
    assert output(*job(2, program), cwd=tmp_path) == f"Tessera, ABI {abi}\n"


def test_a_program_from_mpichs_own_mpicc_abi_runs(tmp_path):
    flags = ["-cc=cc", "-pthread", "-Wl,--enable-new-dtags"]
    program = build(of_mpich_5("bin/mpicc_abi"), "abi_tour.c", tmp_path, *flags)
    environment = {"LD_LIBRARY_PATH": str(ours("lib/libmpi_abi.so.1").parent)}
    assert output(*job(2, program), cwd=tmp_path, env=environment) == "Tessera, ABI 1.0\n"


def test_mpichs_extensions_work_or_say_that_they_do_not(tmp_path):
    assert output(*job(2, build(ours("bin/mpicc"), "extensions.c", tmp_path, "-Wall", "-Werror"))) == "5.0.2 1\n"


def test_pkg_config_gives_mpichs_version_for_mpich_and_ours_for_tessera():
    environment = {"PKG_CONFIG_PATH": str(ours("lib/pkgconfig"))}
    assert output("pkg-config", "--modversion", "mpich", env=environment) == "5.0.2\n"
    version = output("pkg-config", "--modversion", "tessera", env=environment).strip()
    assert f'#define TESSERA_MPI_VERSION "{version}"' in ours("include/mpi.h").read_text()


def test_the_standard_abi_has_large_count_names_for_partitioned_communication(tmp_path):
    program = build(ours("bin/mpicc_abi"), "partitioned.c", tmp_path, "-Wall", "-Werror")
    assert output(*job(1, program)) == "3 4\n"
