"""A helper is plain Python on the host, so it is its own reference."""

import dataclasses
from typing import NamedTuple

import numpy as np
import pytest

from .support import fake, line_of, run, tla, trace

PAIRS = np.array([(0, 1), (1, 1), (7, 3), (3, 7), (-5, 2), (12, -4), (-9, -2), (27, 8)], np.int32)


def loop(*bounds):
    return tla.range(*bounds) if tla.trace.is_tracing() else range(*bounds)


def arithmetic(a, b):
    return a // b + a % b * 3 - (a << 2 ^ b) + (a >> 1 & ~b | 5) + abs(a) + a // 4 + a % 8 + -b


def branches(a, b):
    result = 1
    if a > b:
        result = a
    elif a == b:
        result += 10
    else:
        fresh = b * 2
        result = fresh
    return result


def set_on_both_sides(a, b):
    if a < b:  # noqa: SIM108
        low = a
    else:
        low = b
    return low


def logic(a, b):
    first = a and 100 // a
    second = a or b
    inside = 1 if -5 < a <= b < 8 else 0
    some = any(a == x for x in (1, 3)) + all([a, b > 1]) * 2
    return first + second * 3 + inside * 1000 + (not a) * 77 + some + max(a, b, 2) - min((a, b))


def counted_loops(a, b):
    total, last = 0, -1
    for i in loop(a):
        for j in loop(i, 0, -2):
            total += j
        last = i
    for i in loop(-3, a, b):
        total = total * 2 + i
    return total + last


def collatz(a, b):
    steps, n = 0, abs(a) + 1
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def swapping(a, b):
    x, y = 0, 1
    for _ in loop(a):
        x, y = y, x + y
    return x


@dataclasses.dataclass(frozen=True)
class Tally:
    name: str
    count: int


class Span(NamedTuple):
    low: int
    high: int


def structures(a, b):
    state = {"tally": Tally("odd", 0), "spans": [Span(0, 0)]}
    for i in loop(a):
        if i % 2:
            tally = dataclasses.replace(state["tally"], count=state["tally"].count + 1)
            state = {"tally": tally, "spans": [Span(state["spans"][0].high, i)]}
    return state["tally"].count * 100 + sum(state["spans"][0]) + len(state["tally"].name)


def python_flow_inside(a, b):
    total = 0
    for _ in loop(b):
        scratch = [0, 0, 0]
        for k in range(10):
            if k == 1:
                continue
            if k == 3:
                break
            scratch[k] = a + k
        else:
            total = -1
        n = 0
        while n < 2:
            n += 1
        total += sum(scratch) + n
    return total


def reused_name(a, b):
    thing, total = "text", 0
    for i in loop(3):
        for j in loop(2):
            thing = (i, j)
            total += thing[0] * a + thing[1]
    return total


def picking(a, b):
    return (10, b, a * a)[a % 3]


def nested_function(a, b):
    def clamp(x):
        if x > b:
            x = b
        return x

    return clamp(a) + clamp(0)


@pytest.mark.parametrize(
    "function",
    [
        *(arithmetic, branches, set_on_both_sides, logic, counted_loops, collatz, swapping),
        *(structures, python_flow_inside, reused_name, picking, nested_function),
    ],
)
def test_the_device_agrees_with_python(function):
    helper = tla.jit(function)

    @tla.kernel
    def kernel(pairs: tla.Tensor, out: tla.Tensor):
        for row in tla.range(pairs.origin_shape[0]):
            out[row] = helper(pairs[row, 0], pairs[row, 1])

    out = np.zeros(len(PAIRS), np.int32)
    run(kernel, PAIRS.copy(), out)
    assert out.tolist() == [tla.Int32(helper(a, b)).constant for a, b in PAIRS.tolist()]


@pytest.mark.parametrize(
    "dtype, function",
    [
        (tla.Int8, lambda x: x * 50 + 3),
        (tla.UInt8, lambda x: (x - 9) // 7 + (x - 9 > 100)),
        (tla.UInt32, lambda x: (~x >> 3) % 1000),
        (tla.Int64, lambda x: x * 3_000_000_000),
        (tla.Float16, lambda x: x / 3 + 0.1),
        (tla.BFloat16, lambda x: -x * 1.37),
        (tla.Float32, lambda x: x.sqrt() + x % 1.5 + x**2.0 + tla.min(x, float("inf"))),
        (tla.Float32, lambda x: (x * -0.3).to(tla.Int32) + x.bitcast(tla.Int32)),
    ],
)
def test_constants_fold_as_the_device_computes(dtype, function):
    @tla.kernel
    def kernel(out: tla.Tensor, x: int):
        out[0] = function(x.to(dtype)).to(dtype)

    out = np.zeros(1, dtype.numpy)
    run(kernel, out, 5)
    assert out[0] == function(dtype(5)).to(dtype).constant != 0


def breaks(n):
    for i in tla.range(n):
        if i == 2:
            break  # here


def returns(n):
    if n > 0:
        return  # here


def raises(n):
    while n > 0:
        raise ValueError  # here


def one_sided(n):
    if n > 0:
        x = 1
    tla.make_coord(x)  # here


def from_a_loop(n):
    for i in tla.range(n):
        x = i
    tla.make_coord(x)  # here


def counter_afterwards(n):
    for i in tla.range(n):  # noqa: B007
        pass
    tla.make_coord(i)  # here


def for_else(n):
    for _ in tla.range(n):  # here
        pass
    else:
        tla.make_coord(0)


def mutates(n):
    counts = [0]
    for i in tla.range(n):
        counts[0] = i  # here


def assigns_a_nonlocal(n):
    count = 0

    def step():
        nonlocal count
        count += 1  # here

    step()
    for _ in tla.range(n):
        step()


def comprehension(n):
    list(tla.range(n))  # here


@pytest.mark.parametrize(
    "function, message",
    [
        (breaks, "does not support return, break, continue, or raise"),
        (returns, "does not support return"),
        (raises, "does not support return"),
        (one_sided, "'x' must be initialized before the if"),
        (from_a_loop, "'x' must be initialized before the loop"),
        (counter_afterwards, "induction variables cannot be used after the loop"),
        (for_else, "does not support for-else"),
        (mutates, "only supports assignments to local names"),
        (assigns_a_nonlocal, "only supports assignments to local names"),
        (comprehension, "iterable of a for statement"),
    ],
)
def test_syntax_errors_are_at_their_line(function, message):
    with pytest.raises(SyntaxError, match=message) as raised:
        trace(function, 3)
    assert (raised.value.filename, raised.value.lineno) == (__file__, line_of(function, "here"))


def changes_type(n):
    x = 0
    for _ in tla.range(n):  # here
        x = x + 0.5


def changes_structure(n):
    x = (n,)
    if n > 0:
        x = (n, n)
    tla.make_coord(*x)  # here


def python_range(n):
    for _ in range(n):  # here
        pass


def smuggles(n):
    kept = []
    for i in tla.range(n):
        kept.append(i)
    tla.make_coord(kept[0] + 1)  # here


def not_constant(n):
    if tla.const_expr(n > 0):  # here
        pass


@pytest.mark.parametrize(
    "function, message",
    [
        (changes_type, "expected i32"),
        (changes_structure, "structure"),
        (python_range, "Loop with tla.range"),
        (smuggles, "has ended"),
        (not_constant, "known at compile time"),
    ],
)
def test_misuse_is_at_its_line(function, message):
    with pytest.raises(tla.TlaCoreAPIError, match=f":{line_of(function, 'here')}: .*{message}"):
        trace(function, 3)


def test_a_kernel_without_source_runs_but_cannot_branch():
    scope = {}
    exec("def plain(out): out[0] = 2.0\ndef branching(n):\n  if n: pass", scope)
    out = np.zeros(1, np.float32)
    run(tla.kernel(scope["plain"]), out)
    assert out[0] == 2
    with pytest.raises(tla.TlaCoreAPIError, match="only the device will know"):
        trace(scope["branching"], 1)


def test_a_core_cannot_use_what_only_the_other_has_read():
    def kernel(x):
        with tla.cube():
            value = x[0]
        with tla.vector():
            x[1] = value

    with pytest.raises(tla.TlaCoreAPIError, match="only the cube core has"):
        trace(kernel, fake(4))
