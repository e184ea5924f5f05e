"""Starting and ending MPI: sessions, connected jobs and forked children."""

import shutil

import pytest
from jobs import MPIEXEC, PREFIX, lines, run

PROGRAM = PREFIX / "tests" / "e2e-lifecycle"


@pytest.fixture(params=["shm", "tcp"])
def play(request, tmp_path):
    def run_role(role, launcher=(MPIEXEC, "-n", 4)):
        return run(*launcher, PROGRAM, role, cwd=tmp_path, env={"TESSERA_TRANSPORT": request.param})

    return run_role


def test_some_ranks_meet_before_another_has_opened_a_session(play):
    assert lines(play("late-rank")) == ["counted 3", "counted 4"]


def test_a_rank_need_not_use_mpi_beside_sessions(play):
    assert lines(play("idle-rank")) == ["counted 3"]


def test_waiting_for_a_rank_that_never_opened_a_session_is_reported(play):
    result = play("missing-rank")
    assert result.returncode == 1 and "MPI_Comm_create_from_group" in result.stderr and "rank 3: ended" in result.stderr


@pytest.mark.parametrize(
    ("role", "said"),
    [
        ("after-finalize", ["counted 4"] * 2),
        ("some-after-finalize", ["counted 3"]),
        ("one-across-finalize", ["counted 4"]),
    ],
)
def test_sessions_work_after_finalize(play, role, said):
    assert lines(play(role)) == said


def test_a_session_works_after_finalize_without_a_launcher(play):
    assert lines(play("after-finalize", ())) == ["counted 1"] * 2


@pytest.mark.skipif(not shutil.which("mpiexec.mpich"), reason="Hydra is not installed")
@pytest.mark.parametrize("role", ["after-finalize", "one-across-finalize", "fork-between-sessions"])
def test_sessions_work_under_another_launcher(play, role):
    assert set(lines(play(role, ("mpiexec.mpich", "-n", 4)))) == {"counted 4"}


def test_a_rank_may_skip_its_exit_handlers_after_finalize(play):
    assert lines(play("quick-exit-after-finalize")) == []


@pytest.mark.parametrize("role", ["fork-in-world", "fork-between-sessions"])
def test_the_exit_of_a_forked_child_leaves_the_job_alone(play, role):
    assert lines(play(role)) == ["counted 4"] * 2


@pytest.mark.parametrize("launcher", [(MPIEXEC, "-n", 2), ()], ids=["mpiexec", "alone"])
def test_finalize_waits_for_connected_processes(play, launcher, tmp_path):
    assert lines(play("children-finalize-first", launcher)) == []
    assert (tmp_path / "finalized").exists()


@pytest.mark.parametrize("role", ["parents-free", "all-disconnect"])
def test_children_end_once_their_parents_have_let_go(play, role):
    assert lines(play(role, (MPIEXEC, "-n", 2))) == []


def test_a_freed_send_that_nobody_receives_does_not_hold_up_finalize(play):
    assert lines(play("free-sends")) == []


def test_a_parent_keeps_no_memory_of_children_that_have_ended(play):
    assert lines(play("farm-tasks", (MPIEXEC, "-n", 1))) == []


def test_children_are_spawned_whatever_the_eager_limit(tmp_path):
    no_eager = ("--mca", "shm.eager", 0, "--mca", "eager.budget", 0)
    assert lines(run(MPIEXEC, *no_eager, "-n", 2, PROGRAM, "all-disconnect", cwd=tmp_path)) == []


def test_one_rank_runs_under_a_launcher_that_speaks_only_pmix():
    assert lines(run(PROGRAM, "world", env={"PMIX_RANK": "0", "SLURM_STEP_NUM_TASKS": "1"})) == []


def test_sockets_leave_the_program_its_descriptors():
    limited = ("prlimit", "--nofile=40:4096", PROGRAM, "open-files-beside-sockets")
    assert lines(run(MPIEXEC, "--mca", "transport", "tcp", "-n", 48, *limited)) == []
