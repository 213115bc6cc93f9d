#!/usr/bin/env bash
# Sets up Wine with a Windows Python, bash, wheels and a stand-in driver in the folder $1, for TESTS_WINDOWS.
# It needs micromamba, and Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$1"
home=$(cd "$1" && pwd)

# Python 3.12 asks WMI for the machine, which Wine 8 lacks.
micromamba create --yes --quiet --channel conda-forge --platform win-64 --prefix "$home/python" python=3.11 m2-bash
python3 -m pip download --quiet --dest "$home/wheels" --platform win_amd64 --python-version 3.11 --only-binary :all: \
  uv pytest packaging colorama pip setuptools wheel
python3 -m zipfile --extract "$home"/wheels/packaging-*.whl "$home/python/Lib/site-packages"
python3 -m zipfile --extract "$home"/wheels/uv-*.whl "$home/uv-wheel"
mv "$home"/uv-wheel/*.data/scripts "$home/uv"

export WINEPREFIX="$home/prefix" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree=;mshtml=;winedbg.exe=d"
unshare -n bash -c '/usr/lib/wine/wine64 winecfg -v win10; /usr/lib/wine/wineserver64 --wait' < /dev/null
system="$WINEPREFIX/drive_c/windows/system32"
library() { x86_64-w64-mingw32-gcc -shared -o "$system/$1.dll" "$root/tests/standins/$2.c" "${@:3}"; }
library nvcuda cuda
library nvml nvml
library bcryptprimitives random -ladvapi32
