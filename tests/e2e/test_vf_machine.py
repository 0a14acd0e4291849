"""Hand-written vector functions: their values, cycles and refusals."""

import json
import random
import re

import numpy as np
import pytest
from vector_functions import (
    COPY,
    TARGET,
    UNALIGNED,
    check,
    element,
    kernel,
    line_of,
    load,
    loop,
    result_of,
    store,
)

F, H, I = np.float32, np.float16, np.int32  # noqa: E741
RANDOM = np.random.default_rng(6)
X, Y = RANDOM.uniform(-4, 4, (2, 64)).astype(F)
M, N = RANDOM.integers(-1000, 1000, (2, 64)).astype(I)
HALVES = RANDOM.uniform(-4, 4, 128).astype(H)
LANE = np.arange(64)


def first_lane(value, lanes=64):
    return np.pad([value], (0, lanes - 1))


def zipped(a, b):
    return np.stack([a, b], 1).ravel()


def run_rows(foothill, setup, rows, dtype, *arrays):
    """Each row computes `%r`, which is stored in a row of %a."""
    lanes, bits = 256 // np.dtype(dtype).itemsize, 8 * np.dtype(dtype).itemsize
    body = setup
    for n, text in enumerate(rows):
        body += re.sub(r"%([rqt])\b", rf"%\g<1>{n}", text.replace("; ", "\n")) + "\n"
        mask, kind = "%all" + str(lanes).replace("64", ""), f"vector<{lanes}x{element(dtype)}>"
        body += store(f"%r{n}", "a", f"%c{n}, %c0", mask, kind, f"NORM_B{bits}", lanes)
    got = result_of(check(foothill, body, np.zeros((len(rows), lanes), dtype), *arrays))
    for row, (text, expected) in zip(got, rows.items(), strict=True):
        tolerance = 3e-7 if dtype == F else 0
        np.testing.assert_allclose(row, np.asarray(expected).astype(dtype), tolerance, err_msg=text)


OPERANDS = (
    load("%x", "b")
    + load("%y", "c")
    + load("%m", "d", kind="!i")
    + load("%n", "e", kind="!i")
    + load("%h", "j", kind="!h")
    + """%two = arith.constant 2.0 : f32
    %three = arith.constant 3 : i16
    %yes = arith.constant true
    %no = arith.constant false
    %some, %left = ave.hir.plt %c10 : !p, index
    %less = ave.hir.vcmp <LT> %x, %y, %all : !f, !p -> !p
    """
)


def test_float_instructions(foothill):
    def op(name, operands="%x, %y", mask="%all"):
        return f"%r = ave.hir.{name} {operands}, {mask} : !f, !p"

    def pick(predicate):
        return f"{predicate}; %r = ave.hir.vsel %q, %x, %y : !p, !f"

    less = X < Y
    rows = {
        op("vadd"): X + Y,
        op("vsub", mask="%some"): np.where(LANE < 10, X - Y, 0),
        op("vmul", mask="%less"): np.where(less, X * Y, 0),
        op("vdiv"): X / Y,
        op("vmax"): np.maximum(X, Y),
        op("vmin"): np.minimum(X, Y),
        op("vabs_diff"): abs(X - Y),
        op("vexpdif"): np.exp(X - Y, dtype=float),
        op("vprelu"): np.where(X > 0, X, X * Y),
        op("vmula", "%x, %y, %y"): X + Y.astype(float) ** 2,
        op("vneg", "%x"): -X,
        op("vrelu", "%x"): np.maximum(X, 0),
        "%t = ave.hir.vabs %x, %all : !f, !p; " + op("vln", "%t"): np.log(abs(X), dtype=float),
        "%t = math.absf %x : !f; " + op("vsqrt", "%t"): np.sqrt(abs(X)),
        "%r = ave.hir.vmuls %x, %two, %all : !f, f32, !p": 2 * X,
        "%r = ave.hir.vlrelus %x, %two, %all : !f, f32, !p": np.where(X > 0, X, 2 * X),
        "%r = ave.hir.broadcast %two, %some : f32, !p -> !f": 2 * (LANE < 10),
        "%r = ave.hir.vci %two, <DECREASE> : f32, !f": 2 - LANE,
        "%r = ave.hir.vector_broadcast %x, %all, false : !f, !p -> !f": np.full(64, X[-1]),
        "%r = ave.hir.reduction <max>, %x, %less : !f, !p -> !f": first_lane(X[less].max()),
        "%r = ave.hir.reduction <min>, %x, %some : !f, !p -> !f": first_lane(X[:10].min()),
        "%r = ave.hir.vsqz %x, %less : !f, !p": np.pad(X[less], (0, 64 - less.sum())),
        "%r = ave.hir.vslide %x, %y, %three : !f, i16 -> !f": np.r_[X[3:], Y[:3]],
        "%r, %t = ave.hir.vintlv %x, %y : !f, !f": zipped(X, Y)[:64],
        "%t, %r = ave.hir.vintlv %x, %y : !f, !f": zipped(X, Y)[64:],
        "%t, %r = ave.hir.vdintlv %x, %y : !f, !f": np.r_[X, Y][1::2],
        "%r = ave.hir.vtrc %x, <floor>, %all : !f, !p, !f": np.floor(X),
        "%r = ave.hir.vsitofp %m, %all : !i, !p, !f": M,
        "%r = ave.hir.vextf %h, <part_odd>, %some : !h, !f, !p": HALVES[1::2] * (LANE < 10),
        pick("%q = ave.hir.pge <M3> : !p"): np.where(LANE % 3 == 0, X, Y),
        pick("%q = ave.hir.pge <Q> : !p"): np.where(LANE < 16, X, Y),
        pick("%q = ave.hir.pltm %c60, %c100 : !p"): np.where(LANE < 40, X, Y),
        pick("%q = ave.hir.preg.xor <b32> %less, %some, %all : !p"): np.where(
            less ^ (LANE < 10), X, Y
        ),
        pick("%q = ave.hir.preg.not <b32> %less, %some : !p"): np.where(~less & (LANE < 10), X, Y),
        pick("%q = ave.hir.vcmps <GE> %x, %two, %all : !f, f32, !p -> !p"): np.where(X >= 2, X, Y),
    }
    run_rows(foothill, OPERANDS, rows, F, X, Y, M, N, HALVES)


def test_integer_instructions(foothill):
    unsigned, other = M.view(np.uint32), N.view(np.uint32)
    wide = (M << 20).astype(np.int64) * N
    shifted = "%t = ave.hir.vshls %m, %k20, %all, %yes : !i, i32, !p; "
    rows = {
        "%r = ave.hir.vmul %m, %n, %all : !i, !p": M * N,
        "%r = ave.hir.vdiv %m, %n, %all : !i, !p": np.trunc(M / N),
        "%r = ave.hir.vmod %m, %n, %all : !i, !p": np.fmod(M, N),
        "%r = ave.hir.vumax %m, %n, %all : !i, !p": np.maximum(unsigned, other),
        "%r = ave.hir.vxor %m, %n, %all : !i, !p": M ^ N,
        "%r = ave.hir.vshrs %m, %three, %all, %yes : !i, i16, !p": M >> 3,
        "%r = ave.hir.vshrs %m, %three, %all, %no : !i, i16, !p": unsigned >> 3,
        shifted + "%q, %r = ave.hir.mull %t, %n, %all : !i, !p": wide >> 32,
        "%r = ave.hir.reduction <add>, %m, %less : !i, !p -> !i": first_lane(M[X < Y].sum()),
        "%r = ave.hir.reduction <umin>, %m, %all : !i, !p -> !i": first_lane(unsigned.min()),
        "%r = ave.hir.vfptosi %x, <ceil>, %all : !f, !p, !i": np.ceil(X),
        "%r = arith.bitcast %x : !f to !i": X.view(I),
        "%t = ave.hir.vand %x, %y, %all : !f, !p; %r = arith.bitcast %t : !f to !i": X.view(I)
        & Y.view(I),
        "%q = ave.hir.vcmp <ULT> %m, %n, %all : !i, !p -> !p; "
        "%r = ave.hir.vsel %q, %m, %n : !p, !i": np.minimum(unsigned, other),
        "%t = ave.hir.vtrunci %m, true, %all : !i, vector<64xi8>, !p; "
        "%r = ave.hir.vextsi %t, %all : vector<64xi8>, !i, !p": M.clip(-128, 127),
        "%t = ave.hir.vtrunci %m, false, %all : !i, vector<64xi8>, !p; "
        "%r = ave.hir.vextui %t, %all : vector<64xi8>, !i, !p": M & 255,
        "%t = ave.hir.vpack %m, 1 : !i -> vector<128xi16>; "
        "%r = ave.hir.vunpack %t, 1 : vector<128xi16> -> !i": M & 65535,
    }
    run_rows(foothill, OPERANDS, rows, I, X, Y, M, N, HALVES)


def test_half_instructions_and_load_distributions(foothill):
    def fetch(how, index=0, more=""):
        return load("%r", "k", f"%c{index}", "!h", how, more).strip()

    memory, lane = np.arange(512).astype(H), np.arange(128)
    huge = "%t = ave.hir.vsitofp %m, %all : !i, !p, !f; %q = arith.mulf %t, %t : !f; "
    rows = {
        "%r = ave.hir.vmul %h, %h, %all128 : !h, vector<128xi1>": HALVES * HALVES,
        "%r = ave.hir.vtruncf %x, <rint>, false, <part_odd>, %all : !f, !h, !p": zipped(0 * X, X),
        huge + "%r = ave.hir.vtruncf %q, <rint>, true, <part_even>, %all : !f, !h, !p": zipped(
            np.minimum(M * M, 65504), 0 * M
        ),
        fetch("NORM", 3, UNALIGNED): memory[3:131],
        fetch("BRC_B16", 7): np.full(128, 7),
        fetch("US_B16", 16): 16 + lane // 2,
        fetch("DS_B16", 16): 16 + 2 * lane,
        fetch("BLK", 32): 32 + lane % 16,
        fetch("E2B_B16", 8): 8 + lane // 16,
        fetch("UNPK_B16"): zipped(LANE, 0 * LANE),
        "%t, %r = ave.hir.vload <DINTLV_B16> %k[%c0] : !k into !h, !h": 1 + 2 * lane,
        "%r = ave.hir.load_with_stride %k[%c16], %c48, %all128 : !k, vector<128xi1> into !h": 16
        + lane // 16 * 48
        + lane % 16,
        "%t = ave.hir.vci %three, <INCREASE> : i16, vector<128xi16>; "
        "%q = arith.addi %t, %t : vector<128xi16>; "
        "%r = ave.hir.vgather %k[%c1] [%q], %all128 "
        ": !k, vector<128xi16>, vector<128xi1> into !h": 7 + 2 * lane,
    }
    run_rows(foothill, OPERANDS, rows, H, X, Y, M, N, HALVES, memory)


def test_store_distributions_touch_only_their_elements(foothill):
    order = RANDOM.permutation(64).astype(I)
    body = load("%h", "b", kind="!h") + load("%order", "c", kind="!i")
    body += (
        load("%short", "b", kind="vector<64xf16>") + "%some, %_ = ave.hir.plt %c40 : !p, index\n"
    )
    body += store("%h", "a", "%c0, %c0", "%some", "!h", "PK_B32")
    body += store("%h", "a", "%c1, %c5", "%all128", "!h", "ONEPT_B16", 128)
    body += store("%short", "a", "%c2, %c3", "%some", "vector<64xf16>", "NORM_B16", more=UNALIGNED)
    body += """ave.hir.store_with_stride %a[%c3, %c0], %c32, %all, %short : !a, !p, vector<64xf16>
    ave.hir.vscatter %a[%c4, %c1] [%order], %some, %short : !a, !i, !p, vector<64xf16>"""
    expected = np.full((5, 128), 9, H)
    body = body.replace("ave.hir.vscatter", "ave.hir.membar %k3\nave.hir.vscatter")
    got = result_of(check(foothill, body, expected, HALVES, order))
    expected[0, :40] = HALVES[:80:2]
    expected[1, 5] = HALVES[0]
    expected[2, 3:43] = HALVES[:40]
    expected[3, LANE // 16 * 32 + LANE % 16] = HALVES[:64]
    expected[4, 1 + order[:40]] = HALVES[:40]
    np.testing.assert_array_equal(got, expected)


def test_predicates_go_through_memory_as_bits(foothill):
    body = OPERANDS.replace(load("%h", "j", kind="!h"), "")
    body += store("%less", "a", "%c8", kind="!p", how="NORM_B8") + "ave.hir.membar %k1\n"
    body += load("%again", "a", "%c8", "!p") + "%r = ave.hir.preg.not <b32> %again, %all : !p\n"
    body += store("%r", "a", "%c16", kind="!p", how="NORM_B8")
    got = result_of(check(foothill, body, np.zeros(32, np.int8), X, Y, M, N))
    bits = np.unpackbits(got.view(np.uint8), bitorder="little").reshape(4, 64)
    np.testing.assert_array_equal(bits, [0 * LANE, X < Y, X >= Y, 0 * LANE])


def test_the_example_is_a_softmax_that_needs_its_barrier(foothill, examples):
    path = examples / "vector_function.mlir"
    x = RANDOM.uniform(-9, 9, (8, 200)).astype(F)
    expected = np.exp(x) / np.exp(x).sum(1, keepdims=True)
    np.testing.assert_allclose(result_of(foothill.check(path, *TARGET, args=[x])), expected, 1e-5)
    assert foothill.call("compile", path, *TARGET[:2], "-o", "kernel.o").returncode == 0
    stored = foothill.run(foothill.folder / "kernel.o", args=[x])
    np.testing.assert_allclose(result_of(stored), expected, 1e-5)
    assert re.search(
        r"vexpdif v\d+, v\d+ in p\d -> v\d+:64xf32", foothill.emit(path, "asm", *TARGET[:2])
    )

    source = path.read_text().replace("ave.hir.membar %store_then_load", "")
    (race,) = foothill.check(source, *TARGET).report["findings"]
    assert race["kind"] == "race" and "VST_VLD" in race["fix"]
    lines = [line_of(source, text) for text in ("%power = ave.hir.vload", "%tail, %power : !local")]
    assert [note["line"] for note in race["locations"][:2]] == lines


def test_run_synchronises_a_call(foothill):
    x = RANDOM.random(1024, F)
    source = re.sub(r"hivm.hir.\w+_flag.*", "", kernel(loop("%i", 1024, COPY), [x, x], "a"))
    assert foothill.check(source, *TARGET).errors == {"race"}
    np.testing.assert_array_equal(result_of(foothill.run(source, *TARGET, args=[None, x])), x)


@pytest.mark.parametrize("count", [0, 1, 64, 1000, 2048])
def test_counts_and_branches_come_from_arguments_and_counters(foothill, count):
    body = f"""
    %end = arith.index_cast %n : i32 to index
    %_ = scf.for %i = %c0 to %end step %c64 iter_args(%rest = %end) -> index {{
      %tail, %next = ave.hir.plt %rest : !p, index
      {load("%x", "b", "%i")}
      %phase = arith.remui %i, %c192 : index
      %third = arith.cmpi eq, %phase, %c0 : index
      %y = scf.if %third -> !f {{
        %at = arith.index_cast %i : index to i32
        %real = arith.sitofp %at : i32 to f32
        %offset = arith.mulf %real, %scale : f32
        %sum = ave.hir.vadds %x, %offset, %tail : !f, f32, !p
        scf.yield %sum : !f
      }} else {{
        scf.yield %x : !f
      }}
      {store("%y", "a", "%i", "%tail")}
      scf.yield %next : index
    }}"""
    x, at = RANDOM.random(2048, F), np.arange(2048) // 64 * 64
    outcome = check(foothill, body, -x, x, scalars="%n: i32, %scale: f32", values=[count, 0.5])
    expected = np.where(np.arange(2048) < count, x + (at * (at % 192 == 0) / 2).astype(F), -x)
    np.testing.assert_array_equal(outcome.assert_clean().arrays["arg0"], expected)


def test_scalars_are_loaded_and_stored(foothill):
    body = f"""%zero = arith.constant 0.0 : f32
    %total = scf.for %i = %c0 to %c5 step %c1 iter_args(%sum = %zero) -> f32 {{
      %one = memref.load %b[%i] : !b
      %more = arith.addf %sum, %one : f32
      scf.yield %more : f32
    }}
    {load("%x", "b")}
    %y = ave.hir.vmuls %x, %total, %all : !f, f32, !p
    {store("%y", "a")}
    ave.hir.membar %k7
    memref.store %total, %a[%c9] : !a"""
    total = np.cumsum(X[:5])[-1]
    expected = np.where(LANE == 9, total, X * total)
    np.testing.assert_array_equal(result_of(check(foothill, body, Y, X)), expected)
    assert "VST_ST" in check(foothill, body.replace("%k7", "%k3"), Y, X).stderr


class RandomFunction:
    """Nested loops that carry many registers and load what they store, with a NumPy twin."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = 0
        self.width = self.random.choice([2, 3, 6, 20])
        self.offset = self.random.choice([0, 0, 64, 128])

    def name(self):
        self.names += 1
        return f"%v{self.names}"

    def address(self, loops):
        steps = [self.random.choice([0, 64, 64, 64 * trips]) for _, trips in loops]
        start, index = self.random.choice([0, self.offset]), self.name()
        counters = [counter for counter, _ in loops]
        terms = "".join(f" + d{n} * {step}" for n, step in enumerate(steps))
        dims = ", ".join(f"d{n}" for n in range(len(loops)))
        text = f"{index} = affine.apply affine_map<({dims}) -> ({start}{terms})>"
        text += f"({', '.join(counters)})\n"
        return text, index, lambda s: start + int(np.dot([s[c] for c in counters], steps))

    def step(self, values, loops):
        result, (a, b) = self.name(), self.random.choices(values, k=2)
        kind = self.random.choice(["add", "add", "load", "store", "store", "loop"])
        if kind == "loop" and len(loops) < 2:
            return self.loop(values, loops)
        if kind not in ("load", "store"):
            values.append(result)
            text = f"{result} = ave.hir.vsub {a}, {b}, %all : !i, !p\n"
            return text, lambda s: s.update({result: s[a] - s[b]})
        text, index, place = self.address(loops)
        text += "ave.hir.membar %k0\n"
        if kind == "load":
            values.append(result)
            buffer = self.random.choice("ab")
            text += load(result, buffer, index, "!i")
            return text, lambda s: s.update({result: s[buffer][place(s) :][:64].copy()})
        count = self.random.choice([64, 64, 21])
        text += f"{result}, {result}_ = ave.hir.plt %c{count} : !p, index\n"
        text += store(a, "a", index, result, "!i")
        return text, lambda s: np.copyto(s["a"][place(s) :][:count], s[a][:count])

    def block(self, values, loops, length):
        texts, actions = zip(*(self.step(values, loops) for _ in range(length)), strict=True)
        return "".join(texts), lambda s: [action(s) for action in actions]

    def loop(self, values, loops):
        counter, trips = self.name(), self.random.choice([0, 1, 3, 19] if not loops else [0, 2, 5])
        firsts = self.random.choices(values, k=self.random.choice([0, 0, 1, self.width]))
        carried, results = [self.name() for _ in firsts], [self.name() for _ in firsts]
        inner = values + carried
        body, act = self.block(inner, [*loops, (counter, trips)], self.random.randint(2, 8))
        yielded = self.random.choices(inner[len(values) :] or values, k=len(firsts))
        head, types = (
            f"scf.for {counter} = %c0 to %c{trips} step %c1",
            ", ".join(["!i"] * len(firsts)),
        )
        if firsts:
            pairs = ", ".join(f"{a} = {b}" for a, b in zip(carried, firsts, strict=True))
            head = f"{', '.join(results)} = {head} iter_args({pairs}) -> ({types})"
            body += f"scf.yield {', '.join(yielded)} : {types}\n"
        values += results

        def run(s):
            held = [s[first] for first in firsts]
            for trip in range(trips):
                s.update(zip([counter, *carried], [trip, *held], strict=True))
                act(s)
                held = [s[value] for value in yielded]
            s.update(zip(results, held, strict=True))

        return f"{head} {{\n{body}}}\n", run


@pytest.mark.parametrize("seed", range(40))
def test_random_functions_match_numpy(foothill, seed):
    writer = RandomFunction(seed)
    a, b = np.random.default_rng(seed).integers(-(2**30), 2**30, (2, 28_000)).astype(I)
    values = [f"%in{n}" for n in range(writer.width)]
    state = {"a": a.copy(), "b": b} | {v: b[64 * n :][:64] for n, v in enumerate(values)}
    text = "".join(load(value, "b", f"%c{64 * n}", "!i") for n, value in enumerate(values))
    body, run = writer.block(values, [], 14)
    run(state)
    text += body + "ave.hir.membar %k0\n"
    for n, value in enumerate(values[: writer.width] + values[writer.width :][-14:]):
        text += store(value, "a", f"%c{25_600 + 64 * n}", kind="!i")
        state["a"][25_600 + 64 * n :][:64] = state[value]
    outcome = check(foothill, text, a, b)
    if "slots to spill to" in outcome.stderr:
        assert int(re.search(r"keeps (\d+) vectors", outcome.stderr)[1]) > 50
    else:
        np.testing.assert_array_equal(result_of(outcome), state["a"])


def many_live(count):
    names = [f"%x{n}" for n in range(count)]
    body = "".join(load(name, "b", f"%c{64 * n}") for n, name in enumerate(names))
    for n, name in enumerate(names[1:]):
        body += f"%s{n + 1} = ave.hir.vadd {f'%s{n}' if n else '%x0'}, {name}, %all : !f, !p\n"
    return loop("%i", 640, body + store(f"%s{count - 1}", "a", "%i"))


def vector_cycles(outcome):
    return outcome.assert_clean().report["pipes"]["V"]["busy_cycles"]


def test_too_many_registers_cost_spills_and_then_are_refused(foothill):
    a, b = np.zeros(640, F), RANDOM.integers(0, 99, 64 * 60).astype(F)
    outcomes = {count: check(foothill, many_live(count), a, b) for count in (31, 32, 33, 57)}
    np.testing.assert_array_equal(result_of(outcomes[33])[:64], b.reshape(-1, 64)[:33].sum(0))
    fits, full, spilt = (vector_cycles(outcomes[count]) for count in (31, 32, 33))
    assert spilt - full > 10 * 20 > full - fits
    assert outcomes[57].status == 2 and "keeps 57 vectors" in outcomes[57].stderr


def test_predicates_are_spilled_too(foothill):
    body = load("%x0", "b")
    for n in range(12):
        body += f"%t{n} = arith.constant {n - 6}.0 : f32\n"
        body += f"%p{n} = ave.hir.vcmps <GT> %x0, %t{n}, %all : !f, f32, !p -> !p\n"
    for n in range(12):
        body += f"%y{n} = ave.hir.broadcast %t{n}, %p{n} : f32, !p -> !f\n"
        body += store(f"%y{n}", "a", f"%c{n}, %c0")
    bounds = np.arange(-6, 6, dtype=F)[:, None]
    got = result_of(check(foothill, body, np.zeros((12, 64), F), X))
    np.testing.assert_array_equal(got, bounds * (bounds < X))


def test_a_call_costs_what_its_listing_does(foothill):
    body = load("%x", "b", "%i") + "%y = ave.hir.vexp %x, %all : !f, !p\n" + store("%y", "a", "%i")
    steps = [
        {"op": "vld", "type": "f32", "dst": "v0"},
        {"op": "vexp", "type": "f32", "dst": "v0", "src": ["v0"], "mask": "p0"},
        {"op": "vst", "type": "f32", "src": ["v0"], "mask": "p0"},
    ]
    function = [{"op": "pset", "dst": "p0"}, {"loop": "i", "trips": 100, "body": steps}]
    listing = foothill.folder / "listing.json"
    listing.write_text(json.dumps({"cases": [{"id": "exp", "vf": function}]}))
    expected = int(foothill.call("vf", listing).stdout.split()[1])
    x = np.zeros(6400, F)
    assert vector_cycles(check(foothill, loop("%i", 6400, body), x, x)) == expected


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (load("%x", "a", kind="vector<64xi64>"), "holds only 32 lanes"),
        (load("%x", "a", how="SPLT4CHN_B8"), "cannot load"),
        (
            load("%x", "a", kind="!i") + "%y = ave.hir.vexp %x, %all : !i, !p",
            "no instruction for i32",
        ),
        (load("%x", "a", kind="!h") + "%y = ave.hir.vabs %x, %all : !h, !p", "mask of 128 lanes"),
        (load("%x", "a", "%c0, %c0"), "an index for each axis"),
        ("ave.hir.membar %k16", "from 0 to 15"),
        ("hivm.hir.vabs ins(%a : !a) outs(%a : !a)", "cannot run in a vector function"),
        (
            "%x = memref.load %a[%c0] : !a\n%n = arith.fptosi %x : f32 to i32\n"
            "%i = arith.index_cast %n : i32 to index",
            "no instruction in a vector function",
        ),
        (
            "".join(f"scf.for %i{n} = %c0 to %c2 step %c1 {{" for n in range(5))
            + "ave.hir.membar %k0"
            + "}" * 5,
            "fifth loop",
        ),
    ],
)
def test_what_the_machine_lacks_is_refused_at_its_line(foothill, body, words):
    outcome = check(foothill, body, X)
    line = line_of(outcome.source, body.strip().splitlines()[-1])
    assert outcome.status == 2 and re.search(rf"mlir:{line}:\d+: error: .*{words}", outcome.stderr)


def test_other_chips_and_endless_functions_are_refused(foothill):
    source = kernel(loop("%i", 10**15, load("%x", "a") + store("%x", "a"), 1), [X])
    assert "has no vector registers" in foothill.check(source).stderr
    assert "instructions in one launch" in foothill.check(source, *TARGET).stderr


def test_the_vendors_kernel_runs(foothill, shared):
    a, b, c = RANDOM.random((3, 1024), F)
    path = shared / "dumps" / "hivm-synced" / "debug-memory.mlir"
    outcome = foothill.check(path, "--blocks", 1, args=[a, b, c, 0 * a, 0 * a, 1000])
    got = outcome.assert_clean().arrays["arg3"]
    np.testing.assert_array_equal(got, np.where(np.arange(1024) < 1000, a * b + c, 0))


def test_a_function_runs_on_its_own(foothill):
    source = kernel(loop("%i", 128, COPY), [np.zeros(128, F)] * 2).split("func.func @kernel")[0]
    x = RANDOM.random(128, F)
    outcome = foothill.run(source.replace("private @body", "@triton_vf"), *TARGET, args=[None, x])
    np.testing.assert_array_equal(result_of(outcome), x)


def test_a_marked_function_of_tile_ops_is_an_ordinary_one(foothill):
    source = kernel("hivm.hir.vabs ins(%a : !a) outs(%a : !a)", [X])
    source = re.sub(r".*ave.hir.pge.*", "", source)
    np.testing.assert_array_equal(result_of(foothill.run(source, args=[X])), abs(X))


def test_verify_refuses_ave(foothill, examples):
    outcome = foothill.run(examples / "vector_function.mlir", *TARGET, "--verify")
    assert outcome.status == 2 and re.search(r"mlir:\d+:\d+: error: .*ave\.hir", outcome.stderr)
