"""No secret reaches a result, however a test has wrapped it."""

import base64
import html
import json
import random
import string
import urllib.parse

import pytest

from cimatrix.runtime.gate.secrets import _Hider

WRAPPINGS = {
    "quoted": lambda key: urllib.parse.quote(key, safe=""),
    "quoted twice": lambda key: urllib.parse.quote(urllib.parse.quote_plus(key)),
    "json": json.dumps,
    "html": html.escape,
    "bytes": lambda key: repr(key.encode()),
    "upper": str.upper,
    "hex": lambda key: key.encode().hex(),
    "spaced": " ".join,
    "half": lambda key: key[4:],
    "base64": lambda key: base64.b64encode(key.encode()).decode(),
    "login": lambda key: base64.urlsafe_b64encode(f"u:{key}".encode()).decode(),
}


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_parameter_that_holds_a_secret_is_hidden(wrapping, seed):
    rng = random.Random(seed)
    key = "".join(
        rng.choices(string.ascii_letters + string.digits + "/+=&é\"'", k=rng.randint(20, 40))
    )
    hider = _Hider([key])
    assert hider.test(f"t.py::test[{WRAPPINGS[wrapping](key)}-1]") == "t.py::test[***]"
    assert (
        hider.test("t.py::test[float32-1024-ConvTranspose2d]")
        == "t.py::test[float32-1024-ConvTranspose2d]"
    )


def test_a_reason_keeps_only_what_the_source_says(repo):
    repo.write(
        "conftest.py",
        "import pytest\nneeds_two = pytest.mark.skip(reason='needs '\n    \"two GPUs\")",
    )
    repo.write(
        "test_x.py",
        """
        import base64, os, pytest, zlib
        from conftest import needs_two
        KEY = os.environ["ODD_NAME"]
        def test_ok(): pass
        def test_packed(): pytest.skip("server refused " + base64.b85encode(zlib.compress(KEY.encode())).decode())
        def test_alone(): pytest.skip(KEY[::-1])
        @needs_two
        def test_shared(): pass
        def test_import(): pytest.importorskip("not_there")
        """,
    )
    repo.render("", "{gpu: none, ctk: none}")
    repo.run(
        "run", "cpu", "--results", "results", "--", "pytest", env={"ODD_NAME": "made-up-value"}
    )
    assert repo.result()["suites"]["command"]["reasons"] == {
        "test_x.py::test_packed": "server refused ...",
        "test_x.py::test_alone": "...",
        "test_x.py::test_shared": "needs two GPUs",
        "test_x.py::test_import": "could not import 'not_there' ...",
    }


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DB_PWD", "madeupword"),
        ("CHAT_WEBHOOK_URL", "https://chat.invalid/madeupword"),
        ("STORAGE", "AccountName=a;AccountKey=madeupword"),
        ("DATA_URL", "https://data.invalid/a?token=madeupword&b=1"),
    ],
)
def test_where_secrets_are_found(repo, name, value):
    repo.write(
        "test_x.py",
        f"import os, pytest\n@pytest.mark.parametrize('v', [os.environ['{name}']])\ndef test_it(v): pass",
    )
    repo.render("", "{gpu: none, ctk: none}")
    repo.run("run", "cpu", "--results", "results", "--", "pytest", env={name: value})
    assert repo.result()["suites"]["command"]["tests"] == {"passed": ["test_x.py::test_it[***]"]}


def test_hidden_names_stay_apart_for_the_gate(repo):
    repo.write(
        "test_postgres.py",
        """
        import pytest
        @pytest.mark.parametrize("v", ["postgres-a", pytest.param("postgres-b", marks=pytest.mark.skip)])
        def test_it(v): pass
        """,
    )
    repo.render("gate: {never-run: fail}", "{gpu: none, ctk: none}")
    repo.run("run", "cpu", "--results", "results", "--", "pytest", env={"DB_PASSWORD": "postgres"})
    repo.call("gate", "results", code=1)
    assert repo.result()["suites"]["command"]["tests"]["skipped"] == [
        "test_postgres.py::test_it[***]#2"
    ]
