"""What the checker finds in hand-written vector functions: races, undefined lanes, bad places."""

import numpy as np
import pytest
from vector_functions import COPY, TARGET, check, kernel, load, loop, result_of, store

F = np.float32
RANDOM = np.random.default_rng(6)
LANE = np.arange(64)


def in_place(source, target):
    return (
        f"%j = arith.addi %i, %c{source} : index\n%l = arith.addi %i, %c{target} : index\n"
        + "BARRIER\n"
        + load("%x", "a", "%j")
        + store("%x", "a", "%l")
    )


STORE_B = load("%x", "b") + store("%x", "a")
HAZARDS = {
    "store, then load": (STORE_B + "BARRIER\n" + load("%y", "a") + store("%y", "b", "%c64"), 1),
    "load in the next trip": (loop("%i", 256, in_place(0, 64)), 1),
    "store in the next trip": (loop("%i", 256, in_place(64, 0)), 2),
    "two stores": (STORE_B + load("%y", "b", "%c64") + "BARRIER\n" + store("%y", "a", "%c8"), 3),
}


@pytest.mark.parametrize("name", HAZARDS)
def test_each_order_needs_its_own_barrier(foothill, name):
    body, needed = HAZARDS[name]
    x = np.zeros(512, F)
    wrong = {1: 2, 2: None, 3: 1}[needed]
    for kind in {None, wrong, needed, 0}:
        barrier = "" if kind is None else f"ave.hir.membar %k{kind}"
        outcome = check(foothill, body.replace("BARRIER", barrier), x, x)
        assert outcome.errors == (set() if kind in (needed, 0) else {"race"}), kind
        assert not outcome.errors or f"of kind {needed}" in outcome.stderr


def test_registers_and_other_barriers_order_accesses_too(foothill):
    x = np.zeros(200, F)
    tail = "%m = ave.hir.pltm %i, %c200 : !p\n"
    # Rows of 40 in place: each load also takes lanes of the next row, which nothing uses.
    rows = "%m, %_ = ave.hir.plt %c40 : !p, index\n" + load("%x", "a", "%i")
    check(foothill, loop("%i", 200, rows + store("%x", "a", "%i", "%m"), 40), x).assert_clean()
    there = loop("%i", 200, tail + load("%x", "a", "%i") + store("%x", "b", "%i", "%m"))
    back = loop("%i", 200, tail + load("%x", "b", "%i") + store("%x", "a", "%i", "%m"))
    check(foothill, there + "ave.hir.membar %k1\n" + back, x, x, unloaded="b").assert_clean()


def doubled_in_place(pitch, trips):
    """Trip i doubles 64 elements of %a that are `pitch` apart, from the i-th on."""
    body = """%x = ave.hir.vgather %a[%i] [%places], %all : !a, !i, !p into !f
    %y = ave.hir.vadd %x, %x, %all : !f, !p
    ave.hir.vscatter %a[%i] [%places], %all, %y : !a, !i, !p, !f
    """
    return f"""%lanes = ave.hir.vci %k0, <INCREASE> : i32, !i
    %places = ave.hir.vmuls %lanes, {pitch}, %all : !i, i32, !p
    {loop("%i", trips, body, 1)}"""


def test_indices_that_count_are_followed_exactly(foothill):
    x = RANDOM.random(264, F)
    expected = np.concatenate([2 * x[:256], x[256:]])
    np.testing.assert_array_equal(
        result_of(check(foothill, doubled_in_place("%k4", 4), x)), expected
    )
    assert check(foothill, doubled_in_place("%k4", 5), x).errors == {"race"}
    # Calls share a plan whatever this argument is, so it counts as data.
    source = kernel(doubled_in_place("%pitch", 4), [x], scalars="%pitch: i32")
    assert foothill.check(source, *TARGET, args=[x, 4]).errors == {"race"}


def test_only_the_bytes_that_a_call_touches_can_race(foothill):
    x = np.zeros(256, F)
    half = "memref<128xf32, strided<[1], offset: 128>, #hivm.address_space<{}>>"
    late = f"""%from = memref.subview %gb[128] [128] [1] : !gb to {half.format("gm")}
    %to = memref.subview %b[128] [128] [1] : !b to {half.format("ub")}
    hivm.hir.load ins(%from : {half.format("gm")}) outs(%to : {half.format("ub")})
    func.call"""
    for end, errors in ((128, set()), (129, {"race"})):
        body = f"%m, %_ = ave.hir.plt %c{end - 120} : !p, index\n" + load("%x", "b", "%c120")
        source = kernel(body + store("%x", "a", mask="%m"), [x, x]).replace("func.call", late)
        source = source.replace(
            "hivm.hir.load ins(%from", "hivm.hir.pipe_barrier[<PIPE_MTE2>]\nhivm.hir.load ins(%from"
        )
        assert foothill.check(source, *TARGET).errors == errors


POSITIVE = """%zero = arith.constant dense<0.0> : !f
%m = ave.hir.vcmp <GT> %x, %zero, %all : !f, !p -> !p
"""
SUM = "%s = ave.hir.reduction <add>, %u, {} : !f, !p -> !f\n" + store("%s", "a")
TAINTS = {
    "copied": (store("%u", "a"), True),
    "masked away": (store("%u", "a", mask="%some"), False),
    "one lane more": (store("%u", "a", mask="%more"), True),
    "summed": (SUM.format("%all"), True),
    "summed under a mask": (SUM.format("%some"), False),
    "selected away by data": (
        POSITIVE + "%y = ave.hir.vsel %m, %u, %x : !p, !f\n" + store("%y", "a"),
        False,
    ),
    "selected by data": (
        POSITIVE + "%y = ave.hir.vsel %m, %x, %u : !p, !f\n" + store("%y", "a"),
        True,
    ),
    "decides a mask": (POSITIVE.replace("%x,", "%u,") + store("%x", "a", mask="%m"), True),
    "left in another buffer": (store("%u", "b"), False),
    "through another buffer": (
        "ave.hir.membar %k0\n"
        + store("%u", "b")
        + "ave.hir.membar %k1\n"
        + load("%y", "b")
        + store("%y", "a"),
        True,
    ),
}


@pytest.mark.parametrize("name", TAINTS)
def test_undefined_lanes_are_followed(foothill, name):
    """The first ten lanes of %u are defined, and so are just the positive lanes of %x."""
    body, reaches = TAINTS[name]
    setup = "%some, %_ = ave.hir.plt %c10 : !p, index\n%more, %__ = ave.hir.plt %c11 : !p, index\n"
    setup += load("%x", "b") + store("%x", "c", mask="%some") + "ave.hir.membar %k1\n"
    x = np.where(LANE < 10, 1, -1).astype(F)
    outcome = check(foothill, setup + load("%u", "c") + body, x, x, x, unloaded="c")
    assert outcome.errors == ({"uninitialized"} if reaches else set())
    assert not reaches or "of UB buffer %c" in outcome.stderr


def test_unwritten_parts_of_an_output_stay_undefined(foothill):
    x = np.zeros(256, F)
    check(foothill, loop("%i", 256, COPY), x, x, unloaded="a").assert_clean()
    assert "bytes 768 to 1023" in check(foothill, loop("%i", 192, COPY), x, x, unloaded="a").stderr


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        (load("%x", "b") + store("%x", "a", "%c72"), "out-of-bounds", "bytes 288 to 543"),
        (load("%x", "b", "%c128") + store("%x", "a"), "out-of-bounds", "has only 512 bytes"),
        (load("%x", "b", "%c96") + store("%x", "a"), "uninitialized", "bytes 512 to 639"),
        (load("%x", "b", "%c3") + store("%x", "a"), "misaligned", "from byte 12"),
        (
            "%i = ave.hir.vci %k70, <INCREASE> : i32, !i\n"
            "%x = ave.hir.vgather %b[%c0] [%i], %all : !b, !i, !p into !f\n" + store("%x", "a"),
            "out-of-bounds",
            "clamp the indices",
        ),
    ],
)
def test_misplaced_accesses_are_found(foothill, body, kind, words):
    outcome = check(foothill, body, np.zeros(128, F), np.zeros(128, F))
    assert outcome.errors == {kind} and words in outcome.stderr
