import json
import re
import sys
from collections import defaultdict
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "validation"))

import kernels
import row_kernels
from rows import ROW
from validate import simulate


def add_graph(rows, columns):
    tensor = f"tensor<{rows}x{columns}xf16>"
    return f"""
func.func @add(%a: {tensor}, %b: {tensor}) -> {tensor} {{
  %empty = tensor.empty() : {tensor}
  %sum = linalg.add ins(%a, %b : {tensor}, {tensor}) outs(%empty : {tensor}) -> {tensor}
  return %sum : {tensor}
}}"""


def timed(foothill, source, *flags):
    return foothill.run(source, "--timing-only", *flags, outputs=False).assert_clean().report


def setting(foothill, key):
    text = foothill.call("targets", "Ascend910B1").stdout
    return float(re.search(rf"^{key} = (\S+)", text, re.MULTILINE)[1])


def scaled_target(foothill, key, factor):
    """The path of a target file with one of the 910B1's settings scaled."""
    path = foothill.folder / f"{key}.toml"
    path.write_text(f'base = "Ascend910B1"\n{key} = {setting(foothill, key) * factor}\n')
    return str(path)


def test_the_compiled_add_is_near_the_device_and_its_bound(foothill):
    report = timed(foothill, add_graph(8192, 8192))
    assert report["time_us"] == pytest.approx(ROW["BP-5"].device_us, rel=0.2)
    assert report["bound"]["limit"] == "memory"
    assert report["bound"]["time_us"] <= report["time_us"] <= 1.15 * report["bound"]["time_us"]
    assert report["gm"]["read_bytes"] == 2 * report["gm"]["written_bytes"] == 4 * 8192 * 8192


def test_halving_memory_bandwidth_doubles_a_streaming_kernel(foothill):
    source = add_graph(8192, 8192)
    slow = timed(foothill, source, "--target", scaled_target(foothill, "memory_gb_per_s", 0.5))
    assert slow["cycles"] / timed(foothill, source)["cycles"] == pytest.approx(2, rel=0.03)


@pytest.mark.parametrize("factor", [0.75, 0.5, 0.25])
def test_a_streaming_kernel_feels_l2_only_once_it_is_slower_than_memory(foothill, factor):
    # A byte that misses passes through L2 twice: as it is filled, and as it is read.
    through_l2 = factor * setting(foothill, "l2_gb_per_s") / 2
    slowdown = max(1, setting(foothill, "memory_gb_per_s") / through_l2)
    slow = simulate(ROW["BP-64"], scaled_target(foothill, "l2_gb_per_s", factor))
    assert slow / simulate(ROW["BP-64"]) == pytest.approx(slowdown, rel=0.01)


def test_halving_l2_bandwidth_slows_what_hits(foothill):
    target = scaled_target(foothill, "l2_gb_per_s", 0.5)
    assert simulate(ROW["BP-77"], target) > 1.3 * simulate(ROW["BP-77"])


def test_double_buffering_overlaps_the_pipes(foothill):
    # With all the cores, memory would be the limit either way.
    target = foothill.folder / "small.toml"
    target.write_text('base = "Ascend910B1"\ncube_cores = 1\nvector_cores = 2\n')
    source = add_graph(2048, 2048)
    on = timed(foothill, source, "--target", target)
    off = timed(foothill, source, "--target", target, "--multi-buffer=off")
    assert off["cycles"] > 1.15 * on["cycles"]
    assert on["pipes"]["MTE2"]["busy_cycles"] / 2 > 0.9 * on["cycles"]


@pytest.mark.parametrize(
    "name",
    [f"BP-{number}" for number in (2, 5, 7, 10, 22, 31, 43, 52, 77, 79, 88, 92, 94)]
    + ["VT-7", "VT-14", "VT-19", "PK-4", "PK-7"],
)
def test_published_tilings_are_near_their_devices(name):
    assert simulate(ROW[name]) == pytest.approx(ROW[name].device_us, rel=0.1)


def test_a_warm_run_finds_its_inputs_in_l2(foothill):
    source = add_graph(2048, 4096)
    cold, warm = timed(foothill, source), timed(foothill, source, "--warm")
    assert (cold["bound"]["limit"], warm["bound"]["limit"]) == ("memory", "L2")
    assert warm["cycles"] < 0.6 * cold["cycles"]
    assert warm["gm"] == cold["gm"]


def test_a_core_pauses_between_its_blocks(foothill):
    def cycles(blocks, pause):
        target = foothill.folder / "pausing.toml"
        target.write_text(f'base = "Ascend310B1"\nlaunch.next_block_cycles = {pause}\n')
        kernel = str(row_kernels.add_by_rows(blocks))
        return foothill.check(kernel, "--blocks", blocks, "--target", target).report["cycles"]

    assert cycles(1, 30_000) == cycles(1, 20_000)
    assert cycles(4, 30_000) - cycles(4, 20_000) == pytest.approx(30_000, abs=100)


def test_the_validation_add_is_right_and_race_free(foothill):
    kernel = kernels.add(blocks=3, tile=4096, slots=2, rows=7)
    outcome = foothill.check(str(kernel), "--blocks", 3, "--verify")
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    assert outcome.report["verify"]["ok"]


def test_time_does_not_depend_on_what_else_is_simulated(foothill):
    source = add_graph(300, 1025)
    runs = [[], ["--timing-only"], ["--no-check", "--threads", 1]]
    cycles = {foothill.run(source, *flags, outputs=False).report["cycles"] for flags in runs}
    assert len(cycles) == 1


def test_the_trace_has_no_overlaps_and_its_arrows_go_forward(foothill):
    path = foothill.folder / "trace.json"
    kernel = kernels.add(blocks=2, tile=4096, slots=2, rows=8)
    report = foothill.check(str(kernel), "--blocks", 2, "--trace", path).report
    events = json.loads(path.read_text())["traceEvents"]
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] == "X" and event["dur"] > 0:
            tracks[event["pid"], event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
    assert len(tracks) >= 1 + 2 * 3
    for slices in tracks.values():
        assert all(a[1] <= b[0] + 1e-6 for a, b in zip(slices, slices[1:], strict=False))
        assert slices[-1][1] <= report["time_us"] + 0.002
    starts = {event["id"]: event["ts"] for event in events if event["ph"] == "s"}
    ends = {event["id"]: event["ts"] for event in events if event["ph"] == "f"}
    assert starts and starts.keys() == ends.keys()
    assert all(starts[arrow] < ends[arrow] for arrow in starts)
