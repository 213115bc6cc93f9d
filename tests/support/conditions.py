"""Four rows on which conditions and `--where` must agree."""

ROWS = (
    "{name: a, ctk: 12.4.1, python: 3.14, gpu: v100, driver: 537.13, os: windows}",
    "{name: b, ctk: 12.9, python: 3.14t, gpu: h100, driver: earliest, mode: x.1}",
    "{name: c, ctk: 13.0, python: 3.9, gpu: none, mode: 2.9}",
    "{name: d, gpu: orin, jetpack: 6.2, mode: 2.9.1}",
)


def skipping(repo, rule):
    text = (
        f"custom: {{mode: [x.1, 2.9, 2.9.1, 2.10]}}\nskips: {{s: {{reason: r, tests: t, {rule}}}}}"
    )
    return repo.matrix(text, *ROWS)
