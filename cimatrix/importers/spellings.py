"""How other projects spell a row's fields."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..config.synonyms import bare, field_called
from ..config.types import VARIABLE
from ..config.writer import LABELS
from ..runtime.plan.conditions import spelling
from ..runtime.plan.fields import BUILT_IN_FIELDS, TORCH
from ..runtime.plan.hardware import word_runs
from ..runtime.plan.selection import HOSTED
from ..runtime.plan.versions import minor
from .expressions import Values, is_null, mapping
from .formats import SourceRow
from .runners import Runner, runner_of, texts
from .wheels import Builder

_LABEL_KEYS = ("os", "platform", "hostplatform", "runner", "runson", "flavor")
_SYSTEMS = {
    "macos": ("macos", "mac", "osx", "darwin"),
    "wsl": ("wsl", "wsl2"),
    "windows": ("windows", "win", "win64", "win32"),
    "linux": ("linux", "ubuntu", "manylinux", "musllinux", "rockylinux", "debian"),
}
_ARCHES = {
    "arm64": ("arm", "arm64", "aarch64", "sbsa"),
    "amd64": ("amd64", "x64", "x86", "x8664", "linux64", "win64"),
}
_JUST_A_PLATFORM = re.compile(
    r"((linux|windows|win|wsl)[-_/]?)?(64|x64|x86|x86[-_]64|amd64|arm64|aarch64)?", re.IGNORECASE
)
_TIMES = r"(?<![A-Za-z0-9])([0-9]{1,2})x[-_ ]?(?=[A-Za-z])"
_IN_AN_IMAGE = re.compile(
    r"cuda[-_:]?(1[0-9]\.[0-9]+(?:\.[0-9]+)?)|(?<![a-z])cu(?:da)?(1[0-9]{2})(?![0-9.])"
)
_PYTHON_IN_AN_IMAGE = re.compile(r"(?<![a-z])py(?:thon)?[:-]?(3\.[0-9]+)")
_A_VERSION = re.compile(r"[0-9]+(\.[0-9]+){1,2}t?")
# The G and P families, but for g4ad, whose GPUs are AMD's.
_AWS_GPU_INSTANCE = re.compile(r"\b(?!g4ad)[gp][2-7][a-z]{0,2}[-._][0-9]*(xlarge|metal)")
# Of cibuildwheel or of a wheel's name.
_WHEEL_TAG = re.compile(
    r"(?P<python>cp3[0-9]+t?)(?:-(?:\*|(?P<platform>(?:manylinux|musllinux|win|macosx)\w*)))?"
)
OTHER_TORCH = "other_torch"  # the axis for a torch that is no release, such as a nightly build
_TORCH = re.compile(
    r"(?:(?:py)?torch *=?=? *|v)?(?P<release>[0-9]+(?:\.[0-9]+){1,2})(?:\.x)?(?:\+(?P<variant>\w[\w.]*))?"
)
_OTHER_MAKERS = "rocm|hip|xpu|mps|sycl|oneapi"


class Translated(NamedTuple):
    fields: dict[str, str]  # built-in and custom
    env: dict[str, str]
    runner: Runner
    optional: bool
    obstacle: str


class Translator:
    def __init__(self, gpus: list[str], is_reserved: Callable[[str], bool]) -> None:
        self.gpus = gpus
        self.is_reserved = is_reserved

    def translate(self, job: SourceRow) -> Translated:
        fields: dict[str, str] = {}
        env = {}
        labels = {}
        for key, value, meaning in _unpacked(job.values):
            if key.lower().startswith("env."):
                env[key[4:]] = value
            elif meaning == "label" and _reads_as_label(value):
                labels[key] = value
            elif (
                meaning in BUILT_IN_FIELDS
                and meaning not in fields
                and (read := self.field(meaning, value))
            ):
                fields[meaning] = read
            elif value:
                fields[OTHER_TORCH if meaning == TORCH else self.axis(key)] = value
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
        container = mapping(settings.get("container")) or {"image": settings.get("container")}
        of_torch = self.from_torch(job.values)
        fields = self.from_labels(hints, container) | self.from_inputs(job) | of_torch | fields
        if fields.get("os") == "windows":
            runner.pop("container", None)
        optional = str(settings.get("continue-on-error")).lower() == "true"
        whole = self.completed(fields)
        obstacle = self.obstacle(fields, env) or _against_its_torch(whole, of_torch.get("ctk"))
        return Translated(whole, env, runner, optional, obstacle)

    def field(self, field: str, value: str) -> str:
        """Empty if the value is of another kind, such as the `arch` sm_80."""
        value = value.strip().lower().removesuffix(".*")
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
        if field == TORCH:
            found = _TORCH.fullmatch(value)
            return found["release"] if found else ""
        if field == "toolkit":
            return {"1": "system", "true": "system", "0": "wheels", "false": "wheels"}.get(
                value, ""
            )
        if field == "arch":
            return _named(_ARCHES, value) or (
                value if value in ("ppc64le", "s390x", "i686") else ""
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
        taken = name in (TORCH, *LABELS) or self.is_reserved(name)
        return name if name[:1].isalpha() and not taken else f"matrix_{name}"

    def from_labels(self, labels: list[str], container: Values) -> dict[str, str]:
        counts = [number for label in labels for number in self.counts_in(label)]
        on_a_gpu_instance = any(map(_AWS_GPU_INSTANCE.search, labels))
        labels = [re.sub(_TIMES, " ", label) for label in labels]
        text = " ".join(labels)
        fields = {"os": _named(_SYSTEMS, text), "arch": _named(_ARCHES, text)}
        fields["gpu"] = next(filter(None, map(self.gpu_in, labels)), "")
        asks_for_gpus = "--gpus" in str(container.get("options"))
        has_gpus = {"gpu", "gpus", "nvidia"} & word_runs(text) or on_a_gpu_instance
        if not fields["gpu"] and (has_gpus or asks_for_gpus):
            fields["gpu"] = "any"
        fields["gpus"] = counts[0] if counts else ""
        if fleet := re.search(
            r"gpu-\w+-(earliest|latest)-([0-9]+)\b", text
        ):  # NVIDIA's own runners
            fields |= {"driver": fleet[1], "gpus": fleet[2]}
        if toolkit := _IN_AN_IMAGE.search(str(container.get("image"))):
            fields["ctk"] = self.field("ctk", toolkit[1] or toolkit[2])
        if python := _PYTHON_IN_AN_IMAGE.search(str(container.get("image"))):
            fields["python"] = python[1]
        return {field: value for field, value in fields.items() if value}

    def from_inputs(self, job: SourceRow) -> dict[str, str]:
        """What steps such as setup-python are told to set up, where they all agree."""
        fields = {}
        # cibuildwheel builds for other Pythons than the one that runs it.
        for field in ("ctk",) if job.builder is Builder.CIBUILDWHEEL else ("ctk", "python"):
            given = (item for inputs in job.inputs for item in _flat(inputs))
            values = {self.field(field, value) for key, value in given if _meaning(key) == field}
            if len(values) == 1 and _A_VERSION.fullmatch(value := values.pop()):
                fields[field] = value
        return fields

    def from_torch(self, values: Values) -> dict[str, str]:
        """2.6.0+cu124 names a toolkit too."""
        written = (value for _, value, meaning in _unpacked(values) if meaning == TORCH)
        found = _TORCH.fullmatch(next(written, ""))
        return {"ctk": self.field("ctk", found["variant"])} if found and found["variant"] else {}

    def counts_in(self, label: str) -> Iterator[str]:
        """Of 2xA100, but not of an instance's size such as 4xlarge."""
        for found in re.finditer(_TIMES, label):
            counted = spelling("gpu", label[found.end() :])
            if counted.startswith(("gpu", *self.gpus)):
                yield found[1]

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
        if any(_is_of_another_maker(key, value) for key, value in fields.items()):
            return "it is for another maker's GPUs"
        if any("${{" in value for value in (*fields.values(), *env.values())):
            return "a value is a GitHub expression"
        unfit = [name for name in env if not re.fullmatch(VARIABLE, name)]
        return f"{unfit[0]} cannot be a row's variable" if unfit else ""


def _against_its_torch(fields: dict[str, str], built_for: str | None) -> str:
    """A row's torch follows from its toolkit, so it cannot be any other variant."""
    if built_for == "none" and fields["gpu"] != "none":
        return "its torch has no CUDA, and it has a GPU"
    if built_for and built_for != minor(fields["ctk"]):
        return f"its torch is not built for its CUDA, {fields['ctk']}"
    return ""


def _meaning(key: str) -> str | None:
    if key.lower().startswith("env."):
        return None
    last = key.rpartition(".")[2]
    is_label = bare(last) in _LABEL_KEYS or bare(key) in _LABEL_KEYS
    return field_called(last) or field_called(key) or ("label" if is_label else None)


def _is_of_another_maker(key: str, value: str) -> bool:
    """As in `backend: rocm`, `cuda: rocm6.2` or `rocm_version: 6.2`."""
    if re.fullmatch(f"(?:{_OTHER_MAKERS})[0-9.-]*", value, re.IGNORECASE):
        return True
    named = re.fullmatch(f"(?:use_|with_)?(?:{_OTHER_MAKERS})(?:_ver|_version)?", key)
    return bool(named) and value.lower() not in ("false", "none", "off", "no", "0")


def _flat(values: Values, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, " ".join(map(str, value))
        elif not is_null(value):
            yield prefix + key, str(value)


def _unpacked(values: Values) -> Iterator[tuple[str, str, str | None]]:
    """Each key with its value and its meaning, which the value tells where the key does not."""
    for key, value in _flat(values):
        meaning = _meaning(key)
        wheel = _WHEEL_TAG.fullmatch(value)
        if key.lower().startswith("env."):
            yield key, value, None
        elif wheel and meaning in (None, "python", "label"):
            yield key, wheel["python"], "python"
            if wheel["platform"]:
                yield key, _platform_of(wheel["platform"]), "label"
        elif meaning is None and _is_a_platform(value):
            yield key, value, "label"
        else:
            yield key, value, meaning


def _platform_of(tag: str) -> str:
    """manylinux and its version tell no more than Linux. musllinux does."""
    return re.sub(r"^manylinux(?:[0-9]+|_[0-9]+_[0-9]+)?", "linux", tag).replace("macosx", "macos")


def _is_a_platform(value: str) -> bool:
    plain = _JUST_A_PLATFORM.fullmatch(value) and not value.isdigit()
    return bool(value and plain) or value.lower() in _SYSTEMS["macos"]


def _named(names: dict[str, tuple[str, ...]], text: str) -> str:
    words = word_runs(text) | set(re.findall("[a-z]+", text.lower()))
    return next((name for name, spellings in names.items() if words.intersection(spellings)), "")


def _reads_as_label(value: str) -> bool:
    return bool(
        _named(_SYSTEMS, value)
        or _named(_ARCHES, value)
        or {"gpu", "selfhosted"} & word_runs(value)
    )
