"""`foothill check` on hand-synchronised kernels, as a user runs it."""

import json
import re

import numpy as np
import pytest

GM = "#hivm.address_space<gm>"
TILE = "memref<64xf32, #hivm.address_space<ub>>"
ROW = f"memref<64xf32, strided<[1], offset: ?>, {GM}>"
WHOLE = f"memref<256xf32, {GM}>"
X = np.arange(256, dtype=np.float32)


def flag(source, target):
    operands = f"[<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID0>]"
    return f"hivm.hir.set_flag{operands}\n    hivm.hir.wait_flag{operands}"


def doubling(without=None, extra=""):
    """y = x + x in four tiles through one buffer."""
    pairs = {"load": flag("MTE2", "V"), "add": flag("V", "MTE3"), "store": flag("MTE3", "MTE2")}
    pairs[without] = ""
    return f"""func.func @double(%x: {WHOLE}, %y: {WHOLE})
    attributes {{hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>}} {{
  %address = arith.constant 0 : i64
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c256 = arith.constant 256 : index
  %tile = hivm.hir.pointer_cast(%address) : {TILE}
  scf.for %i = %c0 to %c256 step %c64 {{
    %from = memref.subview %x[%i] [64] [1] : {WHOLE} to {ROW}
    %to = memref.subview %y[%i] [64] [1] : {WHOLE} to {ROW}
    hivm.hir.load ins(%from : {ROW}) outs(%tile : {TILE})
    {pairs["load"]}
    {extra}
    hivm.hir.vadd ins(%tile, %tile : {TILE}, {TILE}) outs(%tile : {TILE})
    {pairs["add"]}
    hivm.hir.store ins(%tile : {TILE}) outs(%to : {ROW})
    {pairs["store"]}
  }}
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  return
}}
"""


def line_of(source, text):
    return next(n for n, line in enumerate(source.splitlines(), 1) if text in line)


@pytest.mark.parametrize("schedule", ["in-order", "late", "random"])
def test_a_sound_kernel_has_one_result(foothill, schedule):
    outcome = foothill.check(doubling(), f"--schedule={schedule}", args=[X])
    assert outcome.report["findings"] == []
    np.testing.assert_array_equal(outcome.arrays["arg1"], 2 * X)


@pytest.mark.parametrize("without", ["load", "add", "store"])
def test_a_late_schedule_shows_a_race_as_a_wrong_value(foothill, without):
    outcome = foothill.check(doubling(without), "--schedule=late", args=[X])
    assert (outcome.status, outcome.errors) == (1, {"race"})
    assert not np.array_equal(outcome.arrays["arg1"], 2 * X)


@pytest.mark.parametrize("without", ["load", "add", "store"])
def test_the_suggested_ops_mend_the_race(foothill, without):
    source = doubling(without)
    (finding,) = foothill.check(source).report["findings"]
    fix = finding["fix"]
    lines = source.splitlines()
    place = int(re.search(r"before line (\d+)", fix)[1]) - 1
    lines[place:place] = re.findall(r"`(.*?)`", fix)
    mended = foothill.check("\n".join(lines), "--schedule=late", args=[X]).assert_clean()
    np.testing.assert_array_equal(mended.arrays["arg1"], 2 * X)


def test_a_finding_quotes_both_lines(foothill, tmp_path):
    source = doubling("load")
    outcome = foothill.check(source, "--sarif", tmp_path / "findings.sarif")
    places = [place["line"] for place in outcome.report["findings"][0]["locations"]]
    assert places == [line_of(source, "hivm.hir.vadd"), line_of(source, "hivm.hir.load")]
    text = outcome.stdout + outcome.stderr
    assert "hivm.hir.vadd ins(%tile" in text
    assert "hivm.hir.load ins(%from" in text
    sarif = json.loads((tmp_path / "findings.sarif").read_text())
    assert sarif["runs"][0]["results"][0]["ruleId"] == "race"


def test_a_redundant_barrier_is_priced_at_what_removing_it_saves(foothill):
    source = doubling(extra="hivm.hir.pipe_barrier[<PIPE_V>]")
    outcome = foothill.check(source)
    (finding,) = outcome.report["findings"]
    assert (outcome.status, finding["kind"]) == (0, "redundant-sync")
    assert finding["locations"][0]["line"] == line_of(source, "pipe_barrier[<PIPE_V>]")
    saved = outcome.report["cycles"] - foothill.check(doubling()).report["cycles"]
    assert (f"costs {saved:,} simulated" if saved else "no simulated time") in finding["message"]


def graph(body):
    return f"""func.func @f(%x: memref<64xf32>) -> memref<64xf32> {{
  %work = memref.alloc() : memref<64xf32>
  %result = memref.alloc() : memref<64xf32>
  %x_half = memref.subview %x[0] [32] [1] : memref<64xf32> to memref<32xf32, strided<[1]>>
  %half = memref.subview %work[0] [32] [1] : memref<64xf32> to memref<32xf32, strided<[1]>>
  {body}
  linalg.exp ins(%work : memref<64xf32>) outs(%result : memref<64xf32>)
  return %result : memref<64xf32>
}}
"""


def test_undefined_data_is_followed_through_a_workspace_to_a_result(foothill):
    half = "memref<32xf32, strided<[1]>>"
    outcome = foothill.run(graph(f"linalg.abs ins(%x_half : {half}) outs(%half : {half})"))
    assert outcome.errors == {"uninitialized"}
    assert "bytes 128 to 255" in outcome.report["findings"][0]["message"]
    whole = "linalg.abs ins(%x : memref<64xf32>) outs(%work : memref<64xf32>)"
    foothill.run(graph(whole)).assert_clean()


def test_the_outside_cases(foothill, shared):
    cases = sorted((shared / "hazards" / "cases").glob("*.mlir"))
    assert cases
    for case in cases:
        header = dict(re.findall(r"^// (expect|blocks): (\S+)", case.read_text(), re.M))
        outcome = foothill.check(case, "--blocks", header["blocks"], outputs=False)
        assert outcome.errors == {header["expect"]} - {"clean"}, case.name


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("amort_128_clean", ["2=4"], set()),
        ("amort_4096_clean", [], set()),
        ("coalesced_clean", ["2=5000"], set()),
        ("strided_clean", [], set()),
        ("seeded_on_clean", ["4=7000", "5=5000"], set()),
        ("seeded_on_raw", ["4=7000", "5=5000"], set()),
        # Its publisher took the barriers between dependent vector ops out of the one above.
        ("seeded_off_clean", ["4=7000", "5=5000"], {"race"}),
    ],
)
def test_kernels_that_the_vendor_synchronised(foothill, shared, name, arguments, expected):
    path = shared / "dumps" / "hivm-synced" / f"{name}.npuir.mlir"
    flags = [word for argument in arguments for word in ("--arg", argument)]
    assert foothill.check(path, "--blocks", 4, *flags, outputs=False).errors == expected


def with_lost_copies_replaced(source):
    """Zeroes each f32 buffer that a loop starts to carry, and one that is only ever read."""
    lines = []
    for line in source.splitlines():
        cleared = []
        if loop := re.search(r"scf\.for .* iter_args\((.*?)\) -> \((.*)\)", line):
            buffers = re.findall(r"= (%\w+)", loop[1])
            cleared = list(zip(buffers, loop[2].split("memref")[1:], strict=False))
        elif "%165 = arith.cmpi" in line:
            cleared = [("%164", "<32xf32, #hivm.address_space<ub>>")]
        for buffer, shape in cleared:
            if not buffer.startswith("%arg") and "xf32" in shape:
                zero = f"%zero{len(lines)}"
                lines += [
                    f"{zero} = arith.constant 0.0 : f32",
                    f"hivm.hir.vbrc ins({zero} : f32) outs({buffer} : memref{shape.rstrip(', ')})",
                ]
        lines.append(line)
    return "\n".join(lines)


def test_the_vendors_mixed_attention_kernel(foothill, shared):
    """Two chunks of a sequence of 100, on two heads. The file lacks the copies that would fill
    seven of its buffers, which is all that is wrong with it."""
    path = shared / "dumps" / "hivm-synced" / "chunk_kda_kernel_clean.npuir.mlir"
    sequences, chunks = np.array([0, 100]), np.array([[0, 0], [0, 1]])
    options = {"args": [*[None] * 17, sequences, chunks, None, 100, None, 100], "outputs": False}
    assert foothill.check(path, "--grid", "2,2,1", **options).errors == {"uninitialized"}
    mended = with_lost_copies_replaced(path.read_text())
    assert foothill.check(mended, "--grid", "2,2,1", **options).errors == set()
