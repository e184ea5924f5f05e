import os
import shutil

import pytest
from jobs import ACTOR, MPIEXEC, PREFIX, hellos, lines, mpiexec, run

RANK = ("sh", "-c", "echo $PMI_RANK/$PMI_SIZE")


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    "flags",
    ["-n 2", "--np 2", "--np=2", "-host localhost:2", "-H localhost,localhost", "-hosts 1 localhost 2", "-ppn 2",
     "-map-by ppr:2:node", "--oversubscribe --allow-run-as-root -n 2", "-localonly -hosts nowhere:2"],
)  # fmt: skip
def test_each_way_of_asking_for_two_ranks(flags):
    assert lines(mpiexec(*flags.split(), *RANK)) == ["0/2", "1/2"]


def test_mpirun_is_mpiexec():
    assert lines(run(PREFIX / "bin" / "mpirun", *RANK)) == ["0/1"]


def test_more_ranks_than_cores_make_one_job():
    count = 2 * os.cpu_count() + 1
    said = hellos(mpiexec("-n", count, ACTOR, "hello"))
    assert [int(rank["rank"]) for rank in said] == list(range(count))
    assert {(rank["sum"], rank["neighbours"]) for rank in said} == {(str(sum(range(count))), str(count))}


def test_everything_after_the_program_is_the_programs():
    words = ["-n", "3", "", "a b", "$HOME;'\"", "--help", "é\n"]
    assert mpiexec("printf", "[%s]", *words).stdout == "".join(f"[{word}]" for word in words)


def test_sections_are_one_world():
    said = hellos(mpiexec("-n", 1, ACTOR, "hello", ":", "-n", 2, ACTOR, "hello"))
    assert [(rank["section"], rank["size"]) for rank in said] == [("0", "3"), ("1", "3"), ("1", "3")]


def test_config_file_has_a_section_a_line(tmp_path):
    file = tmp_path / "job"
    file.write_bytes(b"\xef\xbb\xbf# a job\r\n-n 2 echo 'a b'\r\n\r\n-env V c \\\r\n  printenv V # last\r\n")
    assert lines(mpiexec("-configfile", file)) == ["a b", "a b", "c"]


def test_local_ranks_are_numbered():
    assert lines(mpiexec("-n", 2, "sh", "-c", "echo $MPI_LOCALRANKID/$MPI_LOCALNRANKS")) == ["0/2", "1/2"]


def test_variables_of_a_section_win_over_the_jobs():
    show = ("sh", "-c", "echo $PMI_RANK $A $B $C $D")
    result = mpiexec(
        "-genv", "A", "-1", "-genv", "B=2", "-x", "C=3", "-env", "A", "own", *show, ":", *show, env={"D": "4"}
    )
    assert lines(result) == ["0 own 2 3 4", "1 -1 2 3 4"]


@pytest.mark.parametrize(("flags", "kept"), [("-envnone", ""), ("-envlist A,Z", "A"), ("-envnone -x B", "B")])
def test_variables_can_be_held_back(flags, kept):
    assert lines(mpiexec(*flags.split(), "sh", "-c", "echo $A$B", env={"A": "A", "B": "B"})) == [kept]


def test_folder_and_path_apply_to_their_section(tmp_path):
    script(tmp_path / "tools" / "where", "#!/bin/sh\npwd\n")
    result = mpiexec("-wdir", "tools", "./where", ":", "-path", tmp_path / "tools", "where", cwd=tmp_path)
    assert lines(result) == [str(tmp_path), str(tmp_path / "tools")]


def test_program_in_the_working_folder_is_found(tmp_path):
    script(tmp_path / "mine", "#!/bin/sh\necho found\n")
    assert lines(mpiexec("mine", cwd=tmp_path)) == ["found"]


def test_settings_reach_the_ranks():
    assert lines(mpiexec("-envnone", "-channel", "sock", "printenv", "TESSERA_TRANSPORT")) == ["tcp"]


def test_relative_paths_in_settings_hold_in_another_working_folder(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "my.yaml").write_text("log.level: warning\n")
    env = {"TESSERA_CONFIG": "my.yaml", "TESSERA_PLUGIN_PATH": "mine,/theirs"}
    assert len(hellos(mpiexec("-n", 2, "-wdir", "run", ACTOR, "hello", cwd=tmp_path, env=env))) == 2
    shown = mpiexec("-wdir", "run", "printenv", *env, cwd=tmp_path, env=env).stdout
    assert shown == f"{tmp_path}/my.yaml\n{tmp_path}/mine,/theirs\n"


@pytest.mark.parametrize("how", ["inherited", "flag"])
def test_many_sections_may_each_have_a_large_environment(tmp_path, how):
    (tmp_path / "sections").write_text("-n 1 sh -c 'echo ${#LARGE}'\n" * 128)
    large = "x" * 100_000
    flags, env = (["-genv", "LARGE", large], {}) if how == "flag" else ([], {"LARGE": large})
    assert lines(mpiexec(*flags, "-configfile", tmp_path / "sections", env=env)) == ["100000"] * 128


def test_the_largest_environment_that_linux_allows_is_passed_on():
    script = f"""ulimit -s 65536; for n in {{1..50}}; do printf -v "V$n" %100000s; export "V$n"; done
        '{MPIEXEC}' sh -c 'echo ${{#V1}} ${{#V50}}'"""
    assert lines(run("bash", "-c", script)) == ["100000 100000"]


def test_job_started_by_a_rank_is_a_job_of_its_own():
    assert [rank["size"] for rank in hellos(mpiexec("-n", 2, MPIEXEC, "-n", 3, ACTOR, "hello"))] == ["3"] * 6


def test_moved_installation_works(tmp_path):
    for part in ("bin/mpiexec", "libexec/tessera-agent", "lib/tessera/launcher-posix.so"):
        (tmp_path / "a b" / part).parent.mkdir(parents=True)
        shutil.copy(PREFIX / part, tmp_path / "a b" / part)
    assert lines(run(tmp_path / "a b/bin/mpiexec", *RANK)) == ["0/1"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "no program was given"),
        ("-n 2", "no program was given"),
        ("true :", "section 2 has no program"),
        ("-n", "-n lacks a value"),
        ("-n 0 true", "-n needs a number from 1"),
        ("-n two true", 'not "two"'),
        ("-n 99999999999 true", "-n needs a number from 1"),
        ("--hostfil x true", 'Did you mean "--hostfile"?'),
        ("-verb true", "there is no flag -verb"),
        ("-bind-to cor true", 'Did you mean "core"?'),
        ("-map-by ppr:2:rack true", 'no choice "rack"'),
        ("-map-by ppr:2 true", "ppr:N:node"),
        ("-hosts a:0 true", 'node "a"'),
        ("-hosts 3 a 1", "-hosts lacks a value"),
        ("-f /no/such true", "cannot read the host file /no/such: No such file"),
        ("-f / true", "cannot read the host file /"),
        ("-f /dev/zero true", "larger than 16 MiB"),
        ("-timeout soon true", "-timeout needs a number of seconds"),
        ("-n 2 -stdin 2 true", "the last rank is 1"),
        ("--mca transport tpc true", 'Did you mean "tcp"?'),
        ("--mca tcp.port 1 true", 'Did you mean "tcp.ports"?'),
        ("-user somebody true", "no terminal"),
        ("-logon -noprompt true", "-noprompt forbids"),
        ("-launcher slurm true", "only inside an allocation"),
    ],
)
def test_bad_command_line_is_status_2_with_the_cause(words, complaint):
    result = mpiexec(*words.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr


def test_bad_line_of_a_file_is_named(tmp_path):
    (tmp_path / "hosts").write_text("localhost\nlocalhost slots=many\n")
    (tmp_path / "job").write_text("true\n\n-z true\n")
    assert f"{tmp_path}/hosts:2:" in mpiexec("-f", tmp_path / "hosts", "true").stderr
    assert f"{tmp_path}/job:3:" in mpiexec("-configfile", tmp_path / "job").stderr


def test_help_and_version():
    assert "-hostfile FILE" in mpiexec("--help").stdout
    assert lines(mpiexec("--version"))[0].startswith("mpiexec (Tessera) ")
