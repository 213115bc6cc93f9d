"""`run` and `env`: environments, commands, rules and signals."""

import os
import shutil

from support import PYTHON, ROOT, hosts, tool

CPU = "defaults: {gpu: none, ctk: none}\n"
RULES = """
env: {PLAIN: "cu{ctk_major}", CPPFLAGS: -O2}
skips: {s: {reason: Why skip., tests: t}}
hotfixes:
  h: {reason: Why fix., when: {ctk: 12.6}, env: {SET: x}, append: {CPPFLAGS: -DH, LDFLAGS: -lh, MY_PATH: /h}, constraints: [nvidia-nvjitlink-cu12]}
"""


def variables(repo, *argv, env=None):
    printed = repo.run("run", *argv, "--no-verify", "--", "env", "-0", env=env).out
    return dict(item.split("=", 1) for item in printed.split("\0") if item)


def test_a_fresh_environment_is_the_rows_own_and_holds_nothing_of_the_runners(offline):
    offline.write(".python-version", "3.7\n")
    offline.write(
        "pyproject.toml", '[project]\nname = "p"\nversion = "1"\ndependencies = ["cuda-toolkit"]\n'
    )
    offline.write(
        "look.py",
        "import sys, importlib.util as u; print(sys.prefix, [u.find_spec(n) for n in ('packaging', 'cimatrix', 'runner')])",
    )
    offline.render(
        CPU + "test: {t: 'python look.py; uv run python look.py; pip --version; pip freeze'}"
    )
    python, uv, pip = offline.run("run", "cpu", "--venv", "../kept").out.splitlines()
    assert python == uv == f"{offline.path.parent}/kept [None, None, None]"
    assert f"{offline.path.parent}/kept/lib" in pip
    assert "exists" in offline.run("run", "cpu", "--venv", "../kept", code=2).err


def test_system_site_sees_the_systems_packages(offline):
    offline.render(
        CPU
        + "runners: [{runs-on: x, environment: system-site}]\ntest: {t: 'cat \"$VIRTUAL_ENV/pyvenv.cfg\"'}"
    )
    assert "include-system-site-packages = true" in offline.run("run", "cpu").out


def test_a_python_that_is_not_there(offline):
    assert "Python 3.17" in offline.render(CPU, "{python: 3.17}").run("run", "cpu", code=3).err


def test_every_suite_runs_but_a_failed_install_stops_the_row(offline):
    done = offline.render(
        CPU + "test: {a: 'false | cat', b: echo ran b, c: {run: echo ran c, when: {os: wsl}}}"
    ).run("run", "cpu", code=1)
    assert (done.out, "suite a: the command ended with status 1" in done.err) == ("ran b\n", True)
    done = offline.render(CPU + "install: [exit 4, echo more]\ntest: {b: echo ran b}").run(
        "run", "cpu", code=1
    )
    assert (done.out, "install failed with status 4" in done.err) == ("", True)


def test_a_gpu_row_needs_a_suite_and_a_cpu_row_does_not(offline, host):
    offline.render("defaults: {ctk: none}", "{gpu: [l4, none]}")
    assert "has no suite" in offline.run("run", "l4", code=1, env=host(**hosts.L4)).err
    offline.run("run", "cpu")


def test_the_variables_of_a_row(repo):
    repo.render(
        "custom: {driver-mode: [TCC]}\n" + RULES,
        "{ctk: 12.6.3, driver-mode: TCC, env: {OWN: '{python}'}}",
    )
    seen = variables(repo, "py", env={"LDFLAGS": "-lm", "MY_PATH": "/m"})
    expected = {
        "PLAIN": "cu12",
        "OWN": PYTHON,
        "SET": "x",
        "CPPFLAGS": "-O2 -DH",
        "LDFLAGS": "-lm -lh",
        "MY_PATH": "/m:/h",
    }
    expected |= {
        f"CIMATRIX_{key}": value
        for key, value in {
            "ROW": repo.ids()[0],
            "CTK": "12.6.3",
            "CTK_MINOR": "12.6",
            "CTK_MAJOR": "12",
            "DRIVER_MODE": "TCC",
            "SKIPS": "s",
            "HOTFIXES": "h",
        }.items()
    }
    assert {name: seen.get(name) for name in expected} == expected


def test_without(repo):
    repo.render(RULES, "{ctk: 12.6}")
    assert [
        variables(repo, "py", "--without", "all").get(name) for name in ("SET", "CIMATRIX_SKIPS")
    ] == [None, ""]
    show = [
        "--no-verify",
        "--",
        "python",
        "-c",
        "import os, urllib.request as r; print(r.urlopen(os.environ['UV_CONSTRAINT']).read())",
    ]
    assert "nvjitlink-cu12>=12.6" in repo.run("run", "py", "--without", "h", *show).out
    assert "nvjitlink-cu12>=12.6" not in repo.run("run", "py", *show).out
    assert "no rule is named" in repo.run("run", "py", "--without", "x", code=2).err


def test_env_twice_and_then_run_applies_nothing_twice(repo):
    repo.render(RULES, "{ctk: [12.6, 12.9]}")
    script = 'export LDFLAGS=-lm; eval "$(cimatrix env 12.6)"; eval "$(cimatrix env 12.6)"; cimatrix run %s --no-verify -- bash -c \'echo "$LDFLAGS,$SET,${PIP_CONSTRAINT##*/ctk}" $(wc -w <<< $PIP_CONSTRAINT)\''
    assert repo.start("bash", "-c", script % "12.9").out == "-lm,,12.9.txt 1\n"
    assert repo.start("bash", "-c", script % "12.6").out.startswith("-lm -lh,x,12.6-")


def test_a_run_and_a_dry_run_print_the_rules_with_their_reasons(repo):
    repo.render(RULES + "install: touch installed\n", "{ctk: 12.6}")
    dry = repo.run("run", "py", "--dry-run").out
    for said in (dry, repo.run("run", "py", "--no-verify", "--", "true").err):
        assert "skip s: Why skip." in said
        assert "hot-fix h: Why fix." in said
    assert "install: touch installed" in dry
    assert not (repo.path / "installed").exists()


def test_a_hotfix_on_packages_starts_after_the_install(offline):
    fix = "hotfixes: {h: {reason: r, when: {packages: {cuda_toolkit: '>=13'}}, env: {V: fixed}}}\n"
    commands = "install: ['pip install -q cuda-toolkit; echo install=$V', {run: echo later, when: {packages: {cuda-toolkit: 13}}}]\ntest: {t: echo test=$V}"
    assert (
        offline.render(CPU + fix + commands).run("run", "cpu").out
        == "install=\nlater\ntest=fixed\n"
    )


def test_hotfixes_that_disagree_stop_the_run(repo):
    repo.render("hotfixes: {a: {reason: r, env: {V: 1}}, b: {reason: r, env: {V: 2}}}")
    assert "set V differently" in repo.call("plan", code=2).err
    assert "set V differently" in repo.run("run", "py", "--no-verify", "--", "true", code=2).err


def test_the_cupy_example_runs_from_its_lock_file(offline, host):
    shutil.copytree(ROOT / "docs/examples/cupy-uv", offline.path, dirs_exist_ok=True)
    offline.write("matrix.yml", offline.read("matrix.yml").replace("[3.11, 3.14]", f"[{PYTHON}]"))
    offline.write(
        "pyproject.toml",
        offline.read("pyproject.toml").replace(">=3.10", f"=={PYTHON.rstrip('t')}.*")
        + "environments = [\"sys_platform == 'linux'\"]\n",
    )
    offline.write("test_it.py", f"def test_it(): {hosts.USE_GPU}")
    offline.start(tool("uv"), "lock")
    assert "lock-conflict" not in offline.render().call("check", "--strict").out
    for ctk, name, version in (
        ("12.9", "nvidia-nvjitlink-cu12", "12.9.86"),
        ("13.0", "nvidia-nvjitlink", "13.0.88"),
    ):
        offline.run("run", ctk, "--results", "results", env=host(**hosts.L4))
        assert offline.result(ctk)["packages"][name] == version


def test_commands_find_the_uv_that_came_with_cimatrix(offline):
    offline.render("install: uv pip install pytest", "{gpu: none, ctk: none}")
    offline.run("run", "cpu", env={"PATH": offline.env["PATH"].partition(os.pathsep)[2]})
