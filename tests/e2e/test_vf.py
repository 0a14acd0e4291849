import json
import subprocess

import pytest

LOAD = {"op": "vld", "type": "f32", "dst": "v0"}
EXP = {"op": "vexp", "type": "f32", "dst": "v0", "src": ["v0"]}


def write(foothill, **functions):
    path = foothill.folder / "listing.json"
    path.write_text(json.dumps({"cases": [{"id": k, "vf": v} for k, v in functions.items()]}))
    return path


def cycles(foothill, *words):
    done = foothill.call("vf", *words, "--report", "-")
    assert done.returncode == 0, done.stderr
    return {case["id"]: case["cycles"] for case in json.loads(done.stdout)["cases"]}


def test_a_target_file_sets_the_latencies(foothill):
    path = write(foothill, one=[LOAD, EXP], chain=[LOAD, {"repeat": 11, "body": [EXP]}])
    before = cycles(foothill, path)
    assert before["chain"] - before["one"] == 10 * 13
    target = foothill.folder / "slow.toml"
    target.write_text('base = "Ascend950PR_9589"\nvf.instructions.vexp = "slow 26 4"\n')
    assert cycles(foothill, path, "--target", target)["chain"] == before["chain"] + 11 * 10


@pytest.mark.parametrize(
    ("node", "flags", "message"),
    [
        ({"op": "vtanh"}, [], "cases[1].vf[0].op is 'vtanh'"),
        (LOAD, ["--target", "Ascend910B1"], "has no vector registers"),
    ],
)
def test_bad_input_leaves_the_report_as_it_was(foothill, node, flags, message):
    report = foothill.folder / "report.json"
    report.write_text("old")
    done = foothill.call("vf", write(foothill, good=[LOAD], bad=[node]), *flags, "--report", report)
    assert done.returncode == 2
    assert message in done.stderr
    assert report.read_text() == "old"


def test_the_published_cases(foothill, shared):
    done = subprocess.run([shared / "score", "vf"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
