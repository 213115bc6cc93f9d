"""Small wheels, so that pip and uv can be tested with no network."""

import zipfile
from importlib import metadata

from packaging.requirements import Requirement


def write(folder, name, version, requires=(), files=None):
    stem = f"{name.replace('-', '_')}-{version}"
    extras = {line.rpartition("==")[2].strip(" '") for line in requires if "extra ==" in line}
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Provides-Extra: {extra}" for extra in sorted(extras)] + [
        f"Requires-Dist: {line}" for line in requires
    ]
    return _pack(
        folder, stem, {f"{stem}.dist-info/METADATA": "\n".join(lines) + "\n", **(files or {})}
    )


def _pack(folder, stem, files):
    files[f"{stem}.dist-info/WHEEL"] = (
        "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    )
    files[f"{stem}.dist-info/RECORD"] = "".join(
        f"{name},,\n" for name in [*files, f"{stem}.dist-info/RECORD"]
    )
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if content[:2] == "#!" else 0o100644) << 16
            archive.writestr(member, content)
    return folder / f"{stem}-py3-none-any.whl"


def repack(folder, *names):
    """Wheels of installed pure-Python packages and of what they need."""
    wanted = list(names)
    for name in wanted:
        package = metadata.distribution(name)
        needs = (
            one
            for one in map(Requirement, package.requires or [])
            if not one.marker or one.marker.evaluate({"extra": ""})
        )
        wanted += [one.name for one in needs if one.name not in wanted]
        stem = next(
            file.parts[0] for file in package.files if file.name == "METADATA"
        ).removesuffix(".dist-info")
        kept = (
            file
            for file in package.files
            if file.parts[0] != ".."
            and file.suffix != ".pyc"
            and file.name not in ("RECORD", "INSTALLER")
        )
        _pack(folder, stem, {str(file): file.read_binary() for file in kept})


def toolkit(folder):
    """Packages with the names, versions and requirements of the real ones, and a made-up CUDA 13.6."""
    releases = {
        "12.2.2": {"cuda-nvrtc": "12.2.140", "nvjitlink": "12.2.140", "curand": "10.3.3.141"},
        "12.6.3": {
            "cuda-nvrtc": "12.6.85",
            "nvjitlink": "12.6.85",
            "curand": "10.3.7.77",
            "cufile": "1.11.1.6",
        },
        "12.9.1": {
            "cuda-nvrtc": "12.9.86",
            "nvjitlink": "12.9.86",
            "curand": "10.3.10.19",
            "cufile": "1.14.1.1",
        },
        "13.0.2": {
            "cuda-nvrtc": "13.0.88",
            "nvjitlink": "13.0.88",
            "curand": "10.4.0.35",
            "cufile": "1.15.1.6",
        },
        "13.2.2": {
            "cuda-nvrtc": "13.2.86",
            "nvjitlink": "13.2.86",
            "cublas": "13.4.1.3",
            "cufile": "1.17.1.22",
        },
        "13.3.1": {
            "cuda-nvrtc": "13.3.33",
            "nvjitlink": "13.3.33",
            "curand": "10.4.3.29",
            "cufile": "1.18.1.6",
        },
        "13.5.1": {
            "cuda-nvrtc": "13.5.79",
            "nvjitlink": "13.5.79",
            "curand": "10.4.5.76",
            "cufile": "1.20.1.14",
            "cublas": "13.11.0.59",
            "cuda-cccl": "13.3.5.0.6",
        },
        "13.6.0": {
            "cuda-nvrtc": "13.6.20",
            "nvjitlink": "13.6.20",
            "curand": "10.4.6.20",
            "cufile": "1.21.0.5",
            "cublas": "13.12.0.1",
            "cuda-cccl": "13.3.6.0.1",
        },
    }
    for release, components in releases.items():
        suffix, requires = "-cu12" * release.startswith("12"), []
        for name, version in components.items():
            write(folder, f"nvidia-{name}{suffix}", version)
            pin = f">={version}" if name == "nvjitlink" else f"=={version}.*"
            requires.append(f"nvidia-{name}{suffix}{pin}; extra == '{name.removeprefix('cuda-')}'")
        write(folder, "cuda-toolkit", release, requires)
    write(folder, "nvidia-cublas", "13.4.3.11")
    write(
        folder,
        "cuda-bindings",
        "12.9.11",
        ["nvidia-cuda-nvrtc-cu12; extra == 'all'", "nvidia-nvjitlink-cu12>=12.3; extra == 'all'"],
    )
    write(
        folder,
        "cuda-bindings",
        "13.5.1",
        ["cuda-toolkit[nvrtc,nvjitlink,cufile]==13.*; extra == 'all'"],
    )
    write(folder, "cuda-core", "0.3.0", ["cuda-bindings==12.*; extra == 'cu12'"])
    write(
        folder,
        "cuda-core",
        "1.3.1",
        [f"cuda-bindings[all]=={major}.*; extra == 'cu{major}'" for major in (12, 13)],
    )
    write(folder, "torch", "2.10.0", ["nvidia-cuda-nvrtc-cu12==12.9.86"])
    write(folder, "torch", "2.16.0", ["cuda-toolkit[nvrtc]==13.2.2", "nvidia-cublas==13.4.3.11"])
    for major in (12, 13):
        write(
            folder,
            f"cupy-cuda{major}x",
            "14.3.0",
            [f"cuda-toolkit[nvrtc,curand]=={major}.*; extra == 'ctk'"],
        )


BACKEND = '''
"""A build backend that notes which NVRTC and flags it was built with."""
import os, zipfile
from importlib.metadata import version

def build_wheel(folder, config_settings=None, metadata_directory=None):
    name = "sample-1.0-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("sample.py", f"NVRTC = {version('nvidia-cuda-nvrtc-cu12')!r}\\nFLAGS = {os.environ.get('CPPFLAGS')!r}\\n")
        wheel.writestr("sample-1.0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: sample\\nVersion: 1.0\\nRequires-Dist: nvidia-cuda-nvrtc-cu12\\n")
        wheel.writestr("sample-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("sample-1.0.dist-info/RECORD", "")
    return name
'''


def sample_project(repo):
    repo.write("backend.py", BACKEND)
    repo.write(
        "pyproject.toml",
        '[build-system]\nrequires = ["nvidia-cuda-nvrtc-cu12"]\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    )
