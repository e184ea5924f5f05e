"""Which bootstrap a rank takes, and ranks under Open MPI's launcher, which speaks PMIx."""

import os
import shutil
from pathlib import Path

import pytest
from jobs import ACTOR, PREFIX, hellos, lines, mpiexec, run

# Open MPI 5 calls it prterun. Debian's is Open MPI 4's.
LAUNCHER = os.environ.get("PRTERUN") or shutil.which("prterun") or shutil.which("mpiexec.openmpi")
LIFECYCLE = ("sh", "-c", 'PMI_RANK=$PMIX_RANK exec "$0" "$1"', PREFIX / "tests/e2e-lifecycle")
CONFORMANCE = PREFIX / "tests/bootstrap/bootstrap-conformance"
PROBE = Path(__file__).parents[1] / "prebuilt/probe.c"
PMIX_RANK = {"PMIX_NAMESPACE": "job", "PMIX_RANK": "1", "SLURM_STEP_NUM_TASKS": "2"}


@pytest.fixture
def launch(tmp_path_factory):
    if not LAUNCHER or not (PREFIX / "lib/tessera/bootstrap-pmix.so").exists():
        pytest.skip("needs Open MPI's launcher, and a Tessera that was built with libpmix")
    own = {"TMPDIR": str(tmp_path_factory.mktemp("ompi"))}

    def under_pmix(*words, env=None):
        return run(LAUNCHER, "--allow-run-as-root", "--oversubscribe", *words, env={**own, **(env or {})})

    return under_pmix


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_ranks_meet_and_know_their_sections(launch, transport):
    result = launch("-n", 2, ACTOR, "hello", ":", "-n", 1, ACTOR, "hello", env={"TESSERA_TRANSPORT": transport})
    assert [(rank["sum"], rank["section"]) for rank in hellos(result)] == [("3", "0"), ("3", "0"), ("3", "1")]
    assert "PMIX ERROR" not in result.stderr


@pytest.mark.parametrize(("role", "said"), [("one-across-finalize", ["counted 4"]), ("free-sends", [])])
def test_finalize_learns_what_any_rank_has_left(launch, role, said):
    assert lines(launch("-n", 4, *LIFECYCLE, role)) == said


def test_pmix_plugin_conforms(launch):
    result = launch("-n", 3, CONFORMANCE, PREFIX / "lib/tessera/bootstrap-pmix.so")
    assert result.returncode == 0 and result.stdout.count("2 tests.") == 3, result.stdout


def test_pmi1_plugin_conforms():
    result = mpiexec("-n", 3, CONFORMANCE, PREFIX / "lib/tessera/bootstrap-pmi1.so")
    assert result.returncode == 0 and result.stdout.count("2 tests.") == 3, result.stdout


def test_ranks_that_a_shell_starts_meet_through_the_example_plugin(tmp_path):
    chosen = {"PLUGIN_PATH": PREFIX / "tests/bootstrap", "BOOTSTRAP": "folder", "TRANSPORT": "shm", "FOLDER_SIZE": 3}
    chosen = {f"TESSERA_{name}": str(value) for name, value in {**chosen, "FOLDER_PATH": tmp_path / "job"}.items()}
    loop = 'for rank in 0 1 2; do TESSERA_FOLDER_RANK=$rank "$0" hello & done; wait'
    assert [rank["sum"] for rank in hellos(run("sh", "-c", loop, ACTOR, env=chosen))] == ["3"] * 3
    assert "another job has used it" in run(ACTOR, "hello", env=chosen).stderr


def test_program_that_a_rank_starts_is_a_job_of_its_own(launch, tmp_path):
    assert lines(run(PREFIX / "bin/mpicc", PROBE, "-o", tmp_path / "probe")) == []
    assert lines(launch("-n", 2, tmp_path / "probe", tmp_path / "probe")) == ["Tessera 1", "Tessera 1", "Tessera 2"]


def test_chosen_bootstrap_that_does_not_fit_the_launcher_is_refused():
    result = run(ACTOR, "hello", env={"TESSERA_BOOTSTRAP": "pmi1", "PMIX_NAMESPACE": "job", "PMIX_RANK": "1"})
    assert result.returncode != 0 and 'setting "bootstrap"' in result.stderr and result.stdout == ""


def test_our_own_agent_is_served_whatever_the_setting():
    assert len(hellos(mpiexec("-n", 2, ACTOR, "hello", env={"TESSERA_BOOTSTRAP": "pmix"}))) == 2


def test_misspelt_bootstrap_is_named():
    result = run(ACTOR, "hello", env={"TESSERA_BOOTSTRAP": "pmi2"})
    assert result.returncode == 2 and 'there is no bootstrap "pmi2"' in result.stderr


def test_only_ranks_under_pmix_need_its_plugin(tmp_path):
    (tmp_path / "bootstrap-pmix.so").write_text("cannot be loaded, as without libpmix")
    broken = {"TESSERA_PLUGIN_PATH": str(tmp_path)}
    assert len(hellos(mpiexec("-n", 2, ACTOR, "hello", env=broken))) == 2
    assert len(hellos(run(ACTOR, "hello", env=broken))) == 1
    assert len(hellos(run(ACTOR, "hello", env={**broken, **PMIX_RANK, "SLURM_STEP_NUM_TASKS": "1"}))) == 1
    result = run(ACTOR, "hello", env={**broken, **PMIX_RANK})
    assert result.returncode == 2 and "needs libpmix" in result.stderr and result.stdout == ""


def test_settings_file_from_before_bootstraps_works(tmp_path):
    file = tmp_path / "mpich.yaml"
    file.write_text(f"transport: [shm, tcp]\nauth: password\nlauncher: auto\nplugin_path: [{tmp_path}]\nnodes: []\n")
    assert len(hellos(mpiexec("-n", 2, ACTOR, "hello", env={"TESSERA_CONFIG": str(file)}))) == 2
