"""Asks the CUDA driver and NVML. It is a process of its own, because a driver call can hang or crash.

Each line that it prints is a JSON object, and it names a call before making it.
"""

import ctypes
import json
import os
import sys

_CC_MAJOR = 75  # CUdevice_attribute
_CC_MINOR = 76
_UUIDS: list[bytes] = []  # of the visible GPUs


def tell(**facts: object) -> None:
    print(json.dumps(facts), flush=True)


def call(library: ctypes.CDLL, name: str, *arguments: object) -> None:
    tell(call=name)
    if status := getattr(library, name)(*arguments):
        if name.startswith("cu"):
            tell(status=status)
        raise OSError(f"{name} returned {status}")


def number(library: ctypes.CDLL, name: str, *arguments: object) -> int:
    value = ctypes.c_int()
    call(library, name, ctypes.byref(value), *arguments)
    return value.value


def text(library: ctypes.CDLL, name: str, *arguments: object) -> str:
    value = ctypes.create_string_buffer(256)
    call(library, name, value, len(value), *arguments)
    return value.value.decode(errors="replace")


def load(linux: str, windows: str) -> ctypes.CDLL:
    name = windows if sys.platform == "win32" else linux
    tell(call=f"loading {name}")
    return ctypes.CDLL(name)


def file_of(library: ctypes.CDLL) -> str:
    """The file behind a loaded library, from the mapping that holds one of its functions."""
    if sys.platform == "win32":
        path = ctypes.create_unicode_buffer(4096)
        ctypes.windll.kernel32.GetModuleFileNameW(ctypes.c_void_p(library._handle), path, len(path))
        return path.value
    if sys.platform != "linux":
        return str(library._name)
    address = ctypes.cast(library.cuInit, ctypes.c_void_p).value or 0
    with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
        for line in maps:
            start, end = (int(edge, 16) for edge in line.split()[0].split("-"))
            if start <= address < end:
                return line.split(maxsplit=5)[-1].strip()
    return ""


def ask_cuda() -> None:
    cuda = load("libcuda.so.1", "nvcuda.dll")
    tell(library=file_of(cuda))
    tell(api=number(cuda, "cuDriverGetVersion"))
    call(cuda, "cuInit", 0)
    gpus = []
    for index in range(number(cuda, "cuDeviceGetCount")):
        device = number(cuda, "cuDeviceGet", index)
        cc = [number(cuda, "cuDeviceGetAttribute", part, device) for part in (_CC_MAJOR, _CC_MINOR)]
        gpus.append({"name": text(cuda, "cuDeviceGetName", device), "cc": f"{cc[0]}.{cc[1]}"})
        _UUIDS.append(uuid_of(cuda, device))
    tell(gpus=gpus)


def uuid_of(cuda: ctypes.CDLL, device: int) -> bytes:
    """NVML numbers the GPUs in its own way, and ignores CUDA_VISIBLE_DEVICES."""
    raw = ctypes.create_string_buffer(16)
    if not hasattr(cuda, "cuDeviceGetUuid_v2") or cuda.cuDeviceGetUuid_v2(raw, device):
        return b""
    parts = (raw.raw[start:end].hex() for start, end in ((0, 4), (4, 6), (6, 8), (8, 10), (10, 16)))
    return f"GPU-{'-'.join(parts)}".encode()


def memory_of(nvml: ctypes.CDLL, uuid: bytes) -> dict[str, int] | None:
    """None for a MIG slice, whose id is no GPU's."""
    device = ctypes.c_void_p()
    memory = (ctypes.c_ulonglong * 3)()
    if not uuid or nvml.nvmlDeviceGetHandleByUUID(uuid, ctypes.byref(device)):
        return None
    return (
        None
        if nvml.nvmlDeviceGetMemoryInfo(device, memory)
        else {"total": memory[0], "free": memory[1]}
    )


def ask_nvml() -> None:
    nvml = load("libnvidia-ml.so.1", "nvml.dll")
    call(nvml, "nvmlInit_v2")
    tell(driver=text(nvml, "nvmlSystemGetDriverVersion"))
    device = ctypes.c_void_p()
    memory = (ctypes.c_ulonglong * 3)()
    call(nvml, "nvmlDeviceGetHandleByIndex_v2", 0, ctypes.byref(device))
    call(nvml, "nvmlDeviceGetMemoryInfo", device, memory)
    tell(nvml=True)
    tell(memory=[memory_of(nvml, uuid) for uuid in _UUIDS])


if __name__ == "__main__":
    for part, ask in (("cuda", ask_cuda), ("nvml", ask_nvml)):
        try:
            ask()
            tell(**{f"{part}_error": ""})
        except (OSError, AttributeError) as error:
            tell(**{f"{part}_error": str(error)})
    os._exit(0)  # unloading the driver politely only costs time
