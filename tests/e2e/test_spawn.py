import pytest
from jobs import ACTOR, MPIEXEC, Running, await_gone, hellos, lines, mpiexec


def test_children_are_a_world_of_their_own_on_the_same_console():
    result = mpiexec("-n", 2, ACTOR, "spawn", 3, "", ACTOR, "hello")
    assert [rank["size"] for rank in hellos(result)] == ["3"] * 3
    assert lines(result).count("spawned") == 2


def test_children_get_any_arguments_and_the_parents_environment():
    child = f"printf '<%s>' \"$V\" \"$@\"; echo; exec '{ACTOR}' hello"
    result = mpiexec("-l", "-env", "V", "v", ACTOR, "spawn", 1, "", "sh", "-c", child, "sh", "a b", "", "%20=\t")
    assert "[1.0] <v><a b><><%20=\t>" in lines(result)


@pytest.mark.parametrize(
    ("program", "cause"),
    [("/no/such", '"/no/such" was not found'), ("false", "exited with status 1"), ("true", "without calling MPI_Init")],
)
def test_failed_spawn_is_an_error_for_the_caller_and_no_more(program, cause):
    assert cause in "".join(lines(mpiexec(ACTOR, "spawn", 2, "", program)))


def test_spawn_of_a_million_is_an_error_for_the_caller():
    assert lines(mpiexec(ACTOR, "spawn", 1_000_000, "", "/no/such"))[0].startswith("spawn failed")


def test_spawn_on_a_host_that_cannot_be_called_is_an_error_for_the_caller():
    result = mpiexec("-launcher", "ssh", "-launcher-exec", "/no/ssh", ACTOR, "spawn", 1, "elsewhere", ACTOR, "hello")
    assert "cannot run /no/ssh" in "".join(lines(result))


def test_spawn_whose_output_cannot_be_written_is_an_error_for_the_caller(tmp_path):
    (tmp_path / "0").mkdir()
    lines(mpiexec("-outfile-pattern", tmp_path / "%g/out", ACTOR, "spawn", 1, "", ACTOR, "hello"))
    assert "cannot write" in (tmp_path / "0/out").read_text()


def test_failing_child_fails_the_job():
    result = mpiexec(ACTOR, "spawn", 2, "", ACTOR, "abort", 1, 7)
    assert result.returncode == 7 and "rank 1 of spawned job 1" in result.stderr


def test_failing_job_takes_its_children_with_it():
    child = f"echo pid=$$; exec '{ACTOR}' hello"
    with Running(MPIEXEC, ACTOR, "spawn", 2, "", "sh", "-c", child, env={"ACTOR_PARENT_ABORTS": "1"}) as job:
        pids = job.read_pids(2)
        assert job.finish().returncode == 9
        await_gone(pids)
