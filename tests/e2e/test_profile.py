"""--trace, --msprof, and what --html does apart from its page."""

import csv
import json
from collections import Counter

import pytest
from profile_kernels import TILE_BYTES, TWO_KERNELS, serial_square

ATTENTION = ["--grid", "2,1,1", "--arg", "4=0", "--timing-only"]


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_profiling_changes_no_result_and_threads_change_no_profile(foothill, examples):
    kernel = examples / "softmax.mlir"
    plain = foothill.run(kernel)
    written = []
    for threads in (1, 3):
        folder = foothill.folder / f"threads{threads}"
        flags = ["--msprof", folder, "--html", folder / "page.html", "--trace", folder / "t.json"]
        profiled = foothill.run(kernel, *flags, "--threads", threads)
        assert profiled.report == plain.report
        written.append({path.name: path.read_bytes() for path in folder.iterdir()})
    assert len(written[0]) == 5
    assert written[0] == written[1]


def test_each_wait_of_a_mixed_kernel_has_an_arrow_from_a_set(foothill, examples):
    path = foothill.folder / "trace.json"
    foothill.run(examples / "flash_attention.mlir", *ATTENTION, "--trace", path, outputs=False)
    events = json.loads(path.read_text())["traceEvents"]
    names = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["name"] == "thread_name"}
    assert len({thread for _, thread in names}) == len(names)
    assert set(names.values()) == {"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"}

    def point(event):
        return event["pid"], event["tid"], event["ts"]

    flags = [e for e in events if e["ph"] == "X" and "id" in e["args"]]
    waits = Counter(point(e) for e in flags if "stalled_cycles" in e["args"])
    sets = {point(e) for e in flags if "stalled_cycles" not in e["args"]}
    starts = {e["id"]: e for e in events if e["ph"] == "s"}
    ends = [e for e in events if e["ph"] == "f"]
    assert Counter(map(point, ends)) == waits
    assert sorted(end["id"] for end in ends) == sorted(starts)
    assert all(point(starts[end["id"]]) in sets for end in ends)
    assert all(starts[end["id"]]["ts"] < end["ts"] for end in ends)
    assert any(starts[end["id"]]["pid"] != end["pid"] for end in ends)


def test_msprof_counts_each_block(foothill):
    blocks, trips = 60, 3
    folder = foothill.folder / "a" / "b"
    flags = ["--timing-only", "--blocks", blocks, "--msprof", folder]
    kernel = serial_square('"a,\\22b"')
    report = foothill.check(kernel, *flags, args=[None, None, trips], outputs=False).report
    [basic] = rows_of(folder / "OpBasicInfo.csv")
    [task] = rows_of(folder / "op_summary_simulated.csv")
    rows = rows_of(folder / "PipeUtilization.csv")
    clock = float(basic["Current Freq"])
    for row in (basic, task):
        assert row["Op Name"] == report["launches"][0]["kernel"] == 'a,"b'
        assert float(row["Task Duration(us)"]) == pytest.approx(report["time_us"], abs=1e-6)
    assert (basic["Block Dim"], task["Block Num"], task["Task Type"]) == (
        "60",
        "60",
        "AI_VECTOR_CORE",
    )
    assert [(row["block_id"], row["sub_block_id"]) for row in rows] == [
        (str(block), "vector0") for block in range(blocks)
    ]

    total = sum(int(row["aiv_total_cycles"]) for row in rows)
    assert int(task["aiv_total_cycles"]) == pytest.approx(total, abs=blocks)
    # 60 blocks take two rounds on 48 cores.
    assert float(task["aiv_time(us)"]) == pytest.approx(total / blocks * 2 / clock, rel=1e-3)
    for pipe, word in {"V": "vec", "MTE2": "mte2", "MTE3": "mte3", "S": "scalar"}.items():
        busy = report["pipes"][pipe]["busy_cycles"]
        times = [float(row[f"aiv_{word}_time(us)"]) for row in rows]
        assert sum(times) * clock == pytest.approx(busy, abs=1)
        assert float(task[f"aiv_{word}_ratio"]) == pytest.approx(busy / total, rel=2e-3)
    gibibytes = (
        float(rows[0]["aiv_mte2_active_bw(GB/s)"]) * float(rows[0]["aiv_mte2_time(us)"]) / 1e6
    )
    assert gibibytes * 2**30 == pytest.approx(trips * TILE_BYTES, rel=1e-4)
    assert rows[0]["aic_time(us)"] == rows[0]["aiv_icache_miss_rate"] == "NA"


def test_msprof_has_a_row_for_each_launch_and_a_folder_for_each_kernel(foothill):
    folder = foothill.folder / "out"
    report = foothill.run(TWO_KERNELS, "--timing-only", "--msprof", folder, outputs=False).report
    tasks = rows_of(folder / "op_summary_simulated.csv")
    assert [task["Task Type"] for task in tasks] == ["AI_VECTOR_CORE", "AI_CORE"]
    assert tasks[1]["Task Start Time(us)"] == tasks[0]["Task Duration(us)"]
    for number, launch in enumerate(report["launches"]):
        rows = rows_of(folder / launch["kernel"] / str(number) / "PipeUtilization.csv")
        assert len(rows) == launch["blocks"]


def test_msprof_of_a_mixed_kernel_has_three_cores_a_block(foothill, examples):
    foothill.run(examples / "flash_attention.mlir", *ATTENTION, "--msprof", ".", outputs=False)
    [task] = rows_of(foothill.folder / "op_summary_simulated.csv")
    assert (task["Task Type"], task["Block Num"], task["Mix Block Num"]) == ("MIX_AIC", "2", "4")
    rows = rows_of(foothill.folder / "PipeUtilization.csv")
    assert [row["sub_block_id"] for row in rows] == ["cube0", "vector0", "vector1"] * 2
    assert float(rows[0]["aic_cube_ratio"]) > 0 and rows[1]["aic_cube_ratio"] == "NA"


def test_msprof_has_the_columns_of_the_real_profiler(foothill, shared):
    samples = shared / "hardware" / "msprof-samples"
    foothill.check(serial_square(), "--msprof", ".")
    for ours, theirs in {
        "op_summary_simulated.csv": "op_summary_softmax_910b3.csv",
        "OpBasicInfo.csv": "msprof-op-add/OpBasicInfo.csv",
        "PipeUtilization.csv": "msprof-op-add/PipeUtilization.csv",
    }.items():
        [row] = rows_of(foothill.folder / ours)
        assert list(row) == list(rows_of(samples / theirs)[0])
        assert None not in row.values()


def test_a_run_too_long_for_a_page_is_stopped_at_the_limit(foothill):
    flags = ["--timing-only", "--html", "page.html"]
    outcome = foothill.check(serial_square(), *flags, args=[None, None, 10**8], outputs=False)
    assert outcome.status == 2
    assert "kernel1.mlir:1" in outcome.stderr and "4,000,000 instructions" in outcome.stderr
    assert not (foothill.folder / "page.html").exists()
