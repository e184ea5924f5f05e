"""Jobs on one machine, from an installation that was only copied there."""

import json
import re
import shutil
import subprocess

import pytest
from wine_tools import DRIVE_C, MPIEXEC, PREFIX, PROBE, lines, sums, windows_path, wine

AWKWARD = ["two words", 'say "hi"', "C:\\end\\", '\\"', "", "привет, мир", "*.c", "%PATH%"]


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_job_computes(job, transport):
    assert lines(wine(MPIEXEC, "--mca", "transport", transport, "-n", 3, job, "compute")) == sums(*["Windows"] * 3)


def test_mpirun_finds_a_program_without_its_ending(job):
    assert lines(wine(PREFIX / "bin/mpirun.exe", "-n", 2, "job", "compute", cwd=job.parent)) == sums(*["Windows"] * 2)


def test_nothing_needs_a_dll_of_mingws():
    files = [*PREFIX.rglob("*.exe"), *PREFIX.rglob("*.dll")]
    assert {"smpd.exe", "mpictl.exe", "mpi.dll", "launcher-winsvc.dll"} <= {file.name for file in files}
    headers = subprocess.run(["llvm-readobj", "--coff-imports", *files], check=True, capture_output=True, text=True)
    needed = {name.lower() for name in re.findall(r"Name: (\S+)\.dll", headers.stdout, re.IGNORECASE)}
    windows = "advapi32 bcrypt crypt32 iphlpapi kernel32 mpr msvcrt mswsock ntdll ole32 secur32 shell32 userenv ws2_32"
    assert "kernel32" in needed and needed <= {"mpi", *windows.split()}


def test_program_runs_with_the_dlls_beside_it(job, tmp_path):
    for file in [job, PREFIX / "bin/mpi.dll", *PREFIX.glob("lib/tessera/transport-*.dll")]:
        shutil.copy(file, tmp_path)
    assert lines(wine(tmp_path / "job.exe", "compute")) == sums("Windows")


def test_library_beside_a_program_asks_its_agent_for_the_plugins(job, tmp_path):
    for file in [job, PREFIX / "bin/mpi.dll"]:
        shutil.copy(file, tmp_path)
    assert lines(wine(MPIEXEC, "-n", 2, tmp_path / "job.exe", "compute")) == sums("Windows", "Windows")


def test_program_of_microsofts_abi_links_through_mpi_lib(tmp_path):
    source = """#include <mpi.h>
        int start(void) {
          int sum = 1;
          MPI_Init(0, 0);
          MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
          if (MPI_UNWEIGHTED == MPI_WEIGHTS_EMPTY) sum = 0;
          return MPI_Abort(MPI_COMM_WORLD, 40 + sum);
        }"""
    compiler = ["clang", "--target=x86_64-pc-windows-msvc", "-ffreestanding", "-Wall", "-Werror", f"-I{PREFIX}/include"]
    subprocess.run([*compiler, "-xc", "-c", "-", "-o", "sum.obj"], input=source, text=True, cwd=tmp_path, check=True)
    linker = ["lld-link", "/entry:start", "/subsystem:console", f"/libpath:{PREFIX}/lib", "sum.obj", "mpi.lib"]
    subprocess.run(linker, cwd=tmp_path, check=True)
    assert wine(MPIEXEC, "-n", 3, tmp_path / "sum.exe").returncode == 43


def test_arguments_arrive_unchanged():
    assert wine(MPIEXEC, PROBE, "arguments", *AWKWARD).stdout.splitlines() == AWKWARD


def test_variables_arrive_unchanged():
    value = " ".join(AWKWARD)
    command = [PROBE, "variable", "INHERITED", ":", "-env", "Имя", value, PROBE, "variable", "ИМЯ"]
    assert lines(wine(MPIEXEC, *command, env={"INHERITED": value})) == [value, value]


def test_installation_program_and_folder_may_have_any_names(job, tmp_path):
    folder = tmp_path / "моя папка"
    shutil.copytree(PREFIX, folder / "Тессера MPI")
    shutil.copy(job, folder / "счёт 1.exe")
    mpiexec = [folder / "Тессера MPI/bin/mpiexec.exe", "-wdir", windows_path(folder)]
    assert lines(wine(*mpiexec, PROBE, "folder")) == [windows_path(folder)]
    lines(wine(*mpiexec, "-n", 3, "счёт 1.exe", "write"))
    assert (folder / "результат.txt").read_text() == "012"


def test_program_runs_from_a_shared_folder(job):
    share = DRIVE_C.parent / "dosdevices/unc/files/lab"
    share.mkdir(parents=True)
    shutil.copy(job, share)
    assert lines(wine(MPIEXEC, "-n", 2, r"\\files\lab\job.exe", "compute")) == sums("Windows", "Windows")


def test_input_reaches_rank_0_and_output_is_whole():
    text = "".join(f"строка {number} \x1a\n" for number in range(20_000))
    assert wine(MPIEXEC, "-n", 2, PROBE, "echo", text=text).stdout == text


def test_priority_and_binding_are_applied():
    assert lines(wine(MPIEXEC, "-priority", 1, PROBE, "priority")) == ["0x4000"]
    assert lines(wine(MPIEXEC, "-bind-to", "core", PROBE, "processors")) in (["1"], ["2"])


def test_ranks_spawn_more(job):
    assert lines(wine(MPIEXEC, job, "spawn")) == ["the children's sum is 3"]
    assert lines(wine(MPIEXEC, "--mca", "transport", "tcp", job, "spawn")) == ["the children's sum is 3"]
    assert lines(wine(job, "spawn", env={"WINEPATH": str(PREFIX / "bin")})) == ["the children's sum is 3"]


def test_account_is_saved_shown_and_removed(tmp_path):
    own_name = lines(wine(MPIEXEC, "-whoami"))
    (tmp_path / "account").write_text("LAB\\аня\r\nпароль\r\n", encoding="utf-8-sig")
    lines(wine(MPIEXEC, "-register", "-pwdfile", tmp_path / "account"))
    try:
        assert lines(wine(MPIEXEC, "-whoami")) == ["LAB\\аня"]
        assert "accepts the account LAB\\аня" in wine(MPIEXEC, "-validate").stdout
    finally:
        lines(wine(MPIEXEC, "-remove"))
    assert lines(wine(MPIEXEC, "-whoami")) == own_name
    assert "mpiexec -register" in wine(MPIEXEC, "-validate").stderr


def test_profile_and_trace_are_gathered(job, tmp_path):
    trace = tmp_path / "след.json"
    result = wine(MPIEXEC, "-profile", "-trace", windows_path(trace), "-n", 2, job, "compute")
    assert result.returncode == 0 and re.search(r"MPI_Sendrecv .* 14 ", result.stderr), result.stderr
    assert "MPI_Alltoall" in {event.get("name") for event in json.loads(trace.read_bytes())["traceEvents"]}
