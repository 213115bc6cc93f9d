"""A repository with two packages, and a real git history."""

from . import PYTHON, tool

MATRIX = f"""
axes: {{ctk: [none], python: [{PYTHON}]}}
custom: {{package: [a, b]}}
builds:
  a: {{per: [], when: {{package: a}}, run: 'touch "$CIMATRIX_OUT/a"'}}
  b: {{per: [], when: {{package: b}}, run: 'touch "$CIMATRIX_OUT/b"'}}
test:
  a: {{when: {{package: a}}, paths: [a, common/**], run: 'true'}}
  b: {{when: {{package: b}}, paths: [b, common/**], run: 'true'}}
  slow-b: {{when: {{package: b}}, paths: [b/slow/**, docs/examples/**], run: 'true'}}
changes: {{ignore: [docs/**, "*.md", "*.yml", .github]}}
tiers:
  pull-request:
    on: [pull_request, merge_group, push]
    rows: [{{gpu: none, package: all}}]
"""


class History:
    def __init__(self, repo, matrix=MATRIX):
        self.repo = repo
        self.git("init", "--initial-branch=main")
        repo.render(matrix)
        self.base = self.commit("a/code.py", "b/code.py", "docs/page.md")
        self.git("checkout", "-b", "topic")

    def git(self, *argv):
        who = ["-c", "user.name=tests", "-c", "user.email=tests@example.org"]
        return self.repo.start(tool("git"), *who, *argv).out.strip()

    def commit(self, *names):
        for name in names:
            file = self.repo.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("a") as stream:
                stream.write(f"# {name!a}\n")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=change")
        return self.git("rev-parse", "HEAD")

    def pull_request(self):
        """Checks out its merge commit as GitHub does, and gives the event."""
        head = self.git("rev-parse", "topic")
        self.git("checkout", "--detach", "main")
        self.git("merge", "--no-ff", "topic")
        same = {"repo": {"full_name": "o/r"}}
        return {"pull_request": {"head": {"sha": head, **same}, "base": {"sha": self.base, **same}}}

    def push(self, before, ref="refs/heads/topic"):
        return {"ref": ref, "before": before, "repository": {"default_branch": "main"}}

    def cut_at(self, commit):
        """As a shallow clone is."""
        self.repo.write(".git/shallow", self.git("rev-parse", commit) + "\n")
