"""`update`, against servers on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import wheels

LEARNED = "matrix.catalog.json"
MANIFEST = {"cuda_compat": {"cuda_variant": ["13.6"]}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked.append(self.path)
        fault = server.faults.get(self.path) or [None]
        reply = fault.pop(0) if len(fault) > 1 else fault[0]
        if reply == "slow":
            server.over.wait(5)
            return
        body = reply if isinstance(reply, bytes) else server.pages.get(self.path, b"")
        self.send_response(
            reply if isinstance(reply, int) else 200 if self.path in server.pages else 404
        )
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path):
    releases = {
        "13.5.1": "13.5.79",
        "13.6.0": "13.6.20",
        "13.6.1": "13.6.44",
        "13.7.0rc1": "13.7.1rc1",
    }
    requires = {
        name: [
            f"nvidia-cuda-nvrtc=={pin}{'' if 'rc' in pin else '.*'}; extra == 'nvrtc'",
            f"nvidia-nvjitlink<14,>={pin}; extra == 'j'",
        ]
        for name, pin in releases.items()
    }
    files = [
        wheels.write(tmp_path / "index", "cuda-toolkit", name, lines)
        for name, lines in requires.items()
    ]
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages = {f"/files/{file.name}": file.read_bytes() for file in files} | {
            "/simple/cuda-toolkit/": "".join(
                f'<a href="/files/{file.name}">{file.name}</a>' for file in files
            ).encode(),
            "/drivers/": b"<a href='redistrib_620.70.06.json'></a> redistrib_625.10.json redistrib_625.20.01.json",
            "/drivers/redistrib_625.10.json": b"{}",
            "/drivers/redistrib_625.20.01.json": json.dumps(MANIFEST).encode(),
        }
        server.asked, server.faults, server.over = [], {}, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.over.set()
        server.shutdown()


def update(repo, server, code=0, env=None, timeout="5", installed=False):
    env = {"PIP_INDEX_URL": f"{server.url}/simple"} if env is None else env
    start = repo.run if installed else repo.call
    return start(
        "update",
        "--manifests-url",
        f"{server.url}/drivers",
        "--timeout",
        timeout,
        env=env,
        code=code,
    )


def test_a_new_toolkit_is_learned_and_used(repo, server):
    matrix = repo.render("", "{ctk: 13.5}").read("matrix.yml")
    said = update(repo, server, installed=True).out
    assert "CUDA 13.6: 13.6.0, 13.6.1" in said
    assert "driver branch R625" in said
    assert list(json.loads(repo.read(LEARNED))["toolkits"]) == ["13.6"]
    assert repo.read("matrix.yml") == matrix
    assert "stale" in repo.call("plan", code=1).err
    assert [
        row["driver-branch"] for row in repo.render("", "{ctk: 13.6, driver: latest}").rows()
    ] == ["625"]
    assert "nvidia-nvjitlink>=13.6.20,<13.7\n" in repo.read(
        ".github/cimatrix/constraints/ctk13.6.txt"
    )
    server.asked.clear()
    assert "nothing new" in update(repo, server).out
    assert server.asked == ["/simple/cuda-toolkit/"]


@pytest.mark.parametrize("how", ["UV_DEFAULT_INDEX", "pip.conf", "uv.toml"])
def test_the_users_index_is_the_one_asked(repo, server, how):
    url, env = f"{server.url}/simple", {}
    if how == "uv.toml":
        repo.write("uv.toml", f'[[index]]\nurl = "{url}"\ndefault = true')
    else:
        env = (
            {how: url}
            if how.isupper()
            else {"PIP_CONFIG_FILE": str(repo.write("pip.conf", f"[global]\nindex-url = {url}"))}
        )
    assert "CUDA 13.6" in update(repo.matrix(), server, env=env).out


@pytest.mark.parametrize("fault", [500, 404, b"", b"[1", "slow"])
@pytest.mark.parametrize(
    "path",
    [
        "/simple/cuda-toolkit/",
        "/files/cuda_toolkit-13.6.1-py3-none-any.whl",
        "/drivers/",
        "/drivers/redistrib_625.20.01.json",
    ],
)
def test_a_source_that_fails_is_reported_and_loses_nothing(repo, server, path, fault, monkeypatch):
    monkeypatch.setattr("urllib3.util.retry.time.sleep", lambda _: None)
    kept = {"toolkits": {"12.9": {"releases": ["12.9.9"]}}}
    repo.matrix().write(LEARNED, json.dumps(kept))
    server.faults[path] = [fault]
    said = update(repo, server, code=1, timeout="0.3" if fault == "slow" else "5").err
    assert f"{'manifests' if 'drivers' in path else 'index'} could not be read" in said
    now = json.loads(repo.read(LEARNED))["toolkits"]
    assert now["12.9"] == kept["toolkits"]["12.9"]
    assert "drivers" in path or "13.6" not in now
    server.faults.clear()
    update(repo, server)
    assert json.loads(repo.read(LEARNED))["toolkits"]["13.6"].keys() == {
        "releases",
        "pins",
        "driver",
    }


def test_a_passing_fault_is_retried(repo, server):
    server.faults = {"/simple/cuda-toolkit/": [503, None], "/drivers/": [502, None]}
    assert "R625" in update(repo.matrix(), server).out


def test_a_password_in_the_address_is_not_shown(repo, server):
    server.faults["/simple/cuda-toolkit/"] = [403]
    assert (
        "made-up"
        not in update(
            repo.matrix(),
            server,
            1,
            {"PIP_INDEX_URL": server.url.replace("//", "//me:made-up@") + "/simple"},
        ).text
    )


def test_a_damaged_catalog_file_gets_its_place(repo):
    repo.write(LEARNED, '{"toolkits": {"13.6": {"driver": "new"}}}')
    assert f"{LEARNED}:1:34: error" in repo.refusal()
