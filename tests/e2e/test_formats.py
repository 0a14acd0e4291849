"""Files of each format version must load in every later release. Never write these again."""

import json

import numpy as np
import pytest
from conftest import ROOT

STORED = ROOT / "tests/formats"


@pytest.mark.parametrize("chip", ["910b", "950"])
def test_a_program_of_version_1_runs(foothill, chip):
    generator = np.random.default_rng(0)
    a, b = generator.uniform(-1, 1, (2, 32, 32)).astype(np.float16)
    outcome = foothill.run(STORED / f"program-1-{chip}.fhp", args=[a, b]).assert_clean()
    expected = np.exp(a.astype(np.float32) @ b.astype(np.float32))
    np.testing.assert_allclose(outcome.arrays["result0"], expected, rtol=1e-5)


@pytest.mark.parametrize("chip", ["910b", "950"])
def test_a_target_of_format_1_runs_a_kernel(foothill, chip):
    target = STORED / f"target-1-{chip}.toml"
    outcome = foothill.run(STORED / "kernel.mlir", "--target", target, "--verify").assert_clean()
    assert outcome.report["target"] == f"Stored{chip}"
    assert outcome.report["verify"]["ok"] and outcome.report["cycles"] > 0


def test_a_report_of_schema_1_is_read_and_has_no_field_that_is_gone(foothill, examples):
    stored = json.loads((STORED / "report-1.json").read_text())
    fresh = foothill.check(examples / "race.mlir", "--verify").report

    def fields(value, path=""):
        items = value.items() if isinstance(value, dict) else []
        items = [("[]", each) for each in value] if isinstance(value, list) else items
        return {path}.union(*(fields(each, f"{path}.{key}") for key, each in items))

    assert fields(stored) <= fields(fresh)
    (foothill.folder / "clean.json").write_text(json.dumps(stored | {"findings": [], "cycles": 7}))
    done = foothill.call("diff", "clean.json", STORED / "report-1.json")
    assert done.returncode == 0, done.stderr
    assert f"{stored['cycles']:,}" in done.stdout and "read-after-write race" in done.stdout


def test_a_tuning_of_format_1_is_followed(foothill):
    path = STORED / "tuning-1.json"
    stored = json.loads(path.read_text())
    flags = ["--tuning", path, "--target", stored["target"]]
    used = json.loads(foothill.emit(STORED / "kernel.mlir", "tuning", *flags))
    assert used["options"] == stored["options"]
    assert [k["schedule"] for k in used["kernels"]] == [k["schedule"] for k in stored["kernels"]]
    assert foothill.run(STORED / "kernel.mlir", *flags, "--verify").assert_clean().stderr == ""


def test_a_listing_of_schema_1_is_timed(foothill):
    done = foothill.call("vf", STORED / "listing-1.json", "--report", "-")
    [case] = json.loads(done.stdout)["cases"]
    # Two launches, each with nine trips of a load, two products and a store.
    assert case["id"] == "scale" and case["cycles"] > 2 * 9 * 2


@pytest.mark.parametrize(
    ("name", "words", "now", "later"),
    [
        ("target-1-910b.toml", ["targets"], "format = 1", "format = 2"),
        ("report-1.json", ["diff", STORED / "report-1.json"], '"schema": 1', '"schema": 2'),
        ("listing-1.json", ["vf"], "vf-cases/1", "vf-cases/2"),
    ],
)
def test_a_later_format_is_refused(foothill, name, words, now, later):
    (foothill.folder / name).write_text((STORED / name).read_text().replace(now, later))
    done = foothill.call(*words, name)
    assert done.returncode == 2
    assert done.stderr.startswith(name) and now.split()[0].strip('":') in done.stderr
