"""From entries to rows."""

import pytest

AXES = "axes: {ctk: [12.9, 12.0, 13.3], python: [3.14t, 3.10, 3.14, 3.9]}\n"


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def test_with_no_tiers_there_is_every_combination(repo):
    rows = repo.matrix(
        "axes: {ctk: [12.9, 13.5], python: [3.10, 3.14]}\ncustom: {mode: [on, off]}"
    ).rows()
    assert len(rows) == 8
    assert pick(rows[:1], "id", "tiers", "python", "mode") == [
        ("linux-amd64-py3.10-ctk12.9-wheels-mode_on", ["pull-request"], "3.10", "on")
    ]


def test_the_implicit_tier_gives_each_machine_only_the_fields_it_has(repo):
    repo.matrix(
        "axes: {ctk: [12.6], python: [3.10], gpu: [l4, orin, none], jetpack: [6.2], driver: [latest]}"
    )
    assert pick(repo.rows(), "gpu", "driver", "jetpack") == [
        ("l4", "latest", None),
        ("orin", None, "6.2"),
        ("none", None, None),
    ]


@pytest.mark.parametrize(
    ("row", "id"),
    [
        ("{}", "linux-amd64-py3.14-ctk13.3-wheels"),
        (
            "{ctk: oldest, python: oldest, gpu: L4, driver: earliest}",
            "linux-amd64-py3.9-ctk12.0-wheels-l4-earliest",
        ),
        (
            "{ctk: 12.9.1, gpu: gh200, gpus: 2, driver: 580.65.06}",
            "linux-arm64-py3.14-ctk12.9-wheels-gh200-x2-r580.65.06",
        ),
        ("{gpu: orin, jetpack: 5.1}", "linux-arm64-py3.8-ctk11.4-system-orin-jp5.1"),
        (
            "{gpu: thor, jetpack: 7.0, optional: true}",
            "linux-arm64-py3.12-ctk13.0-wheels-thor-jp7.0",
        ),
        (
            "{gpu: none, ctk: none, os: Windows, arch: x64, name: Docs}",
            "windows-amd64-py3.14-cpu-docs",
        ),
        (
            "{driver: 535, compat: true, torch: 2.9.1}",
            "linux-amd64-py3.14-ctk13.3-wheels-r535-compat-torch2.9.1",
        ),
    ],
)
def test_ids(repo, row, id):
    assert repo.matrix(AXES + "custom: {torch: [2.9.1]}", row).ids() == [id]


def test_rows_that_differ_only_in_variables_or_odd_values_get_safe_distinct_ids(repo):
    ids = repo.matrix(
        "custom: {u: ['a/b', 'a:b', '../x', 'é']}", "{u: all}", "{env: {A: 1}}", "{env: {A: 2}}"
    ).ids()
    assert len(set(ids)) == 6
    assert all(id.isascii() and not set(id) & set('/\\:*?"<>| ') for id in ids)


def test_defaults_do_not_override_a_jetson_or_give_a_cpu_a_driver(repo):
    defaults = (
        "defaults: {ctk: 13.3, python: 3.14, arch: amd64, driver: latest, toolkit: both, gpus: 2}"
    )
    rows = repo.matrix(AXES + defaults, "{gpu: orin, jetpack: 6.2}", "{gpu: none}").rows()
    assert pick(rows, "ctk", "python", "arch", "driver", "toolkit") == [
        ("12.6", "3.10", "arm64", None, "system"),
        ("13.3", "3.14", "amd64", None, "both"),
    ]


def test_a_product_drops_what_is_impossible_or_excluded_and_says_why(repo):
    repo.matrix(AXES + "exclude: [{ctk: 12.0}]", "{ctk: all, gpu: v100}", "{ctk: 12.0, gpu: t4}")
    assert pick(repo.rows(), "ctk", "gpu") == [("12.9", "v100"), ("12.0", "t4")]
    assert pick(repo.rows("--dropped"), "ctk", "reason") == [
        ("12.0", "excluded on line 3: ctk 12.0"),
        ("13.3", "CUDA 13.3 cannot target the V100"),
    ]


def test_a_row_is_one_row_in_all_its_tiers_and_optional_in_each_by_itself(repo):
    repo.matrix("tiers: {b: {extends: a, rows: [{}, {gpu: t4}]}, a: {rows: [{optional: true}]}}")
    assert pick(repo.rows(), "gpu", "tiers", "optional") == [
        ("any", ["b", "a"], False),
        ("t4", ["b"], False),
    ]
    assert pick(repo.rows("--tier", "a"), "optional") == [(True,)]


@pytest.mark.parametrize(
    ("text", "rows", "why"),
    [
        ("", ["{ctk: [13.0, 13.1], gpu: v100}"], "yields no row"),
        ("", ["{ctk: 12.9.0}", "{ctk: 12.9.1}"], "has the same id"),
        ("", ["{name: n, env: {A: 1}}", "{name: n}"], "has the same id"),
        ("", ["{}", "{optional: true}"], "has no effect"),
        ("", ["{gpu: all}"], "`axes.gpu`, and there are none"),
        ("custom: {mode: [tcc]}", ["{mode: tc}"], "did you mean 'tcc'?"),
        ("custom: {row: [a]}", ["{}"], "is taken"),
        ("runners: [{when: {gpu: t4}, runs-on: x}]", ["{gpu: l4}"], "no runner serves"),
        ("runners: [{runs-on: 'r{driver_branch}'}]", ["{}"], "{driver_branch} has no value"),
        ("runners: [{runs-on: x, container: y}]", ["{os: windows}"], "no container on Windows"),
        ("env: {A: '{ctk_mayor}'}", ["{}"], "did you mean {ctk_major}?"),
        ("tiers: {a: {extends: b}, b: {extends: a}}", [], "cycle: a -> b -> a"),
        ("tiers: {a: {extends: a, rows: [{}]}}", [], "cycle: a -> a"),
        (
            "custom: {t: {package: torch, values: [2.9.1]}}\nhotfixes: {h: {reason: r, constraints: [torch>3]}}",
            [],
            "contradicts",
        ),
        ("tiers: {a: {rows: [{}], on: {push: {branch: main}}}}", [], "not the settings of 'push'"),
        ("tiers: {a: {extends: nope}}", [], "no tier is named"),
        ("tiers: {a: {rows: [{}], on: pull_request_target}}", [], "fork's code"),
        ("tiers: {a: {rows: [{}], on: [pull-request]}}", [], "did you mean 'pull_request'?"),
    ],
)
def test_refusals(repo, text, rows, why):
    assert why in repo.refusal(text, *rows)


def test_runners_and_placeholders(repo):
    text = """
        vars: [{set: {plat: linux-64, cu: "cu{ctk_major}"}}, {when: {arch: arm64}, set: {plat: linux-aarch64}}]
        runners:
          - {when: {arch: arm64}, runs-on: {group: arm, labels: "{plat}"}}
          - runs-on: [self-hosted, "{plat}-{cu}-{ctk}-{ctk_minor}", "{{ctk}} ${ctk} {unrelated}"]
    """
    assert [
        row["runs-on"] for row in repo.matrix(text, "{ctk: 12.9.1, arch: [amd64, arm64]}").rows()
    ] == [
        ["self-hosted", "linux-64-cu12-12.9.1-12.9", "{ctk} ${ctk} {unrelated}"],
        {"group": "arm", "labels": ["linux-aarch64"]},
    ]


def test_labels_are_assumed_and_printed(repo):
    repo.matrix("", "{gpu: l4, driver: 535}", "{}", "{gpu: none, arch: arm64}")
    assert [row["runs-on"] for row in repo.rows()] == [
        ["self-hosted", "linux", "x64", "gpu-l4", "driver-535"],
        ["self-hosted", "linux", "x64"],
        "ubuntu-24.04-arm",
    ]
    assert "[self-hosted, linux, x64, gpu-l4, driver-535]" in repo.call("render").out


def test_a_tier_past_githubs_limit_can_be_shown_but_not_rendered(repo):
    text = f"custom: {{n: {list(range(257))}}}"
    assert "has 257 rows" in repo.refusal(text)
    assert "cover: pairs" in repo.refusal(text)
    assert len(repo.rows()) == 257
    assert "256 rows" in repo.matrix(f"custom: {{n: {list(range(256))}}}").call("render").out


def test_the_label_of_the_latest_driver_stays_when_the_catalog_learns_a_branch(repo):
    for text in ("", "catalog: {drivers: {995: {cuda: 13.9}}}"):
        [row] = repo.matrix(text, "{driver: latest}").rows()
        assert row["runs-on"] == ["self-hosted", "linux", "x64", "driver-latest"]
    [row] = repo.matrix("drivers: {latest: 580}", "{driver: latest}").rows()
    assert row["runs-on"][-1] == "driver-580"


def test_labels_take_versions_with_no_dot_and_the_runs_id(repo):
    runner = """runners: [{runs-on: "cu{ctk_nodot}-py{python_nodot}-{run_id}"}]"""
    repo.render(runner, "{ctk: [12.6.3, 13.0], python: 3.14t}")
    items = repo.call("plan", env={"GITHUB_RUN_ID": "42"}).json()["include"]
    assert [item["runs-on"] for item in items] == ["cu126-py314t-42", "cu130-py314t-42"]
    assert "did you mean {run_id}" in repo.refusal("""runners: [{runs-on: "{run-id}"}]""")


def test_a_files_own_placeholder_comes_before_a_built_in_one_with_no_dot(repo):
    text = """vars: [{set: {ctk_nodot: mine}}]\nrunners: [{runs-on: "{ctk_nodot}"}]"""
    assert [row["runs-on"] for row in repo.matrix(text, "{}").rows()] == ["mine"]


def test_none_asks_for_the_rows_that_lack_a_custom_axis(repo):
    text = """
        custom: {mpi: [open]}
        vars: [{when: {mpi: none}, set: {a: lacks}}, {unless: {mpi: none}, set: {a: has}}]
        runners: [{runs-on: "{a}"}]
    """
    repo.matrix(text, "{}", "{mpi: open}")
    assert [row["runs-on"] for row in repo.rows()] == ["lacks", "has"]
    assert [row["runs-on"] for row in repo.rows("--where", "mpi!=none")] == ["has"]
