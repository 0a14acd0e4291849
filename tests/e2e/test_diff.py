import json
import re

import pytest
from profile_kernels import TWO_KERNELS, serial_square


@pytest.fixture
def report(foothill):
    return foothill.check(serial_square(), args=[None, None, 4]).report


def diff(foothill, before, after, *flags):
    for name, content in (("a.json", before), ("b.json", after)):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        (foothill.folder / name).write_bytes(data)
    return foothill.call("diff", "a.json", "b.json", *flags)


def table(done):
    rows = (re.split(r"\s{2,}", line.strip()) for line in done.stdout.splitlines()[1:])
    return {label: cells for label, *cells in rows}


def test_it_shows_what_changed_and_nothing_else(foothill, report):
    assert list(table(diff(foothill, report, report))) == ["simulated time"]
    longer = foothill.check(serial_square(), args=[None, None, 6]).report
    done = diff(foothill, report, longer)
    assert done.returncode == 0
    rows = table(done)
    percent = 100 * (longer["cycles"] / report["cycles"] - 1)
    assert rows["simulated time"][2] == f"+{percent:.1f}% slower"
    assert rows["cycles"][:2] == [f"{report['cycles']:,}", f"{longer['cycles']:,}"]
    assert rows["V instructions"] == ["4", "6", "+50.0%"]
    assert rows["GM read"] == ["64.0 KiB", "96.0 KiB", "+50.0%"]
    assert not {"M instructions", "blocks", "target"} & rows.keys()
    assert "faster" in table(diff(foothill, longer, report))["simulated time"][2]


def test_it_names_the_kernel_that_changed(foothill):
    before = foothill.run(TWO_KERNELS, "--timing-only", outputs=False).report
    after = json.loads(json.dumps(before))
    after["launches"][1]["cycles"] *= 2
    changed = [label for label in table(diff(foothill, before, after)) if "cycles in" in label]
    assert changed == [f"cycles in {before['launches'][1]['kernel']}"]


@pytest.mark.parametrize(
    ("factor", "allowed", "status"),
    [(1, "0", 0), (0.5, "0", 0), (1.02, "2", 0), (1.0201, "2%", 1), (1.000001, "0", 1)],
)
def test_a_slowdown_past_the_allowance_fails(foothill, report, factor, allowed, status):
    after = report | {"time_us": report["time_us"] * factor}
    done = diff(foothill, report, after, "--max-slowdown", allowed)
    assert done.returncode == status
    assert ("--max-slowdown allows" in done.stderr) == (status == 1)


def test_findings_are_matched_though_their_lines_moved(foothill, report):
    racy = serial_square().replace("hivm.hir.pipe_barrier", "//")
    first, moved = (
        foothill.check(text, args=[None, None, 4]).report for text in (racy, "\n" + racy)
    )
    count = len(first["findings"])
    assert count > 0
    assert diff(foothill, report, first).stdout.count("\nnew: ") == count
    assert diff(foothill, first, report).stdout.count("\ngone: ") == count
    assert "[race]" not in diff(foothill, first, moved).stdout
    unchecked = foothill.check(racy, "--no-check").report
    assert "gone" not in diff(foothill, first, unchecked).stdout


def test_an_untimed_report_cannot_pass_a_gate(foothill, report):
    untimed = foothill.check(serial_square(), "--no-timing").report
    assert table(diff(foothill, report, untimed))["simulated time"][1] == "not timed"
    done = diff(foothill, report, untimed, "--max-slowdown", 5)
    assert done.returncode == 2 and "b.json: error" in done.stderr


def test_reports_as_other_tools_save_them(foothill, report):
    pretty = json.dumps(report, indent=4, sort_keys=True)
    for text in (
        "\ufeff" + pretty.replace("\n", "\r\n"),
        json.dumps(json.loads(pretty, parse_int=float) | {"commit": "机器"}),
    ):
        for saved in (text.encode(), text.lstrip("\ufeff").encode("utf-16")):
            assert diff(foothill, report, saved).stdout == diff(foothill, report, report).stdout


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda r: b"", "ends too early"),
        (lambda r: json.dumps(r, indent=1).encode()[:200], "ends too early"),
        (lambda r: b"{\n  nonsense", "b.json:2:4: error: this is not JSON"),
        (lambda r: b"[" * 100_000, "nested more than"),
        (lambda r: b'{"schema": 1e999}', "too large"),
        (lambda r: {"traceEvents": []}, "not a report"),
        (lambda r: [r], "not a report"),
        (lambda r: r | {"schema": 2}, "schema 2"),
        (lambda r: r | {"time_us": "3"}, "'time_us' is not a number"),
        (lambda r: r | {"time_us": -1}, "'time_us' is not a number"),
        (lambda r: r | {"cycles": 1e30}, "'cycles' is not a whole number"),
        (lambda r: r | {"gm": {}}, "no 'gm.read_bytes'"),
        (lambda r: r | {"pipes": 3}, "'pipes' is not an object"),
        (lambda r: r | {"launches": [3]}, "'launches[0]' is not an object"),
    ],
)
def test_a_damaged_report_is_refused_with_its_cause(foothill, report, damage, message):
    done = diff(foothill, report, damage(report), "--max-slowdown", 5)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("b.json") and message in done.stderr


@pytest.mark.parametrize("allowed", ["-1", "nan", "2,5", "%"])
def test_a_bad_allowance_is_refused(foothill, report, allowed):
    assert diff(foothill, report, report, f"--max-slowdown={allowed}").returncode == 2
