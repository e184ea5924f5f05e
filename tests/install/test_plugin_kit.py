import re
import subprocess

from conftest import run


def test_example_transport_builds_alone_conforms_and_carries_a_job(prefix, examples, launch, tmp_path):
    build = tmp_path / "build"
    run("cmake", "-S", examples / "transport-unix", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    run("ctest", "--output-on-failure", "--no-tests=error", cwd=build)
    assert run("nm", "-D", "--defined-only", "-j", build / "transport-unix.so").split() == ["tessera_plugin_entry"]

    run(prefix / "bin/mpicc", examples / "heat.c", "-o", tmp_path / "heat")
    through_unix = launch(tmp_path / "heat", "--mca", "plugin_path", build, "--mca", "transport", "unix")
    assert through_unix == launch(tmp_path / "heat")


def test_example_authentication_in_plain_c_conforms_but_not_without_wrong_credentials(prefix, examples, tmp_path):
    run("cmake", "-S", examples / "auth-keyfile", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    run("ctest", "--output-on-failure", "--no-tests=error", cwd=tmp_path)
    suite = ["./auth-conformance", "auth-keyfile.so", "keyfile.path=right.key"]
    result = subprocess.run(suite, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode != 0 and "WRONG_SETTINGS" in result.stdout


def test_example_launcher_conforms_and_starts_a_job(prefix, examples, tmp_path):
    run("cmake", "-S", examples / "launcher-timed", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    run("ctest", "--output-on-failure", "--no-tests=error", cwd=tmp_path)
    flags = ["--mca", "plugin_path", tmp_path, "--mca", "launcher", "timed", "--mca", "timed.shortest", 0]
    assert run(prefix / "bin/mpiexec", *flags, "-n", 3, "true").count("and ended with status 0") >= 3


def test_info_names_the_symbol_that_a_plugin_lacks(prefix, tmp_path):
    (tmp_path / "lacking.c").write_text("int forgotten(void); int tessera_plugin_entry(void) { return forgotten(); }")
    run("cc", "-shared", "-fPIC", tmp_path / "lacking.c", "-o", tmp_path / "auth-lacking.so")
    assert "undefined symbol: forgotten" in run(prefix / "bin/mpictl", "info", "--mca", "plugin_path", tmp_path)


def test_links_of_the_installed_manual_lead_somewhere(prefix):
    pages = list((prefix / "share/doc/tessera").rglob("*.md"))
    links = [page.parent / link for page in pages for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())]
    assert links and [link for link in links if not link.exists()] == []
