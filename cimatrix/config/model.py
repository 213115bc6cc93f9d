"""`matrix.yml` as types. The descriptions are what an editor shows."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from .types import (
    Condition,
    Date,
    Env,
    FilePath,
    Many,
    Model,
    Name,
    NameOrAddress,
    NoExpression,
    Package,
    Read,
    Text,
    Variable,
    When,
    Words,
    doc,
    matching,
    not_empty,
    short_for,
)

FORMAT = 1
Values = Many[Text]


class WrittenFields(Model):
    ctk: Values = doc("CUDA toolkit: 12.9, 12.9.1, oldest, newest or none.", [])
    python: Values = doc("Python: 3.12, 3.14t, oldest or newest.", [])
    driver: Values = doc(
        "any, earliest, latest, a name from `drivers`, a branch (580) or a version (580.65.06).", []
    )
    os: Values = doc("linux, windows or wsl.", [])
    arch: Values = doc("amd64 or arm64.", [])
    gpu: Values = doc("A GPU of the catalog, such as l4 or orin; any; or none for a CPU row.", [])
    gpus: Values = doc("How many GPUs the row needs.", [])
    toolkit: Values = doc(
        "Where the toolkit comes from: wheels, system, both, unpinned or conda.", []
    )
    jetpack: Values = doc("The JetPack of a Jetson module, such as 6.2.", [])
    compat: Values = doc("true if the host uses a forward-compatibility package.", [])
    torch: Values = doc("PyTorch: 2.12, 2.12.1, oldest, newest or none.", [])


class Defaults(WrittenFields):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Values]  # custom axes
    env: Env = doc("More variables for these rows.", {})
    optional: bool | None = doc("A failure does not fail the gate.")


class Entry(Defaults):
    name: Name = doc("A label that ends the row's id.", "")
    cover: Annotated[
        list[object],
        Read(lambda value: value if isinstance(value, list) else [value], lambda _: {}),
        not_empty("write each or pairs, or leave `cover` out to keep every row"),
    ] = doc(
        "Keep the fewest rows that hold `each` value, all `pairs`, or every combination within each listed group.",
        [],
    )
    timeout_minutes: Annotated[int, Field(gt=0, le=7200)] | None = doc(
        "The limit for these rows' jobs."
    )
    # Read as text, since a custom axis may have this name.
    first: Values = doc("true makes the tier's other GPU rows wait until these have passed.", [])
    budget: Annotated[int, Field(gt=0)] | None = doc("The most rows that this entry may add.")


class Tier(Model):
    rows: Many[Entry] = doc("Each entry is a row, or with lists and `all` their product.", [])
    extends: Many[Text] = doc("Tiers whose rows this one has too.", [])
    only_if: Text = Field(
        "", alias="if", description="GitHub's expression: the tier runs only where it holds."
    )
    env: Env = doc("Variables for its rows and builds, when they run in this tier.", {})
    on: object = doc("Triggers, in GitHub's syntax; false renders no workflow for this tier.")


class CustomAxis(Model):
    values: Many[NoExpression] = Field(description="The values that rows may have.", min_length=1)
    package: Package = doc("A package that is pinned to the row's value, and verified.", "")


class WrittenContainer(Model):
    image: Words = Field(description="The image; takes placeholders.")
    options: Text = doc("Options for docker create, such as --gpus all.", "")
    env: Env = doc("The container's variables; may hold GitHub expressions.", {})
    volumes: Values = doc("Volumes, as source:destination.", [])
    ports: Values = doc("Ports to expose.", [])
    credentials: dict[Literal["username", "password"], Text] = doc(
        "The registry's login, as GitHub expressions.", {}
    )


class RunsOn(Model):
    labels: Many[NoExpression] = doc(
        "Labels that the runner must have; they take placeholders.", []
    )
    group: NoExpression = doc("A runner group.", "")


class Runner(Model):
    when: When = doc("The rows that it serves; without it, all.", [])
    runs_on: Annotated[RunsOn, short_for("labels", (str, list), {"type": ["string", "array"]})] = (
        Field(description="A label, a list of labels, or a group with labels.")
    )
    container: Annotated[WrittenContainer, short_for("image", str, {"type": "string"})] | None = (
        doc("The job's container.")
    )
    cost: Annotated[float, Field(ge=0, le=1e9)] = doc(
        "What a job costs, relative to other runners.", 1
    )
    driver: Text = doc("The driver that the machine has.", "")
    environment: Literal["fresh", "system-site"] | None = doc(
        "system-site keeps the system's Python and its packages."
    )
    forks: Literal["deny", "allow"] = doc(
        "allow starts its rows for a fork's pull request: for machines that are thrown away.",
        "deny",
    )
    fetch: bool = doc("false keeps the machine from fetching a toolkit or a compiler.", True)


class Vars(Model):
    when: When = doc("The rows that get these placeholders; without it, all.", [])
    unless: Condition = doc("Takes rows away again.", [])
    set: dict[Name, NoExpression] = Field(
        description="Placeholder to value. A later item replaces an earlier one."
    )


class Conditional(Model):
    when: When = doc("Selects rows: all keys must hold, and a list means any.", [])
    unless: Condition = doc("Takes rows away again.", [])


class WrittenCommand(Conditional):
    run: Words = Field(description="A bash script.")
    env: Env = doc("Variables for this command alone.", {})
    timeout_minutes: Annotated[float, Field(gt=0, le=7200)] | None = doc(
        "It is stopped after this long, and fails."
    )


_A_SCRIPT = short_for("run", str, {"type": ["string", "boolean"]})
Runnable = Annotated[WrittenCommand, _A_SCRIPT]


class WrittenSuite(WrittenCommand):
    paths: Annotated[Many[FilePath], not_empty("list the suite's files, or leave `paths` out")] = (
        doc("For a pull request it runs only if one of these files has changed.", [])
    )


class Changes(Model):
    ignore: Many[FilePath] = doc("Paths whose change needs no row.", [])


class WrittenInstall(WrittenCommand):
    run: Words = doc("A bash script.", "")
    conda: Many[
        Annotated[
            str,
            matching(r"[\w{][^\n]*", "a conda package: write it as numba or 'numba>=0.60'"),
            matching(
                r"(?![^\s\[]+ +[A-Za-z]).*", "one conda package: list them as [numpy, pytest]"
            ),
        ]
    ] = doc("Packages to install on conda rows, in place of a script. They take placeholders.", [])


class WrittenRule(Conditional):
    reason: Words = Field(description="Why the rule exists. Each run prints it.")
    issue: Text = doc("A link to follow up.", "")
    until: Date = doc("After this date `check` reports the rule. It still applies.", "")


class Skip(WrittenRule):
    tests: Many[Words] = doc("Paths from the repository's root, node ids or globs.", [])
    markers: Many[Words] = doc("Names of pytest markers.", [])
    expect: Literal["skip", "fail"] = doc(
        "fail runs the tests, and requires that they fail.", "skip"
    )
    raises: Many[Annotated[str, matching(r"\w+(\.\w+)*", "an exception's name")]] = doc(
        "The exception to expect.", []
    )


class Hotfix(WrittenRule):
    env: Env = doc("Variables to set.", {})
    append: Env = doc("Text to add to variables such as CPPFLAGS.", {})
    constraints: Many[Words] = doc(
        "Pins that replace the row's own for that package, or add one.", []
    )


Action = Annotated[
    str,
    matching(
        r"\./[\w./-]*|[\w.-]+/[\w./-]+@[0-9a-f]{40}",
        "a pinned action: write owner/repo@COMMIT with all 40 digits, or a path from ./",
    ),
]


Permission = Literal[
    "actions",
    "attestations",
    "checks",
    "contents",
    "deployments",
    "discussions",
    "id-token",
    "issues",
    "models",
    "packages",
    "pages",
    "pull-requests",
    "security-events",
    "statuses",
]


class Workflow(Model):
    action: Action = doc("The cimatrix action to use, in place of a copy: owner/repo@COMMIT.", "")
    before: Many[dict[str, object]] = doc(
        "GitHub steps ahead of the host check, each with an optional `when`.", []
    )
    after: Many[dict[str, object]] = doc(
        "GitHub steps after the row, each with an optional `when`.", []
    )
    setup: Many[dict[str, object]] = doc(
        "GitHub steps ahead of the checkout, each with an optional `when`.", []
    )
    checkout: dict[str, object] = doc("Inputs of actions/checkout, such as submodules.", {})
    permissions: dict[Permission, Literal["read", "write", "none"]] = doc(
        "What the token of a row's job may do, besides reading the repository.", {}
    )
    timeout_minutes: Annotated[int, Field(gt=0, le=7200)] = doc("The limit for a row's job.", 60)
    max_parallel: Annotated[int, Field(gt=0, le=256)] | None = doc(
        "The most rows of one job that run at once."
    )
    forks: Literal["deny", "allow"] = doc(
        "Whether a fork's pull request starts self-hosted rows.", "deny"
    )
    secrets: Many[Variable] = doc("Secrets that the rows' commands get as variables.", [])
    runs_on: Annotated[Many[NoExpression], not_empty("name a label")] = doc(
        "The CPU runner of the plan and the gate.", ["ubuntu-24.04"]
    )


class Build(Conditional):
    run: Many[Runnable] = Field(
        description="Commands that leave files in $CIMATRIX_OUT.", min_length=1
    )
    per: Values | None = doc(
        "What its builds differ by: python, ctk, ctk-major, torch and custom axes. By default python, ctk and torch."
    )
    portable: bool = doc("One build serves every system and architecture.", False)
    ctk: Annotated[dict[Text, Text], short_for("*", str, {"type": ["string", "number"]})] = doc(
        "With ctk-major: oldest or newest of its rows, or a toolkit for each major.", {}
    )
    needs: Values = doc("Other builds, whose files it gets.", [])
    archs: Annotated[
        Values, not_empty("list some, or leave `archs` out to let the project choose")
    ] = doc("tested, all, or a list such as [8.9, 9.0+PTX]. Without it, the project chooses.", [])
    timeout_minutes: Annotated[int, Field(gt=0, le=7200)] | None = doc("The limit for its job.")


class Gate(Model):
    never_run: Literal["report", "fail"] = doc(
        "What a test that ran on no row does to the gate.", "report"
    )
    gpu_use: Literal["fail", "report"] = doc(
        "What tests that never use the GPU do to a GPU row.", "fail"
    )
    allow: dict[Words, Words] = doc("Tests that may run nowhere, each with its reason.", {})


class TorchSettings(Model):
    index: Annotated[
        NameOrAddress,
        matching(
            r"(https?|file)://[^\s,{}]*\{variant\}[^\s,{}]*",
            "an index for each variant: write it as https://example.org/whl/{variant}",
        ),
    ] = doc("A mirror of PyTorch's index, with {variant} for cu126 and its like.", "")


class CondaSettings(Model):
    channels: Annotated[
        Many[Annotated[NameOrAddress, matching(r"[^\s{}]+", "a channel's name or address")]],
        not_empty("name a channel, or leave `channels` out for conda-forge"),
    ] = doc("In place of conda-forge; the first has priority.", [])
    pixi: NoExpression = doc(
        "The environment of the project's pixi workspace to use; takes placeholders.", ""
    )


def _known_format(value: object) -> object:
    if not isinstance(value, str) or value in (str(FORMAT), f"{FORMAT}.0"):
        return value
    if value.isascii() and value.isdigit() and len(value) < 9 and int(value) > FORMAT:
        raise ValueError(f"format version {value} is newer than this cimatrix: upgrade cimatrix")
    raise ValueError(f"'{value}' is not a format version: write {FORMAT}")


class Matrix(Model):
    version: Annotated[str, Read(_known_format, lambda _: {"enum": [FORMAT, str(FORMAT)]})] = Field(
        description="The format version."
    )
    axes: WrittenFields | None = doc("The values that the project supports.")
    custom: dict[
        Annotated[
            str,
            matching(
                r"[A-Za-z][\w-]{0,39}",
                "an axis's name: start with a letter, then use letters, digits, '_' and '-'",
            ),
        ],
        Annotated[
            CustomAxis,
            short_for("values", (str, list), {"type": ["string", "number", "boolean", "array"]}),
        ],
    ] = doc("The project's own axes.", {})
    defaults: Defaults | None = doc("The value of a field that an entry leaves out.")
    drivers: dict[
        Name, Annotated[dict[Text, Text], short_for("*", str, {"type": ["string", "number"]})]
    ] = doc("What driver names mean on this fleet, in all or for each toolkit major.", {})
    tiers: Annotated[
        dict[Name, Annotated[Tier, short_for("rows", list, {"type": "array"})]],
        not_empty("add a tier, or leave `tiers` out to test every combination"),
    ] = doc("Named sets of rows. Without it, one tier has every combination.", {})
    exclude: Condition = doc("Combinations to leave out of entries that expand.", [])
    runners: Annotated[
        Many[Runner], not_empty("add a runner, or leave `runners` out to have labels assumed")
    ] = doc("Where rows run. The first match serves a row.", [])
    env: Env = doc("Variables for every row; they take placeholders.", {})
    vars: Many[Vars] = doc("More placeholders.", [])
    components: Values = doc(
        "What a toolkit holds besides nvcc, cudart and CCCL, such as nvrtc or cublas.", []
    )
    torch: TorchSettings | None = doc("Where torch comes from. Its releases go under `axes`.")
    builds: dict[
        Annotated[
            str,
            matching(
                r"[a-z][a-z0-9_-]{0,29}",
                "a build's name: use up to 30 small letters, digits, '_' and '-'",
            ),
        ],
        Build,
    ] = doc("What is compiled on a CPU, for the rows to test.", {})
    conda: CondaSettings | None = doc("Settings of the rows with `toolkit: conda`.")
    install: Many[Annotated[WrittenInstall, _A_SCRIPT]] = doc(
        "Commands that fill the row's environment.", []
    )
    verify: Many[Runnable] = doc("Commands that must succeed for the host to be the row.", [])
    test: dict[Name, Annotated[WrittenSuite, _A_SCRIPT]] = doc("Suite name to command.", {})
    changes: Changes | None = doc("What a pull request need not run.")
    skips: dict[Name, Skip] = doc("Tests to skip, or to expect to fail, on some rows.", {})
    hotfixes: dict[Name, Hotfix] = doc("Variables and pins for some rows.", {})
    workflow: Annotated[
        Workflow | None,
        Read(
            lambda value: (
                {"false": None, "true": {}}.get(value.lower(), value)
                if isinstance(value, str)
                else value
            ),
            lambda schema: {"anyOf": [{"type": "boolean"}, schema]},
        ),
    ] = Field(
        {},
        description="Settings of the rendered workflow; false renders none.",
        validate_default=True,
    )
    gate: Gate = Field({}, description="Settings of the gate.", validate_default=True)
    catalog: dict[str, object] = doc("Additions to and corrections of the built-in facts.", {})
