"""Settings files and variables, as "mpictl info" reports them."""

import json

from conftest import BUILD, run


def settings(prefix, *flags, **env):
    report = json.loads(run(prefix / "bin/mpictl", "info", "--json", *flags, env=env))
    return {setting["name"]: setting for setting in report["settings"]}


def test_info_lists_the_plugins_of_a_moved_installation(prefix):
    report = json.loads(run(prefix / "bin/mpictl", "info", "--json"))
    assert report["prefix"] == str(prefix)
    loaded = {(plugin["kind"], plugin["name"]) for plugin in report["plugins"] if plugin["refusal"] is None}
    required = {("transport", "shm"), ("transport", "tcp"), ("auth", "password"), ("launcher", "posix")}
    assert loaded - {("bootstrap", "pmix"), ("transport", "ofi")} == required | {("bootstrap", "pmi1")}


def test_info_and_check_pass_where_the_pmix_plugin_cannot_be_loaded(prefix, tmp_path):
    (tmp_path / "bootstrap-pmix.so").write_text("cannot be loaded, as without libpmix")
    flags = ("--mca", "plugin_path", tmp_path, "--mca", "smpd.port", "1")
    assert "bootstrap pmix: refused" in run(prefix / "bin/mpictl", "info", *flags)
    run(prefix / "bin/mpictl", "check", *flags)


def test_info_says_why_a_file_is_refused(prefix, tmp_path):
    folder = tmp_path / 'a "quoted" folder'
    folder.mkdir()
    (folder / "transport-junk.so").write_text("not a library")
    flags = ("--mca", "plugin_path", folder)
    assert "transport junk: refused, because it cannot be loaded" in run(prefix / "bin/mpictl", *flags, "info")
    assert settings(prefix, *flags)["plugin_path"]["value"] == str(folder)


def test_each_source_overrides_those_below_it(prefix, tmp_path):
    def origin(*flags, **env):
        return settings(prefix, *flags, HOME=tmp_path, **env)["transport"]["origin"]

    assert origin().startswith(f"{prefix}/etc/mpich.yaml:")
    own = tmp_path / ".config/tessera/mpich.yaml"
    own.parent.mkdir(parents=True)
    own.write_text("\ntransport: tcp\n")
    assert origin() == f"{own}:2"
    assert origin(TESSERA_CONFIG="/dev/null") == "default"
    assert origin(TESSERA_TRANSPORT="shm") == "TESSERA_TRANSPORT"
    assert origin("--mca", "transport", "tcp", TESSERA_TRANSPORT="shm") == "--mca transport"


def test_mistakes_exit_with_2_and_the_nearest_spelling(prefix, tmp_path):
    mpictl = prefix / "bin/mpictl"
    assert 'Did you mean "info"?' in run(mpictl, "inof", status=2)
    assert 'Did you mean "--json"?' in run(mpictl, "info", "--jsno", status=2)
    assert 'Did you mean "tcp"?' in run(mpictl, "info", "--mca", "transport", "tpc", status=2)
    assert "--mca needs" in run(mpictl, "info", "--mca", "transport", status=2)
    (tmp_path / "f.yaml").write_text("tcp:\n  port: 1\n")
    complaint = run(mpictl, "info", env={"TESSERA_CONFIG": tmp_path / "f.yaml"}, status=2)
    assert 'f.yaml:2: there is no setting "tcp.port". Did you mean "tcp.ports"?' in complaint
    assert "No such file" in run(mpictl, "info", env={"TESSERA_CONFIG": tmp_path / "absent.yaml"}, status=2)


def test_installing_again_keeps_an_edited_file(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path)
    (tmp_path / "etc/mpich.yaml").write_text("transport: tcp\n")
    run("cmake", "--install", BUILD, "--prefix", tmp_path)
    assert settings(tmp_path)["transport"]["value"] == "tcp"
