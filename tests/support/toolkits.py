"""Made-up toolkits, laid out as NVIDIA's wheels, conda-forge's packages and an installer lay them out."""

import hashlib
import io
import json
import tarfile

from . import wheels


def _parts(minor):
    major, second = map(int, minor.split("."))
    return {
        "bin/nvcc": f"#!/bin/sh\necho nvcc {minor}\n",
        "include/cuda.h": f"#define CUDA_VERSION {major * 1000 + second * 10}\nint cuInit(unsigned);\n",
        f"lib/libcudart.so.{major}": "cudart",
    }


def as_wheels(folder, minor):
    inside = {f"nvidia/cu13/{name}": text for name, text in _parts(minor).items()}
    wheels.write(folder, "nvidia-cuda-nvcc", f"{minor}.1", files=inside)
    wheels.write(folder, "nvidia-curand", "10.4.0.1", files={"nvidia/cu13/include/curand.h": ""})
    extras = [
        f"nvidia-cuda-nvcc=={minor}.*; extra == 'nvcc'",
        "nvidia-curand==10.4.0.1; extra == 'curand'",
    ]
    wheels.write(folder, "cuda-toolkit", f"{minor}.9", extras)


def as_channel(folder, minor):
    """A copy of conda-forge in `folder`, with this toolkit and a GCC."""
    parts = _parts(minor)
    nvcc = {"bin/nvcc": parts.pop("bin/nvcc")}
    gcc = {
        f"bin/x86_64-conda-linux-gnu-{name}": '#!/bin/sh\nPATH=/usr/bin:/bin exec g++ "$@"\n'
        for name in ("gcc", "g++")
    }
    packages = [
        ("cuda-version", minor, {}),
        ("cuda-nvcc-impl", minor, nvcc),
        ("cuda-cudart-dev", minor, {f"targets/x86_64-linux/{one}": parts[one] for one in parts}),
        ("cuda-cuobjdump", minor, {"bin/cuobjdump": "#!/bin/sh\n"}),
        ("gxx_impl_linux-64", "12.4", gcc),
        ("sysroot_linux-64", "2.28", {}),
    ]
    channel(folder / "conda-forge", {"linux-64": packages})


def channel(folder, packages):
    """For each subdir, each package as its name, version, files and perhaps what it needs."""
    for subdir, listed in {"noarch": [], **packages}.items():
        home = folder / subdir
        home.mkdir(parents=True)
        records = dict(_package(home, *package) for package in listed)
        (home / "repodata.json").write_text(json.dumps({"packages": records}))


def _package(folder, name, version, files, depends=()):
    record = {"name": name, "version": version, "build": "0", "build_number": 0, "depends": depends}
    record["subdir"] = folder.name
    paths = [{"_path": path, "path_type": "hardlink"} for path in files]
    info = {"index": record, "paths": {"paths_version": 1, "paths": paths}}
    file = folder / f"{name}-{version}-0.tar.bz2"
    with tarfile.open(file, "w:bz2") as archive:
        texts = {f"info/{key}.json": json.dumps(value) for key, value in info.items()}
        for path, text in (files | texts).items():
            member = tarfile.TarInfo(path)
            content = text.encode() if isinstance(text, str) else text
            member.size = len(content)
            member.mode = 0o755
            archive.addfile(member, io.BytesIO(content))
    return file.name, record | {"sha256": hashlib.sha256(file.read_bytes()).hexdigest()}


def installed(repo, minor):
    """The variable that makes it the host's."""
    for name, text in _parts(minor).items():
        repo.write(f"../cuda-{minor}/{name.replace('lib/', 'lib64/')}", text).chmod(0o755)
    return {"CUDA_HOME": str(repo.path.parent / f"cuda-{minor}")}
