"""How other projects spell a row's fields."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..config.types import VARIABLE
from ..runtime.plan.conditions import spelling
from ..runtime.plan.fields import FIELDS
from ..runtime.plan.hardware import word_runs
from ..runtime.plan.selection import HOSTED
from .formats import SourceRow
from .github import Values
from .runners import Runner, runner_of, texts

_KEYS = {
    "python": ("python", "pythonversion", "pythonver", "py", "pyver", "pyversion"),
    "ctk": (
        "ctk",
        "ctkversion",
        "ctkver",
        "cuda",
        "cudaver",
        "cudaversion",
        "cudatoolkit",
        "cudatoolkitversion",
        "cuver",
        "desiredcuda",
        "gpuarchversion",
    ),
    "arch": ("arch", "architecture", "cpuarch"),
    "gpu": ("gpu", "gputype", "gpumodel", "gpuname"),
    "gpus": ("gpus", "gpucount", "numgpus"),
    "driver": ("driver", "driverversion", "driverver"),
    "jetpack": ("jetpack", "jetpackversion"),
    "toolkit": ("localctk",),
    "label": ("os", "platform", "hostplatform", "runner", "runson", "flavor"),
}
_SYSTEMS = {
    "macos": ("macos", "mac", "osx", "darwin"),
    "wsl": ("wsl", "wsl2"),
    "windows": ("windows", "win", "win64", "win32"),
    "linux": ("linux", "ubuntu", "manylinux", "rockylinux", "debian"),
}
_ARCHES = {
    "arm64": ("arm", "arm64", "aarch64", "sbsa"),
    "amd64": ("amd64", "x64", "x8664", "linux64", "win64"),
}
_JUST_A_PLATFORM = re.compile(
    r"((linux|windows|win|wsl)[-_/]?)?(64|x64|x86_64|amd64|arm64|aarch64)?", re.IGNORECASE
)


class Translated(NamedTuple):
    fields: dict[str, str]  # built-in and custom
    env: dict[str, str]
    runner: Runner
    optional: bool
    obstacle: str


class Translator:
    def __init__(
        self, jobs: list[SourceRow], gpus: list[str], is_reserved: Callable[[str], bool]
    ) -> None:
        self.gpus = gpus
        self.is_reserved = is_reserved
        self.names_cuda = any(
            _meaning(key) == "ctk" for job in jobs for key, _ in _flat(job.values)
        )

    def translate(self, job: SourceRow) -> Translated:
        fields: dict[str, str] = {}
        env = {}
        labels = {}
        for key, value in _flat(job.values):
            meaning = _meaning(key)
            if key.lower().startswith("env."):
                env[key[4:]] = value
            elif meaning == "label" and _reads_as_label(value):
                labels[key] = value
            elif (
                meaning in FIELDS and meaning not in fields and (read := self.field(meaning, value))
            ):
                fields[meaning] = read
            elif value:
                fields[self.axis(key)] = value
        settings = job.settings
        runner = runner_of(
            settings, [label for label in labels.values() if HOSTED.fullmatch(label)]
        )
        runs_on = " ".join(texts(runner.get("runs-on")))
        # A label that is no runner's may say more than the platform, as rockylinux8 does.
        fields |= {
            self.axis(key): label
            for key, label in labels.items()
            if not _JUST_A_PLATFORM.fullmatch(label) and label not in runs_on
        }
        called = [
            value
            for key, value in _flat(settings)
            if key.startswith("with.") and _meaning(key) == "label"
        ]
        hints = [*labels.values(), *texts(settings.get("runs-on")), *called, job.system]
        fields = self.from_labels(hints, " ".join(texts(settings.get("container")))) | fields
        if fields.get("os") == "windows":
            runner.pop("container", None)
        optional = str(settings.get("continue-on-error")).lower() == "true"
        return Translated(self.completed(fields), env, runner, optional, self.obstacle(fields, env))

    def field(self, field: str, value: str) -> str:
        """Empty if the value is of another kind, such as the `arch` sm_80."""
        value = value.strip().lower()
        if field == "python":
            found = re.fullmatch(
                r"(?:cp|py|python)?3\.?([0-9]+)(?:\.[0-9x]+)?(?:-cp3[0-9]+)?(t?)(?:-dev)?", value
            )
            return f"3.{found[1]}{found[2]}" if found else value
        if field == "ctk":
            if value in ("cpu", "none", "false", "null", ""):
                return "none"
            found = re.fullmatch(r"(?:cu|cuda)?[-_]?([0-9]{2})[.-]?([0-9]{1,2})(\.[0-9]+)?", value)
            return f"{found[1]}.{found[2]}{found[3] or ''}" if found else value
        if field == "toolkit":
            return {"1": "system", "true": "system", "0": "wheels", "false": "wheels"}.get(
                value, ""
            )
        if field == "arch":
            return _named(_ARCHES, value) or (
                value if value in ("ppc64le", "s390x", "x86", "i686") else ""
            )
        if field == "gpu":
            return (
                {"true": "any", "false": "none", "cpu": "none"}.get(value)
                or self.gpu_in(value)
                or spelling("gpu", value)
            )
        return spelling(field, value)

    def gpu_in(self, text: str) -> str:
        return max(
            word_runs(text).intersection(self.gpus), key=lambda name: (len(name), name), default=""
        )

    def axis(self, key: str) -> str:
        name = re.sub("[^a-z0-9]+", "_", key.lower()).strip("_")[:32]
        return name if name[:1].isalpha() and not self.is_reserved(name) else f"matrix_{name}"

    def from_labels(self, labels: list[str], container: str) -> dict[str, str]:
        counted = next(
            filter(None, (re.search(r"\b([0-9])x(?=[A-Za-z])", label) for label in labels)), None
        )  # 2xA100
        labels = [re.sub(r"\b[0-9]x(?=[A-Za-z])", "", label) for label in labels]
        text = " ".join(labels)
        fields = {"os": _named(_SYSTEMS, text), "arch": _named(_ARCHES, text)}
        fields["gpu"] = next(filter(None, map(self.gpu_in, labels)), "")
        if not fields["gpu"] and ({"gpu", "gpus"} & word_runs(text) or "--gpus" in container):
            fields["gpu"] = "any"
        fields["gpus"] = counted[1] if counted and fields["gpu"] else ""
        if fleet := re.search(
            r"gpu-\w+-(earliest|latest)-([0-9]+)\b", text
        ):  # NVIDIA's own runners
            fields |= {"driver": fleet[1], "gpus": fleet[2]}
        if toolkit := re.search(r"cuda:([0-9]+\.[0-9]+(\.[0-9]+)?)", container):
            fields["ctk"] = toolkit[1]
        return {field: value for field, value in fields.items() if value}

    def completed(self, fields: dict[str, str]) -> dict[str, str]:
        gpu = "any" if fields.keys() & {"driver", "gpus"} else "none"
        whole = {"os": "linux", "ctk": "none", "gpu": gpu} | fields
        if whole["ctk"] != "none":
            whole.setdefault("toolkit", "system")
        if whole["gpu"] != "none" and "jetpack" not in whole:
            whole.setdefault("driver", "any")
            whole.setdefault("gpus", "1")
        return whole

    def obstacle(self, fields: dict[str, str], env: dict[str, str]) -> str:
        if fields.get("os") == "macos":
            return "macOS has no CUDA"
        other = any(
            re.fullmatch(r"(rocm|hip|xpu|mps)[0-9.-]*", value, re.IGNORECASE)
            for value in fields.values()
        )
        if other or (self.names_cuda and fields.get("ctk", "none") == "none"):
            return "it has no CUDA"
        if any("${{" in value for value in (*fields.values(), *env.values())):
            return "a value is a GitHub expression"
        unfit = [name for name in env if not re.fullmatch(VARIABLE, name)]
        return f"{unfit[0]} cannot be a row's variable" if unfit else ""


def _meaning(key: str) -> str | None:
    if key.lower().startswith("env."):
        return None
    name = re.sub("[^a-z0-9]", "", key.rpartition(".")[2].lower())
    whole = re.sub("[^a-z0-9]", "", key.lower())
    return next((field for field, names in _KEYS.items() if name in names or whole in names), None)


def _flat(values: Values, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield (
                prefix + key,
                " ".join(map(str, value)) if isinstance(value, list) else str(value or ""),
            )


def _named(names: dict[str, tuple[str, ...]], text: str) -> str:
    words = word_runs(text) | set(re.findall("[a-z]+", text.lower()))
    return next((name for name, spellings in names.items() if words.intersection(spellings)), "")


def _reads_as_label(value: str) -> bool:
    return bool(
        _named(_SYSTEMS, value)
        or _named(_ARCHES, value)
        or {"gpu", "selfhosted"} & word_runs(value)
    )
