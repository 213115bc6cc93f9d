"""A package in the checkout that hides the installed one."""

import pytest
from support.hosts import installed

SOURCE = {"lib/__init__.py": "", "lib/core.py": "A = 1\n", "lib/sub/__init__.py": ""}
EDITABLE = {
    "lib-1.dist-info/direct_url.json": '{"dir_info": {"editable": true}}',
    "lib-1.dist-info/RECORD": "lib/_ext.abi3.so,,",
    "lib/_ext.abi3.so": "",
}


def run(repo, copy, command, code, module="lib", source=SOURCE):
    for path, text in source.items():
        repo.write(path, text)
    for path, text in copy.items():
        repo.write(f"../site-packages/{path}", text.encode())
    repo.write("checks/test_x.py", f"import {module}\ndef test_it(): pass")
    repo.render("", "{gpu: none, ctk: none}")
    return repo.run(
        "run", "cpu", "--", *command.split(), env=installed(repo, "lib==1"), code=code
    ).err


@pytest.mark.parametrize(
    ("copy", "why"),
    [
        ({}, ""),
        (SOURCE, ""),
        (
            SOURCE | {"lib/core.py": "A = 1\r\n", "lib/generated.py": "", "lib/libbundled.so": ""},
            "",
        ),
        (EDITABLE, ""),
        (SOURCE | {"lib/core.py": "A = 2\n"}, "core.py differs"),
        ({"lib/__init__.py": "", "lib/core.py": "A = 1\n"}, "sub/__init__.py is missing"),
        (SOURCE | {"lib/sub/_ext.abi3.so": ""}, "sub/_ext.abi3.so is compiled"),
        (SOURCE | {"lib/libext.abi3.so": ""}, "libext.abi3.so is compiled"),
        ({"lib-1.dist-info/RECORD": "lib-1.dist-info/METADATA,,"}, "lib is missing"),
        ({"lib-1.dist-info/RECORD": "__editable__.lib-1.pth,,"}, ""),
    ],
)
def test_the_installed_copy_must_be_the_same(repo, copy, why):
    repo.write("lib/tests/__init__.py", "")
    repo.write("lib/_version.py", "")
    assert why in run(repo, copy, "python -m pytest checks", 3 if why else 0)


def test_tests_that_get_the_installed_copy_may_differ_from_the_checkout(repo):
    run(repo, SOURCE | {"lib/core.py": "A = 2\n"}, "pytest checks", 0)


@pytest.mark.parametrize(
    ("module", "path"), [("single", "single.py"), ("space.part", "space/part/__init__.py")]
)
def test_a_single_module_and_a_package_in_a_namespace(repo, module, path):
    copy = {path: "broken(", "space/other/__init__.py": ""}
    assert f"package {module}" in run(repo, copy, "python -m pytest checks", 3, module, {path: ""})


def test_another_name_for_a_module_is_not_that_modules_copy(repo):
    alias = {"alias/__init__.py": "import sys, lib\nsys.modules['alias'] = lib"}
    run(repo, SOURCE | alias, "python -m pytest checks", 0, "alias", SOURCE | alias)


@pytest.mark.parametrize(("module", "code"), [("lib", 0), ("lib.scripts", 3)])
def test_a_folder_that_wheels_often_leave_out_counts_once_it_is_imported(repo, module, code):
    source = SOURCE | {"lib/scripts/__init__.py": ""}
    run(repo, SOURCE, "python -m pytest checks", code, module, source)


@pytest.mark.parametrize(("folder", "code"), [("python-packages", 3), ("tests", 0)])
def test_the_folder_that_a_module_lies_in(repo, folder, code):
    command = f"pytest -o pythonpath={folder} checks"
    run(repo, {"utils.py": "A = 1"}, command, code, "utils", {f"{folder}/utils.py": ""})
