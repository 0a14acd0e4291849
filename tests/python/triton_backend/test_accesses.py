"""Every way of addressing gives PyTorch's values, and the regular ones take few instructions."""

import warnings

import pytest
import torch
import triton
import triton.language as tl

import foothill

ROWS, COLUMNS = 6, 40


def load_count(launches):
    return launches[-1].pipes["MTE2"].instructions


# Each gives offsets and a mask from a row, a column and a number, in Triton and in PyTorch alike.
@triton.jit
def box(r, c, n):
    return r * 50 + c, (r < n - 2) & (c < 5 * n)


@triton.jit
def inner_box(r, c, n):
    return r * 50 + c - 60, (r > 1) & (c >= n + 1) & (2 * c <= 61)


@triton.jit
def by_columns(r, c, n):
    return r + c * n, (r < 5) & (c < 33)


@triton.jit
def backwards(r, c, n):
    return 400 - r * 50 - c, n * 3 - c > 0


@triton.jit
def nothing(r, c, n):
    return r * 5000 + c, c < -n


@triton.jit
def one_column(r, c, n):
    return r * 50 + c, c == n


@triton.jit
def triangle(r, c, n):
    return r * 50 + c, c <= r * n


@triton.jit
def square_rows(r, c, n):
    return r * r * 50 + c, c < 5 * n


@triton.jit
def wrapped(r, c, n):
    return r * 100 + (c + 30) % (7 * n), r < n


@triton.jit
def divided(r, c, n):
    return r * 400 + (c - 3) // n * 20 + (c - 3) % n + 9, c // 8 < 4


@triton.jit
def scattered(r, c, n):
    return r * 70 + (c ^ n), r >= 0


@triton.jit
def chequered(r, c, n):
    return r * 50 + c + 100000 * ((r + c) & 1), (r + c) & 1 == 0


@triton.jit
def either_end(r, c, n):
    return r * 50 + c, (c < n) | (c > 30)


@triton.jit
def through(source, target, n, WHERE: tl.constexpr, STORES: tl.constexpr):
    r, c = tl.arange(0, 6)[:, None], tl.arange(0, 40)[None, :]
    offsets, mask = WHERE(r, c, n)
    if STORES:
        tl.store(target + offsets, tl.load(source + r * 40 + c), mask)
    else:
        tl.store(target + r * 40 + c, tl.load(source + offsets, mask, other=-1.0))


class Truncating(torch.Tensor):
    """Triton's integers divide towards zero."""

    def __floordiv__(self, other):
        return torch.div(self, other, rounding_mode="trunc")

    def __mod__(self, other):
        return torch.fmod(self, other)


# The most loads by DMA that each may take; none means element by element.
PATTERNS = [
    (box, 1),
    (inner_box, 1),
    (by_columns, 1),
    (backwards, 1),
    (nothing, 1),
    (one_column, 1),
    (triangle, ROWS),
    (square_rows, ROWS),
    (wrapped, 2),
    (divided, 14),
    (scattered, None),
    (chequered, None),
    (either_end, None),
]


@pytest.mark.parametrize("stores", [False, True], ids=["load", "store"])
@pytest.mark.parametrize("where, most", PATTERNS, ids=[where.__name__ for where, _ in PATTERNS])
def test_pattern(where, most, stores):
    r, c = torch.arange(ROWS)[:, None], torch.arange(COLUMNS)[None, :].as_subclass(Truncating)
    offsets, mask = (each.as_subclass(torch.Tensor) for each in where.fn(r, c, 7))
    offsets, mask = (each.expand(ROWS, COLUMNS) for each in (offsets, mask))
    source, target = torch.randn(3000), torch.zeros(3000)
    expected = target.clone()
    tile = (source if stores else expected)[: ROWS * COLUMNS].view(ROWS, COLUMNS)
    if stores:
        expected[offsets[mask]] = tile[mask]
    else:
        tile.fill_(-1)[mask] = source[offsets[mask]]

    target = target.npu()
    with foothill.record() as launches, warnings.catch_warnings(record=True) as remarks:
        warnings.simplefilter("always")
        through[(1,)](source.npu(), target, 7, where, stores)
    assert torch.equal(target.cpu(), expected)
    assert any("one element at a time" in str(each.message) for each in remarks) == (most is None)
    if most:
        assert launches[0].pipes["MTE3" if stores else "MTE2"].instructions <= most


def test_pointers_that_loops_and_branches_carry_stay_dma():
    @triton.jit
    def walk(x, y, steps):
        at = x + tl.arange(0, 64)
        total = tl.zeros((64,), tl.float32)
        for step in range(steps):
            total += tl.load(at)
            at += 64
            if step % 2 == 1:
                at += 32
        while steps > 3:
            total += tl.load(at)
            at += 64
            steps -= 1
        tl.store(y + tl.arange(0, 64), total + tl.load(at))

    x, y = torch.randn(1000, device="npu"), torch.empty(64, device="npu")
    with foothill.record() as launches:
        walk[(1,)](x, y, 5)
    torch.testing.assert_close(
        y, sum(x[at : at + 64] for at in (0, 64, 160, 224, 320, 384, 448, 512))
    )
    assert load_count(launches) == 8


def test_looked_up_rows_are_loaded_whole():
    @triton.jit
    def lookup(table, ids, out):
        rows, columns = tl.arange(0, 5), tl.arange(0, 48)[None, :]
        chosen = tl.load(ids + rows)[:, None]
        tl.store(
            out + rows[:, None] * 48 + columns, tl.load(table + chosen * 48 + columns, chosen >= 0)
        )

    table, ids = torch.randn(20, 48, device="npu"), torch.tensor([7, 19, -1, 0, 7], device="npu")
    out = torch.empty(5, 48, device="npu")
    with foothill.record() as launches:
        lookup[(1,)](table, ids, out)
    assert torch.equal(out, table[ids] * (ids >= 0)[:, None])
    assert load_count(launches) == 5


@pytest.mark.parametrize("corner", [(0, 0), (-3, 8), (5, 20)])
def test_a_block_is_padded_where_it_leaves_its_array(corner):
    @triton.jit
    def crop(x, y, z, top, left):
        block = tl.make_block_ptr(x, (9, 32), (32, 1), (top, left), (8, 16), (1, 0))
        places = tl.arange(0, 8)[:, None] * 16 + tl.arange(0, 16)[None, :]
        tl.store(y + places, tl.load(block, boundary_check=(0, 1), padding_option="nan"))
        tl.store(
            z + places, tl.make_tensor_descriptor(x, (9, 32), (32, 1), (8, 16)).load((top, left))
        )

    x, (y, z) = torch.randn(9, 32, device="npu"), torch.empty(2, 8, 16, device="npu")
    crop[(1,)](x, y, z, *corner)
    padded = torch.nn.functional.pad(x, (16, 16, 8, 8), value=float("nan"))
    expected = padded[8 + corner[0] :, 16 + corner[1] :][:8, :16]
    torch.testing.assert_close((y, z), (expected, expected.nan_to_num(0)), equal_nan=True)


def test_an_unmasked_tail_is_reported_at_its_python_line():
    @triton.jit
    def careless(x, y):
        places = tl.program_id(0) * 64 + tl.arange(0, 64)
        values = tl.load(x + places)
        tl.store(y + places, values, places < 100)

    with pytest.raises(foothill.KernelError) as raised:
        careless[(2,)](torch.randn(100, device="npu"), torch.empty(100, device="npu"))
    finding = raised.value.findings[0]
    assert finding.kind == "out-of-bounds"
    assert finding.locations[0].file == __file__
    assert finding.locations[0].line == careless.fn.__code__.co_firstlineno + 3


def test_programs_that_store_to_one_place_race():
    @triton.jit
    def same(y, STRIDE: tl.constexpr):
        tl.store(y + tl.program_id(0) * STRIDE, tl.program_id(0))

    y = torch.zeros(100, dtype=torch.int32, device="npu")
    same[(100,)](y, 1)
    assert y.tolist() == list(range(100))
    with pytest.raises(foothill.KernelError, match="race"):
        same[(2,)](y, 0)


def test_atomics_count_every_lane():
    @triton.jit
    def tally(keys, counts, top, tickets, turn, length):
        places = tl.program_id(0) * 16 + tl.arange(0, 16)
        chosen = tl.load(keys + places, places < length)
        tl.atomic_add(counts + chosen, 1, places < length)
        tl.atomic_max(top + tl.arange(0, 16), chosen.to(tl.float32), places < length)
        tl.store(tickets + tl.program_id(0), tl.atomic_add(turn, 1))

    keys = torch.randint(0, 9, (75,), dtype=torch.int32, device="npu")
    counts, tickets, turn = (torch.zeros(n, dtype=torch.int32, device="npu") for n in (9, 5, 1))
    top = torch.zeros(16, device="npu")
    tally[(5,)](keys, counts, top, tickets, turn, 75)
    assert counts.tolist() == keys.bincount(minlength=9).tolist()
    assert top.tolist() == torch.nn.functional.pad(keys, (0, 5)).view(5, 16).amax(0).tolist()
    assert sorted(tickets.tolist()) == list(range(5))


def test_bools_and_cast_pointers():
    @triton.jit
    def bits(flags, x, y, z):
        places = tl.arange(0, 24)
        words = tl.load(x.to(tl.pointer_type(tl.int32)) + places)
        tl.store(y + places, words)
        tl.store(z + places, tl.load(flags + places) & (words < 0))

    flags, x = torch.rand(24, device="npu") < 0.5, torch.randn(24, device="npu")
    y, z = torch.empty(24, dtype=torch.int32, device="npu"), torch.empty_like(flags)
    bits[(1,)](flags, x, y, z)
    assert torch.equal(y, x.view(torch.int32))
    assert torch.equal(z, flags & (x < 0))


def test_pointers_that_are_cast_to_another_size():
    @triton.jit
    def resize(x, narrow, wide, first):
        places = tl.arange(0, 8)
        halves = (x + first).to(tl.pointer_type(tl.int16))
        tl.store(halves + places, -tl.load(halves + places))
        tl.store(narrow + places, tl.load((x + places).to(tl.pointer_type(tl.int8)) + 2))
        tl.store(wide + places, tl.load((x + first).to(tl.pointer_type(tl.int64)) + places))

    x = torch.randint(2**31, (18,), dtype=torch.int32)
    narrow, wide = (
        torch.empty(8, dtype=dtype, device="npu") for dtype in (torch.int8, torch.int64)
    )
    resize[(1,)](x.npu(), narrow, wide, 2)
    with pytest.raises(foothill.KernelError, match="out-of-bounds"):
        resize[(1,)](x.npu(), narrow.clone(), wide.clone(), 4)
    x[2:6].view(torch.int16).neg_()
    assert narrow.tolist() == x.view(torch.int8)[2:32:4].tolist()
    assert wide.tolist() == x[2:].view(torch.int64).tolist()


def test_an_address_from_an_integer_is_refused_at_its_line():
    @triton.jit
    def forge(table, y):
        tl.store(y, tl.load(tl.load(table).to(tl.pointer_type(tl.float32))))

    with pytest.raises(
        foothill.CompileError, match=r"test_accesses.py:\d+:\d+: error: 'tt.int_to_ptr'"
    ):
        forge[(1,)](torch.zeros(1, dtype=torch.int64, device="npu"), torch.zeros(1, device="npu"))
