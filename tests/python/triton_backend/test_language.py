"""Triton's operations on tiles, and Ascend's extensions."""

import pytest
import torch
import triton
import triton.language as tl
from triton.language.extra.cann import extension, libdevice

import foothill


@triton.jit
def apply(x, y, FUNCTION: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    tile = tl.load(x + tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :])
    result = tl.ravel(FUNCTION(tile))
    tl.store(y + tl.arange(0, result.numel), result)


@triton.jit
def merge_moments(mean, spread, count, other_mean, other_spread, other_count):
    gap, total = other_mean - mean, count + other_count
    share = other_count / total
    return mean + gap * share, spread + other_spread + gap * gap * count * share, total


@triton.jit
def variance(x):
    return tl.reduce((x, tl.zeros_like(x), tl.zeros_like(x) + 1), 1, merge_moments)[1]


@triton.jit
def chain(scale, shift, later_scale, later_shift):
    return scale * later_scale, shift * later_scale + later_shift


@triton.jit
def recurrence(x):
    return tl.associative_scan((x * 0.5, x), 1, chain, reverse=True)[1]


def recurrence_in_torch(x):
    y = x.clone()
    for column in reversed(range(x.shape[1] - 1)):
        y[:, column] += y[:, column + 1] * x[:, column] * 0.5
    return y


@triton.jit
def extremes(x):
    return tl.join(tl.argmax(x, 1).to(tl.float32), tl.min(x, 1))


@triton.jit
def sums(x):
    return tl.cumsum(x, 0) + tl.sum(x, 0)[None, :] + tl.sum(x)


@triton.jit
def shuffled(x):
    even, odd = tl.split(tl.reshape(x, (6, 24, 2)))
    return tl.trans(tl.interleave(odd, tl.flip(even, 1)))


@triton.jit
def ordered(x):
    return tl.topk(x, 8) + extension.extract_slice(tl.sort(x), (0, 8), (6, 8), (1, 2))


@triton.jit
def patched(x):
    for row in extension.parallel(1, 3, bind_sub_block=True):
        part = extension.extract_slice(x, (row, 0), (1, 48), (1, 1))
        x = extension.insert_slice(
            x, part * extension.get_element(x, (0, row)), (row, 0), (1, 48), (1, 1)
        )
    return x


def patched_in_torch(x):
    return torch.cat([x[:1], x[1:3] * x[0, 1:3, None], x[3:]])


@triton.jit
def picked(x):
    return tl.gather(x, (tl.abs(x) * 1000).to(tl.int32) % 48, 1)


@triton.jit
def functions(x):
    smooth = libdevice.tanh(x) + libdevice.pow(tl.abs(x), 1.5) + libdevice.gamma(x * 0.1 + 2)
    return tl.where(libdevice.isnan(tl.log(x)), tl.clamp(x, -0.5, 0.5), smooth + tl.erf(x))


def functions_in_torch(x):
    smooth = x.tanh() + x.abs() ** 1.5 + (x * 0.1 + 2).lgamma().exp()
    return torch.where(x < 0, x.clamp(-0.5, 0.5), smooth + x.erf())


@triton.jit
def saturated(x):
    return (x * 200).to(tl.int32).to(tl.int8, overflow_mode="saturate")


@triton.jit
def gram(x):
    return tl.dot(x, tl.trans(x))


CASES = {
    variance: lambda x: x.var(1, correction=0) * 48,
    recurrence: recurrence_in_torch,
    extremes: lambda x: torch.stack([x.argmax(1).float(), x.amin(1)], 1),
    sums: lambda x: x.cumsum(0) + x.sum(0) + x.sum(),
    shuffled: lambda x: torch.stack([x[:, 1::2], x[:, ::2].flip(1)], 2).flatten(1).T,
    ordered: lambda x: x.topk(8).values + x.sort().values[:, 8:24:2],
    patched: patched_in_torch,
    picked: lambda x: x.gather(1, (x.abs() * 1000).long() % 48),
    functions: functions_in_torch,
    saturated: lambda x: (x * 200).trunc().clamp(-128, 127),
    gram: lambda x: x @ x.T,
}


@pytest.mark.filterwarnings("ignore::foothill.KernelWarning")
@pytest.mark.parametrize("target", ["Ascend910B1", "Ascend950PR_9589"])
@pytest.mark.parametrize("function", CASES, ids=lambda function: function.__name__)
def test_values(function, target):
    x = torch.randn(6, 48, generator=torch.Generator().manual_seed(1))
    expected = CASES[function](x).flatten()
    y = torch.empty_like(expected, device="npu")
    with foothill.options(target=target, schedule="late"):
        apply[(1,)](x.npu(), y, function, 6, 48)
    torch.testing.assert_close(y.cpu(), expected, atol=1e-4, rtol=1e-5)


@pytest.mark.parametrize("target", ["Ascend910B1", "Ascend950PR_9589"])
def test_each_vector_core_finishes_its_half_of_a_product(target):
    @triton.jit
    def halves(a, between, out):
        tile = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
        with extension.scope(core_mode="cube"):
            tl.store(between + tile, tl.dot(tl.load(a + tile), tl.load(a + tile)))
            extension.sync_block_set("cube", "vector", 0)
        extension.sync_block_wait("cube", "vector", 0)
        SHARE: tl.constexpr = 1024 // extension.sub_vec_num()
        mine = extension.sub_vec_id() * SHARE + tl.arange(0, SHARE)
        tl.store(out + mine, tl.load(between + mine) + extension.sub_vec_id())

    a = torch.randint(9, (32, 32), device="npu").float()
    between, out = torch.zeros(2, 32, 32, device="npu")
    with foothill.options(target=target, schedule="late"):
        halves[(1,)](a, between, out)
    assert torch.equal(out, a @ a + torch.arange(32, device="npu")[:, None] // 16)


def test_scaled_products():
    @triton.jit
    def product(a, a_scales, b, b_scales, out):
        m, k, groups = tl.arange(0, 16), tl.arange(0, 64), tl.arange(0, 2)
        scales = m[:, None] * 2 + groups
        left, right = tl.load(a + m[:, None] * 64 + k), tl.load(b + k[:, None] * 16 + m)
        total = tl.dot_scaled(
            left, tl.load(a_scales + scales), "e4m3", right, tl.load(b_scales + scales), "bf16"
        )
        tl.store(out + m[:, None] * 16 + m, total)

    a, b = torch.randint(-8, 8, (2, 16, 64)).float()
    e, f = torch.randint(-2, 3, (2, 16, 2))
    out = torch.empty(16, 16, device="npu")
    left = a.to(torch.float8_e4m3fn).view(torch.uint8), (e + 127).to(torch.uint8)
    right = b.T.contiguous().bfloat16(), f.to(torch.int8)
    product[(1,)](*(each.npu() for each in left + right), out)
    a, b = (x * 2.0 ** scales.repeat_interleave(32, 1) for x, scales in ((a, e), (b, f)))
    assert torch.equal(out.cpu(), a @ b.T)


def test_only_a_product_that_asks_for_hf32_rounds_its_factors():
    @triton.jit
    def product(a, b, out, PRECISION: tl.constexpr):
        tile = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
        tl.store(
            out + tile, tl.dot(tl.load(a + tile), tl.load(b + tile), input_precision=PRECISION)
        )

    a, out = torch.full((2, 16, 16), 1 + 2**-14, device="npu")
    for precision, expected in ((None, 1 + 2**-14), ("hf32", 1)):
        product[(1,)](a, torch.eye(16, device="npu"), out, precision)
        assert out.unique().tolist() == [expected]


def test_inline_assembly_is_refused_at_its_line():
    @triton.jit
    def clock(y):
        tl.store(y, tl.inline_asm_elementwise("MOV $0, SYS_CNT", "=l", [], tl.int64, False, 1))

    with pytest.raises(triton.CompilationError, match="(?s)SYS_CNT.*assembly is not supported"):
        clock[(1,)](torch.zeros(1, device="npu"))


def test_early_returns_on_a_grid_larger_than_the_chip():
    @triton.jit
    def sparse(y):
        place = (tl.program_id(0) * tl.num_programs(1) + tl.program_id(1)) * 4 + tl.program_id(2)
        if place % 3 == 0:
            return
        if place > 100:
            tl.store(y + place, -1)
            return
        tl.store(y + place, place)

    y = torch.zeros(7 * 5 * 4, dtype=torch.int32, device="npu")
    sparse[7, 5, 4](y)
    assert y.tolist() == [0 if at % 3 == 0 else -1 if at > 100 else at for at in range(140)]


def test_print_and_assert(capsys):
    @triton.jit
    def speak(x, limit):
        values = tl.load(x + tl.arange(0, 4))
        tl.device_print("values", values)
        tl.device_assert(values < limit, "too large")

    x = torch.tensor([3, 1, 4, 1], dtype=torch.int32, device="npu")
    speak[(1,)](x, 5, debug=True)
    assert "3, 1, 4, 1" in capsys.readouterr().out
    with pytest.raises(foothill.Error, match="too large"):
        speak[(1,)](x, 4, debug=True)
