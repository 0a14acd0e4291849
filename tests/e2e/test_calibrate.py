import csv
import json
import random
import re
import tomllib

import pytest

BASE = "Ascend910B1"


def flattened(table, prefix=""):
    flat = {}
    for key, value in table.items():
        is_table = isinstance(value, dict)
        flat |= flattened(value, f"{prefix}{key}.") if is_table else {prefix + key: value}
    return flat


def succeed(foothill, *words):
    done = foothill.call(*words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def settings_of(foothill, target):
    return flattened(tomllib.loads(succeed(foothill, "targets", target)))


def emit_suite(foothill, target=BASE):
    """The rows of the suite, each with the key that its kernel isolates."""
    succeed(foothill, "calibrate", "--emit-suite", "suite", "--target", target)
    folder = foothill.folder / "suite"
    rows = list(csv.DictReader((folder / "suite.csv").read_text().splitlines()))
    for row in rows:
        row["file"] = folder / f"{row['kernel']}.mlir"
        row["key"] = re.match(r"// Isolates (\S+)\. ", row["file"].read_text())[1]
    return rows


def write_target(foothill, changes, base=BASE):
    lines = [f'base = "{base}"', *(f"{key} = {value}" for key, value in changes.items())]
    (foothill.folder / "device.toml").write_text("\n".join(lines))
    return "device.toml"


def measure(foothill, row, target):
    words = ["check", row["file"], "--timing-only", "--blocks", row["blocks"], "--target", target]
    return json.loads(succeed(foothill, *words, "--threads", 1, "--report", "-"))["time_us"]


def fit(foothill, times, *flags, base=BASE):
    """Calibrates on pairs of a row and a time. Gives the report and what the new file sets."""
    lines = [f"{row['kernel']},{row['blocks']},{time}" for row, time in times]
    (foothill.folder / "suite/times.csv").write_text("\n".join(["kernel,blocks,time_us", *lines]))
    words = ["calibrate", "suite/times.csv", "--target", base, "-o", "fitted.toml", *flags]
    report = succeed(foothill, *words)
    fitted = flattened(tomllib.loads((foothill.folder / "fitted.toml").read_text()))
    assert (fitted.pop("format"), fitted.pop("base")) == (1, base)
    return report, fitted


def test_a_perturbed_target_comes_back_through_noise_and_outliers(foothill):
    rows, base, rng = emit_suite(foothill), settings_of(foothill, BASE), random.Random(0)
    truth = {key: base[key] * rng.uniform(0.8, 1.25) for key in sorted({r["key"] for r in rows})}
    device = write_target(foothill, truth)
    times = []
    for row in rows:
        time = measure(foothill, row, device)
        # Every 17th kernel is off in all three of its runs, and one run in 20 is off by itself.
        time *= 1.5 if rows.index(row) % 17 == 5 else 1
        times += [(row, time * rng.gauss(1, 0.02) * rng.choice([1] * 19 + [2])) for _ in range(3)]

    report, fitted = fit(foothill, times)
    # No measurement can show that a port is faster than its requests feed it.
    fed = base["dma.request_bytes"] / truth["dma.hit_request_cycles"]
    truth["port.gm_to_ub"] = min(truth["port.gm_to_ub"], fed)
    assert fitted == pytest.approx(truth, rel=0.05)
    outliers = set(re.findall(r"outlier: (\w+)", report))
    assert {row["kernel"] for row in rows[5::17]} <= outliers and len(outliers) < 12
    medians = dict(re.findall(r"^(before|after, cross-validated) +\S+ +(\S+)%", report, re.M))
    assert float(medians["after, cross-validated"]) < 2 < 5 < float(medians["before"])
    assert "vector.sort_lanes" in report.partition("does not determine")[2]


def test_a_calibrated_target_changes_what_the_compiler_chooses(foothill, examples):
    rows = [row for row in emit_suite(foothill) if row["key"].startswith("launch.")]
    slow = 6 * settings_of(foothill, BASE)["launch.vector_block_cycles"]
    device = write_target(foothill, {"launch.vector_block_cycles": slow})
    _, fitted = fit(foothill, [(row, measure(foothill, row, device)) for row in rows])
    assert fitted["launch.vector_block_cycles"] == pytest.approx(slow, rel=0.02)

    def on_the_device(target):
        succeed(foothill, "compile", examples / "softmax.mlir", "--target", target, "-o", "k.o")
        program = foothill.folder / "k.o"
        return foothill.run(program, "--timing-only", "--target", device, outputs=False).report

    before, after = on_the_device(BASE), on_the_device("fitted.toml")
    assert after["blocks"] < before["blocks"]
    assert after["cycles"] < before["cycles"]


def test_held_costs_and_a_base_file_are_kept(foothill):
    rows = [row for row in emit_suite(foothill) if row["key"] in ("launch.cycles", "port.to_gm")]
    times = [(row, 1.3 * measure(foothill, row, BASE)) for row in rows]
    base = write_target(foothill, {"memory.UB.kib": 184})
    _, fitted = fit(foothill, times, "--hold", "launch", base=base)
    assert list(fitted) == ["port.to_gm"]
    assert settings_of(foothill, "fitted.toml")["memory.UB.kib"] == 184


@pytest.mark.parametrize("target", [BASE, "Ascend950PR_9589"])
def test_the_suite_is_safe_to_run_and_says_that_it_has_not_been(foothill, target):
    heavy = ("memory_gb_per_s", "memory_write_cost", "l2_gb_per_s")
    for row in emit_suite(foothill, target):
        if row["kernel"].endswith("_1") and row["key"] not in heavy:
            flags = ("--blocks", row["blocks"], "--target", target, "--no-timing")
            outcome = foothill.check(row["file"], *flags, outputs=False)
            assert outcome.errors <= {"race", "uninitialized"}, row["kernel"]
    assert "have not been run on a device" in (foothill.folder / "suite/README.md").read_text()
    assert "may hold your times" in foothill.call("calibrate", "--emit-suite", "suite").stderr


SUMMARY = (
    "Op Name,Task Type,Task Start Time(us),Task Duration(us),Block Dim,Input Shapes,"
    "aicore_time(us),aic_total_cycles,aic_mte2_time(us),aiv_time(us),aiv_total_cycles,"
    "aiv_mte2_time(us)\n"
    "fill,DSA_SQE,1778.843\t,900.000,0,N/A,N/A,N/A,N/A,N/A,N/A,N/A\n"
    'k,AI_VECTOR_CORE,1779.100\t,1290.500,2,"""16,3;2""",0.0,0,0.0,1000.0,3300000,800.25\n'
    'k,AI_VECTOR_CORE,1780.100\t,1234.500,2,"""16,3;2""",0.0,0,0.0,1000.0,3300000,800.25\n'
    'k,AI_VECTOR_CORE,1781.100\t,1200.000,2,"""16,3;2""",0.0,0,0.0,1000.0,3300000,800.25\n'
)
SUMMARY_READS = "k [16,3;2]: 1234.5 us, 3 runs, warm, 2 blocks, 1650 MHz, MTE2 800.2\n"
PLAIN_READS = "加法 0=7: 1234.5 us, 1 run, cold\n"


def with_semicolons(text):
    rows = csv.reader(text.splitlines())
    cells = ([f'"{c.replace(chr(34), "")}"' if ";" in c else c for c in row] for row in rows)
    return "\n".join(map(";".join, cells)).replace(".", ",")


def listed(foothill, content):
    (foothill.folder / "m.csv").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return foothill.call("calibrate", "--list", "m.csv")


@pytest.mark.parametrize(
    "content",
    [
        SUMMARY,
        SUMMARY.replace("\n", "\r\n").encode("utf-8-sig"),
        SUMMARY.replace("\n", "\r"),
        SUMMARY.encode("utf-16"),
        ("性能数据,,\n\n" + SUMMARY.replace("\n", "\n,,,\n")).encode("gbk"),
        with_semicolons(SUMMARY),
        re.sub(r",(\d+\t)", r".\1", with_semicolons(SUMMARY)),
        SUMMARY.replace("k,", "k\0,", 1),
        SUMMARY.replace("Block Dim", " BLOCK NUM\t").replace("1234.500", '"1,234.50"'),
        SUMMARY + SUMMARY.partition("\n")[0],
    ],
)
def test_a_summary_reads_the_same_however_it_was_saved(foothill, content):
    assert listed(foothill, content).stdout == SUMMARY_READS


@pytest.mark.parametrize(
    "content",
    [
        "kernel,arguments,time_us\n加法,0=7,1234.5\nother,,N/A\n".encode("gbk"),
        "Time (µs)\tArguments\tKernel\n1234,5\t0=7\t加法",
        "sep=;\nkernel;arguments;time_ms\n加法;0=7;1,2345\n",
        "kernel;arguments;time_us\n加法;0=7;1.234,5\n",
        "kernel;arguments;time_us\n加法;0=7;1\u00a0234,5\n",
        "kernel, arguments, time [ns]\n# a remark\n加法, 0=7, 1.2345E+06\n",
    ],
)
def test_a_plain_table_reads_the_same_however_it_was_saved(foothill, content):
    assert listed(foothill, content).stdout == PLAIN_READS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "m.csv: error: found no header row"),
        (b"PK\x03\x04\x14", "save the sheet as CSV"),
        ("kernel,time\nk,1", "m.csv:1: error: the column 'time' does not give its unit"),
        ("kernel,time_us,time_ms\nk,1,2", "'time_us' and 'time_ms' give the same thing"),
        ("kernel,time_us\nk,12,5", "m.csv:2: error: this row has more cells"),
        ('kernel,time_us\nk,"1,234"', "may have a decimal mark or a thousands separator"),
        ("kernel;time_us\nk;1.234", "may have a decimal mark or a thousands separator"),
        ("kernel;time_us\nk;1,5\nj;2.5", "m.csv:3: error: '2.5' under 'time_us' has another"),
        ('kernel,time_us\n"k,1\nj,2', "m.csv:2: error: a quotation mark"),
        ("kernel;blocks;time_us\nk;48.0;1,5", "whose decimal mark is a comma"),
        ("kernel,time_us\nk,12 5", "is not a number"),
        ("kernel,time_us\nk,inf", "is not a number"),
        ("kernel,time_us\nk,-3", "is negative"),
        ("kernel,time_us\nk,0", "is no time at all"),
        ("kernel,time_us\n,4", "names no kernel"),
        ("kernel,time_us\nk,N/A", "no row has a kernel's time"),
        ("kernel,blocks,time_us\nk,1.5,4", "is not a number of blocks"),
        ("kernel,cache,time_us\nk,hot,4", "must be cold or warm"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause(foothill, content, message):
    done = listed(foothill, content)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_every_sample_of_a_device_profile_loads(foothill, shared):
    samples = shared / "hardware" / "msprof-samples"
    for path, expected in {
        "op_summary_mix_910b3.csv": "mandatory_handoff: 3.82 us, 45 runs, warm, 1 block, 1800 MHz",
        "op_summary_softmax_910b3.csv": "11 runs, warm, 8,192 blocks",
        "op_summary_with_shapes.csv": "Slice [16666,3;2;2]: ",
        "msprof-op-add": "add_custom: 1.800036 us, 1 run, cold, 8 blocks, 1650 MHz, V 0.06",
        "msprof-op-add/PipeUtilization.csv": "add_custom: 1.800036 us, 1 run, cold",
    }.items():
        assert expected in succeed(foothill, "calibrate", "--list", samples / path)
    assert "not a device's" in foothill.call("calibrate", "--list", samples / "simulator").stderr


COPY = """
!gm = memref<?xf16, #hivm.address_space<gm>>
!part = memref<8192xf16, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<8192xf16, #hivm.address_space<ub>>
func.func @k(%x: !gm) attributes {hacc.entry} {
  %zero = arith.constant 0 : index
  %step = arith.constant 8192 : index
  %size = memref.dim %x, %zero : !gm
  %tile = memref.alloc() : !ub
  scf.for %at = %zero to %size step %step {
    %part = memref.subview %x[%at] [8192] [1] : !gm to !part
    hivm.hir.store ins(%tile : !ub) outs(%part : !part)
  }
  return
}"""


def test_a_misspelt_column_and_a_wrong_unit_are_named(foothill):
    (foothill.folder / "k.mlir").write_text(COPY)
    (foothill.folder / "m.csv").write_text("kernel,arguments,blcks,time_ms\nk,0=zeros:8192,1,1.5")
    done = foothill.call("calibrate", "m.csv", "--target", BASE)
    assert "the column 'blcks' is ignored; did you mean 'blocks'?" in done.stderr
    assert done.returncode == 2 and "times longer than the simulated" in done.stderr


def test_a_kernel_whose_costs_are_left_open_is_no_outlier(foothill):
    rows = [row for row in emit_suite(foothill) if row["key"].startswith(("launch", "sync"))]
    report, fitted = fit(foothill, [(row, 1.1 * measure(foothill, row, BASE)) for row in rows])
    assert "launch.cycles" in fitted and "launch.next_block_cycles" not in fitted
    assert "outlier" not in report


def test_a_profile_gives_shapes_the_clock_and_pipe_times(foothill):
    (foothill.folder / "k.mlir").write_text(COPY)
    lines = ["Op Name,Task Type,Task Duration(us),Block Dim,Input Shapes,aiv_time(us),"]
    lines[0] += "aiv_total_cycles,aiv_mte3_time(us)"
    for elements in (1 << 21, 1 << 22, 1 << 23):
        cycles = 2 * elements / 40  # At 40 bytes a cycle.
        time = cycles / 1650
        lines.append(f"k,AI_VECTOR_CORE,{time + 1},1,{elements},{time},{cycles:.0f},{time}")
    lines.append("other,AI_CORE,5,1,N/A,0,0,0")
    (foothill.folder / "op_summary_1.csv").write_text("\n".join(lines))
    done = foothill.call("calibrate", ".", "--target", BASE, "-o", "-")
    assert "left out 1 op with no file: other" in done.stderr
    fitted = flattened(tomllib.loads(done.stdout))
    assert fitted["clock_mhz"] == 1650
    assert fitted["port.to_gm"] == pytest.approx(40, rel=0.02)


@pytest.mark.parametrize(
    ("row", "flags", "message"),
    [
        ("k,", [], "argument 0 of k.mlir may change its time"),
        ("k,3=1", [], "m.csv:2: note: for the measurement here"),
        ("j,", [], "m.csv:2: error: there is no file for the kernel 'j'"),
        ("k,0=zeros:8192", ["--hold", "port.togm"], "did you mean 'port.to_gm'?"),
        ("k,0=zeros:8192", ["--hold", "lanch"], "did you mean 'launch'?"),
        ("k,0=zeros:8192", ["-o", "m.csv"], "it is an input of this command"),
    ],
)
def test_a_fit_that_cannot_start_says_why_and_keeps_the_old_file(foothill, row, flags, message):
    (foothill.folder / "k.mlir").write_text(COPY)
    (foothill.folder / "m.csv").write_text(f"kernel,arguments,time_us\n{row},5")
    (foothill.folder / "old.toml").write_text("old")
    output = [] if "-o" in flags else ["-o", "old.toml"]
    done = foothill.call("calibrate", "m.csv", "--target", BASE, *flags, *output)
    assert done.returncode == 2 and message in done.stderr
    assert (foothill.folder / "old.toml").read_text() == "old"
