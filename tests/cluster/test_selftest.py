"""mpictl selftest."""

import pytest
from lab import LOCAL, SHARED


def test_a_sound_lab_passes_and_is_left_clean(trio):
    result = trio[0].run("mpictl", "selftest", "--seconds", 1, cwd=f"{SHARED}/alice")
    assert result.returncode == 0, result.stdout
    for part in ("Linux", "nodes = alpha:2", "nodes alpha,beta,gamma: what was written", "every byte has arrived"):
        assert part in result.stdout
    assert list(trio[0].path(f"{SHARED}/alice").glob("tessera-selftest*")) == []


def test_each_nodes_fault_is_reported_with_its_reason(trio):
    alpha, beta, gamma = trio
    beta.path("/etc/nologin").write_text("Being repaired\n")
    gamma.admin("mount", "-o", "bind,ro", f"{SHARED}/alice", f"{SHARED}/alice")
    result = alpha.run("mpictl", "selftest", "--seconds", 1, cwd=f"{SHARED}/alice")
    assert result.returncode == 1
    for part in ("FAULT  node beta", "rejects the account", "FAULT  node gamma", "Read-only file system", "every byte"):
        assert part in result.stdout


def test_one_machine_needs_no_service(lab):
    (alone,) = lab.add_hosts("alone")
    result = alone.run("mpictl", "selftest", "--seconds", 1)
    assert (result.returncode, "every byte has arrived" in result.stdout) == (0, True), result.stdout


@pytest.mark.long
def test_a_folder_that_each_node_has_to_itself_is_found_out_and_senders_wait_a_minute(pair):
    result = pair[0].run("mpictl", "selftest", cwd=LOCAL, timeout=300)
    assert "FAULT  node beta: what was written there is not here" in result.stdout
    assert "every byte has arrived" in result.stdout
