"""Importing a workflow, and reading the rows that come of it."""


def imported(repo, text, *argv):
    repo.write("theirs.yml", text)
    done = repo.call("import", "theirs.yml", *argv)
    repo.write("matrix.yml", done.out.encode())
    return done, repo.render().rows()


def workflow(matrix, more=""):
    return f"jobs:\n  test:\n    {more}\n    strategy:\n      matrix: {matrix}\n"


def pick(rows, *keys):
    return sorted((tuple(row[key] for key in keys) for row in rows), key=str)
