"""What the Ascend 950 has beside its vector registers, in kernels that are run as written."""

import numpy as np
import pytest

TARGET = ("--target", "Ascend950PR_9589")
RANDOM = np.random.default_rng(5)
ENTRY = "hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>"
CONSTANTS = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 2, 4, 16, 32, 64))


def memory(shape, space, layout=""):
    return f"memref<{shape}, {layout + ', ' if layout else ''}#hivm.address_space<{space}>>"


def number(name, value):
    return f"%{name} = arith.constant {value} : i64\n"


def place(name, address, kind):
    cast = f"%{name} = hivm.hir.pointer_cast(%{name}_at) : {kind}\n"
    return number(f"{name}_at", address) + cast


def move(op, source, source_kind, target, target_kind, more=""):
    return f"hivm.hir.{op} ins(%{source} : {source_kind}) outs(%{target} : {target_kind}) {more}\n"


def hand(source, target):
    pipes = f"[<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID2>]\n"
    return f"hivm.hir.set_flag{pipes}hivm.hir.wait_flag{pipes}"


def cross(op, core, source, target, flag, paired=False):
    mark = "{foothill.paired}" if paired else ""
    pipes = f"[<{core}>, <PIPE_{source}>, <PIPE_{target}>]"
    return f"hivm.hir.sync_block_{op} {mark} {pipes} flag = {flag}\n"


def finding(outcome, kind):
    assert outcome.errors == {kind}, outcome.stderr
    return next(f for f in outcome.report["findings"] if f["kind"] == kind)


def integers(*shape, dtype=np.float16):
    return RANDOM.integers(-3, 4, shape).astype(dtype)


class Mixed:
    """y = (x + x) w for 32 x 32 matrices. The vector cores double x into L1, and store y."""

    GM, Y = memory("32x32xf16", "gm"), memory("32x32xf32", "gm")
    L1, L0C = memory("2x2x16x16xf16", "cbuf"), memory("2x2x16x16xf32", "cc")

    def __init__(self, half=(16, 32), drain="dual_dst_mode = <ROW_SPLIT>", paired=False):
        self.half, self.paired = half, paired
        self.ub = memory(f"{half[0]}x{half[1]}xf32", "ub")
        self.drain = move(
            "fixpipe {dma_mode = #hivm.dma_mode<nz2nd>}", "c", self.L0C, "out", self.ub, drain
        )
        ids = (0, 16) if paired else (0,)
        self.factor_ready = "".join(cross("wait", "CUBE", "MTE3", "MTE1", i, paired) for i in ids)
        self.send = "".join(cross("set", "CUBE", "FIX", "MTE3", i + 1, paired) for i in ids)
        self.receive = cross("wait", "VECTOR", "FIX", "MTE3", 1, paired)
        self.product = self.multiply("a", self.L1, "b", self.L1)

    def multiply(self, a, a_kind, b, b_kind):
        return (
            f"hivm.hir.mmadL1 ins(%{a}, %{b}, %true, %c32, %c32, %c32 : {a_kind}, {b_kind}, i1, "
            f"index, index, index) outs(%c : {self.L0C})\n"
        )

    def function(self, core, body):
        return f"""func.func @kernel_mix_{core.lower()}(%x: {self.GM}, %w: {self.GM}, %y: {self.Y})
            attributes {{{ENTRY}, hivm.func_core_type = #hivm.func_core_type<{core}>,
                         hivm.part_of_mix}} {{
            {CONSTANTS}{place("a", 0, self.L1)}{place("out", 4096, self.ub)}{body} return }}\n"""

    def text(self):
        cube = (
            "%true = arith.constant true\n"
            + place("b", 2048, self.L1)
            + place("c", 0, self.L0C)
            + move("nd2nz", "w", self.GM, "b", self.L1)
            + hand("MTE2", "MTE1")
            + self.factor_ready
            + self.product
            + hand("M", "FIX")
            + self.drain
            + self.send
        )
        rows, tile = memory("16x32xf16", "gm", "strided<[32, 1], offset: ?>"), "16x32xf16"
        band = memory("2x1x16x16xf16", "cbuf", "strided<[512, 256, 16, 1], offset: ?>")
        height, width = self.half
        part = memory(f"{height}x{width}xf32", "gm", "strided<[32, 1], offset: ?>")
        corner = "%first, 0" if width == 32 else "0, %first"
        vector = f"""{place("in", 0, memory(tile, "ub"))}
            %core = hivm.hir.get_sub_block_idx -> i64
            %own = arith.index_cast %core : i64 to index
            %first = arith.muli %own, %c16 : index
            %rows = memref.subview %x[%first, 0] [16, 32] [1, 1] : {self.GM} to {rows}
            %band = memref.subview %a[0, %own, 0, 0] [2, 1, 16, 16] [1, 1, 1, 1]
                : {self.L1} to {band}
            %part = memref.subview %y[{corner}] [{height}, {width}] [1, 1] : {self.Y} to {part}
            {move("load", "rows", rows, "in", memory(tile, "ub"))}{hand("MTE2", "V")}
            hivm.hir.vadd ins(%in, %in : {memory(tile, "ub")}, {memory(tile, "ub")})
                outs(%in : {memory(tile, "ub")})
            {hand("V", "MTE3")}{move("nd2nz", "in", memory(tile, "ub"), "band", band)}
            {cross("set", "VECTOR", "MTE3", "MTE1", 0, self.paired)}{self.receive}
            {move("store", "out", self.ub, "part", part)}"""
        return self.function("AIC", cube) + self.function("AIV", vector)


def assert_multiplies(foothill, text):
    x, w = integers(32, 32), integers(32, 32)
    flags = [*TARGET, "--verify", "--schedule=late"]
    outcome = foothill.check(text, *flags, args=[x, w]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["arg2"], 2 * x.astype(np.float32) @ w)
    return outcome


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(("half", "mode"), [((16, 32), "ROW"), ((32, 16), "COLUMN")])
def test_tiles_pass_between_the_cores_on_the_chip(foothill, half, mode, paired):
    kernel = Mixed(half, f"dual_dst_mode = <{mode}_SPLIT>", paired)
    traffic = assert_multiplies(foothill, kernel.text()).report["gm"]
    assert traffic == {"read_bytes": 2 * 32 * 32 * 2, "written_bytes": 32 * 32 * 4}


def test_a_fixpipe_names_one_vector_core(foothill):
    kernel = Mixed(drain="")
    lower = memory("2x1x16x16xf32", "cc", "strided<[512, 256, 16, 1], offset: 256>")
    first = kernel.drain
    assert foothill.check(kernel.text(), *TARGET).errors == {"uninitialized"}
    second = "sub_block_idx = #hivm.fixpipe_sub_block<sub_block_1>"
    kernel.drain += f"""%lower = memref.subview %c[0, 1, 0, 0] [2, 1, 16, 16] [1, 1, 1, 1]
        : {kernel.L0C} to {lower}\n"""
    kernel.drain += first.replace("}", f", {second}}}").replace(
        f"%c : {kernel.L0C}", f"%lower : {lower}"
    )
    assert_multiplies(foothill, kernel.text())


def test_a_product_takes_its_factors_from_l0(foothill):
    kernel = Mixed()
    l0a, l0b = memory("2x2x16x16xf16", "ca"), memory("2x2x16x16xf16", "cb")
    loads = place("a0", 0, l0a) + place("b0", 0, l0b)
    loads += move("copy", "a", kernel.L1, "a0", l0a) + move("copy", "b", kernel.L1, "b0", l0b)
    product = kernel.multiply("a0", l0a, "b0", l0b)
    kernel.product = loads + hand("MTE1", "M") + product
    pipes = assert_multiplies(foothill, kernel.text()).report["pipes"]
    assert (pipes["MTE1"]["instructions"], pipes["M"]["instructions"]) == (2, 1)
    kernel.product = loads + product
    assert "race on L0" in finding(foothill.check(kernel.text(), *TARGET), "race")["message"]


def test_a_wait_holds_only_the_pipe_that_it_names(foothill):
    kernel = Mixed()
    kernel.receive = cross("wait", "VECTOR", "FIX", "V", 1)
    race = finding(foothill.check(kernel.text(), *TARGET), "race")
    assert "race on UB buffer %out" in race["message"]
    assert "a wait holds only the last pipe that it names" in race["fix"]


def test_a_paired_flag_speaks_for_one_vector_core(foothill):
    kernel = Mixed(paired=True)
    both = kernel.factor_ready.splitlines(keepends=True)
    kernel.factor_ready, kernel.send = both[0], kernel.send + both[1]
    race = finding(foothill.check(kernel.text(), *TARGET), "race")
    assert "race on L1" in race["message"]
    assert "vector core 1" in race["message"]

    kernel = Mixed(paired=True)
    kernel.send = kernel.send.splitlines(keepends=True)[0]
    hang = finding(foothill.check(kernel.text(), *TARGET), "deadlock")
    assert "vector core 1 of block 0 waits" in hang["message"]
    assert "flag = 17`, paired" in hang["fix"]


@pytest.mark.parametrize("missing", [["receive", "send"], ["receive", "send", "factor_ready"]])
def test_fix_orders_the_cores(foothill, missing):
    kernel = Mixed()
    for part in missing:
        setattr(kernel, part, "")
    text = kernel.text()
    if "factor_ready" in missing:
        text = text.replace(cross("set", "VECTOR", "MTE3", "MTE1", 0), "")
    fixed = foothill.folder / "fixed.mlir"
    outcome = foothill.check(text, *TARGET, "--fix", fixed)
    assert outcome.errors == {"race"}
    assert "it now runs without errors" in outcome.stdout
    assert_multiplies(foothill, fixed)


def test_halves_share_the_buffers_that_they_mark_as_one(foothill):
    kernel = Mixed()
    text = kernel.text()
    for index, (name, address, kind) in enumerate([("a", 0, kernel.L1), ("out", 4096, kernel.ub)]):
        unmarked = f"%{name} = memref.alloc() : {kind}\n"
        refused = foothill.check(text.replace(place(name, address, kind), unmarked), *TARGET)
        assert refused.status == 2
        assert "needs an address or a hivm.tightly_coupled_buffer mark" in refused.stderr
        mark = f"hivm.tightly_coupled_buffer = #hivm.tightly_coupled_buffer<{index}>"
        marked = f"{unmarked}annotation.mark %{name} {{{mark}}} : {kind}\n"
        text = text.replace(place(name, address, kind), marked)
    assert_multiplies(foothill, text)


@pytest.mark.parametrize(
    ("product", "drain", "message"),
    [
        ("WITH", "WITH", None),
        ("WITHOUT", "WITH", "waits for unit flags that no product has raised"),
        ("WITH", "WITHOUT", "unit flags are still raised"),
    ],
)
def test_unit_flags_are_raised_and_lowered_in_turn(foothill, product, drain, message):
    def mode(kind):
        return f" unit_flag_mode([#hivm.unit_flag<ENABLED_{kind}_UPDATE>])\n"

    kernel = Mixed(drain="dual_dst_mode = <ROW_SPLIT>" + mode(drain))
    kernel.product += mode(product)
    text = kernel.text().replace(hand("M", "FIX"), "")
    if message:
        assert message in finding(foothill.check(text, *TARGET), "flag-misuse")["message"]
    else:
        assert_multiplies(foothill, text)


TILE, ROW = memory("1024xf32", "ub"), memory("1024xf32", "gm", "strided<[1], offset: ?>")
WHOLE = memory("16384xf32", "gm")


def guarded(pipe, mutexes, work):
    gets = "".join(f"foothill.get_buf {pipe}, %{name}\n" for name in mutexes)
    return gets + work + gets.replace("get_buf", "rls_buf")


def doubling(slots=2):
    """Doubles 16 tiles, with a mutex for each slot of its two buffers."""
    double = move("vadd", "in, %in", f"{TILE}, {TILE}", "out", TILE)
    return f"""func.func @double(%x: {WHOLE}, %y: {WHOLE}) attributes {{{ENTRY}}} {{
        {CONSTANTS}{number("slots", slots)}{number("bytes", 4096)}
        %length = arith.constant 1024 : index
        scf.for %i = %c0 to %c16 step %c1 {{
          %turn = arith.index_cast %i : index to i64
          %input = arith.remui %turn, %slots : i64
          %output = arith.addi %input, %slots : i64
          %in_at = arith.muli %input, %bytes : i64
          %out_at = arith.muli %output, %bytes : i64
          %in = hivm.hir.pointer_cast(%in_at) : {TILE}
          %out = hivm.hir.pointer_cast(%out_at) : {TILE}
          %first = arith.muli %i, %length : index
          %from = memref.subview %x[%first] [1024] [1] : {WHOLE} to {ROW}
          %to = memref.subview %y[%first] [1024] [1] : {WHOLE} to {ROW}
          {guarded("MTE2", ["input"], move("load", "from", ROW, "in", TILE))}
          {guarded("V", ["input", "output"], double)}
          {guarded("MTE3", ["output"], move("store", "out", TILE, "to", ROW))}
        }}
        return }}"""


def test_mutexes_order_pipes_and_let_slots_overlap(foothill):
    x = integers(16384, dtype=np.float32)
    cycles = {}
    for slots in (1, 2):
        flags = [*TARGET, "--verify", "--schedule=late"]
        outcome = foothill.check(doubling(slots), *flags, args=[x]).assert_clean()
        np.testing.assert_array_equal(outcome.arrays["arg1"], 2 * x)
        cycles[slots] = outcome.report["cycles"]
    assert cycles[2] < 0.7 * cycles[1]


GET, RELEASE = "foothill.get_buf MTE3, %output\n", "foothill.rls_buf MTE3, %output\n"


@pytest.mark.parametrize(
    ("changes", "kind", "words"),
    [
        ({GET: "", RELEASE: ""}, "race", "between `foothill.get_buf MTE3` and its release"),
        ({GET: GET + GET}, "deadlock", "pipe MTE3 waits for mutex 2, which it holds itself"),
        ({RELEASE: RELEASE + RELEASE}, "flag-misuse", "mutex 2, which no pipe has taken"),
        ({"addi %input, %slots": "addi %input, %bytes"}, "flag-misuse", "ids are 0 to 31"),
        ({"return": "foothill.get_buf V, %slots\n return"}, "flag-misuse", "is still held"),
    ],
)
def test_a_misused_mutex_is_explained(foothill, changes, kind, words):
    text = doubling()
    for old, new in changes.items():
        text = text.replace(old, new)
    findings = foothill.check(text, *TARGET).report["findings"]
    assert any(f["kind"] == kind and words in f["message"] + f["fix"] for f in findings), findings


def test_a_mutex_that_is_never_released_is_a_deadlock(foothill):
    outcome = foothill.check(doubling().replace("foothill.rls_buf MTE2, %input", ""), *TARGET)
    hang = next(f for f in outcome.report["findings"] if f["kind"] == "deadlock")
    assert "pipe V waits for mutex 0, which pipe MTE2 has not released" in hang["message"]


def test_two_turns_of_one_pipe_are_not_ordered(foothill):
    load = guarded("MTE2", ["input"], move("load", "from", ROW, "in", TILE))
    race = finding(foothill.check(doubling().replace(load, load + load), *TARGET), "race")
    assert "write-after-write" in race["message"]


def threads(between):
    """Thread i stores x[1023 - i], which DMA has put in UB, plus x[i] from GM."""
    return f"""func.func @mirror(%x: {WHOLE}, %y: {WHOLE}) attributes {{{ENTRY}}} {{
        {CONSTANTS}{place("in", 0, TILE)}
        %count = arith.constant 1024 : index
        %last = arith.constant 1023 : index
        %from = memref.subview %x[%c0] [1024] [1] : {WHOLE} to {ROW}
        {move("load", "from", ROW, "in", TILE)}{between}
        scf.for %thread = %c0 to %count step %c1 {{
          %opposite = arith.subi %last, %thread : index
          %a = memref.load %in[%opposite] : {TILE}
          %b = memref.load %x[%thread] : {WHOLE}
          %sum = arith.addf %a, %b : f32
          memref.store %sum, %y[%thread] : {WHOLE}
        }} {{hivm.vf_mode = #hivm.vf_mode<SIMT>}}
        return }}"""


def test_threads_run_on_the_vector_pipe(foothill):
    x = integers(16384, dtype=np.float32)
    flags = [*TARGET, "--verify", "--schedule=late"]
    outcome = foothill.check(threads(hand("MTE2", "V")), *flags, args=[x]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["arg1"][:1024], x[:1024] + x[1023::-1])
    assert outcome.report["gm"] == {"read_bytes": 2 * 4096, "written_bytes": 4096}
    scalar = threads(hand("MTE2", "S")).replace("{hivm.vf_mode = #hivm.vf_mode<SIMT>}", "")
    assert 4 * outcome.report["cycles"] < foothill.check(scalar, *TARGET).report["cycles"]

    assert "memref.load on V" in finding(foothill.check(threads(""), *TARGET), "race")["message"]
    foothill.run(threads(""), *flags).assert_clean()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (doubling(), "has no buffer mutexes"),
        (threads(""), "has no SIMT mode"),
        (Mixed().text(), "from L0C to UB, between which Ascend910B1 has no path"),
    ],
    ids=["mutexes", "threads", "paths"],
)
def test_the_910b_refuses_them(foothill, text, words):
    outcome = foothill.check(text, "--target", "Ascend910B1")
    assert outcome.status == 2
    assert words in outcome.stderr
