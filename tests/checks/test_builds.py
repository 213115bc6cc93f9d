"""What `check` finds about builds and toolkits."""

import pytest

SUITE = "\ntest: {unit: pytest}"
OLD = "axes: {ctk: [11.8], python: [3.12]}\n"


@pytest.mark.parametrize(
    ("text", "row", "code", "said"),
    [
        (
            "builds: {w: {run: x, when: {os: windows}}}",
            "{}",
            0,
            "warning[dead-build]: no row needs the build 'w'",
        ),
        (
            "builds: {w: {run: x, needs: s}, s: {run: x, when: {os: linux}}}",
            "{os: [linux, windows]}",
            0,
            "warning[missing-need]: no build of 's' agrees with w-windows",
        ),
        ("builds: {w: {run: x, needs: w}}", "{}", 2, "builds need each other in a cycle: w -> w"),
        (
            "builds: {w: {run: x, archs: [8.0, 9.0a]}}",
            "{gpu: [l4, h100, t4]}",
            1,
            "error[missing-arch]: nothing that 'w' is built for runs on the t4",
        ),
        (
            "builds: {w: {run: x, archs: [7.5+PTX]}}",
            "{gpu: l4, driver: 535}",
            1,
            "error[missing-arch]",
        ),
        (
            "builds: {w: {run: x, archs: [9.0]}}",
            "{gpu: l4, optional: true}",
            0,
            "warning[missing-arch]",
        ),
        (
            "builds: {w: {run: [x, {run: y, when: {gpu: l4}}]}}",
            "{gpu: l4}",
            0,
            "warning[dead-condition]",
        ),
        ("builds: {w: {run: 'make {ctk}'}}", "{}", 0, "warning[stays-text]"),
        (
            OLD + "builds: {w: {run: x}}",
            "{}",
            0,
            "warning[unfetchable-toolkit]: CUDA 11.8 cannot be fetched",
        ),
        (OLD, "{toolkit: system}", 0, "note[unfetchable-toolkit]"),
        (
            "components: tileiras",
            "{toolkit: system, gpu: none}",
            0,
            "CUDA 12.9 with these `components` cannot",
        ),
    ],
)
def test_a_finding(repo, text, row, code, said):
    assert said in repo.matrix(text + SUITE, row).call("check", code=code).text


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("builds: {w: {run: x, archs: [7.5+PTX]}}", "{gpu: [l4, any], driver: 580}"),
        ("builds: {w: {run: x, needs: s}, s: {run: x, when: {build: w}}}", "{}"),
        ("builds: {w: {run: x}}\nhotfixes: {h: {reason: r, when: {build: w}, env: {A: b}}}", "{}"),
        (
            "builds: {w: {run: x}}\nrunners: [{when: {build: w}, runs-on: big}, {runs-on: gpu}]",
            "{}",
        ),
        (OLD + "runners: [{runs-on: gpu, fetch: false}]", "{toolkit: system}"),
        (OLD + "runners: [{runs-on: gpu, container: cuda}]", "{toolkit: system}"),
    ],
)
def test_no_finding(repo, text, row):
    said = repo.matrix(text + SUITE, row).call("check").text
    # The tests' own Python may be past its end of life.
    assert f"0 errors, 0 warnings, {said.count('note[end-of-life]: Python')} note" in said


def test_resolving_reads_the_project_that_a_built_wheel_is_of(offline):
    extras = "[project.optional-dependencies]\ncu12 = ['nvidia-cuda-nvrtc-cu12']"
    offline.write("pyproject.toml", f"[project]\nname = 'My.Ext'\nversion = '1'\n{extras}")
    offline.matrix("builds: {w: {run: x}}\ninstall: pip install 'my_ext[cu12]'" + SUITE)
    offline.run("check", "--resolve")
