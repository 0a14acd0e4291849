"""torch.compile and torch.export, against eager PyTorch."""

import runpy
import warnings

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import foothill
import foothill.torch
import foothill.torch_npu
from foothill.torch_dialect import Function, TensorType

from .conftest import ROOT

EXAMPLE = str(ROOT / "examples" / "python" / "decoder_blocks.py")
BLOCKS = runpy.run_path(EXAMPLE)
TARGETS = ["Ascend910B1", "Ascend950PR_9589"]
SMALL = {
    "llama": lambda: BLOCKS["LlamaBlock"](64, 4, 2, 176),
    "gpt2": lambda: BLOCKS["GPT2Block"](64, 2, 64),
}


@pytest.fixture(autouse=True)
def fresh():
    torch.manual_seed(0)
    torch.compiler.reset()
    with warnings.catch_warnings():
        warnings.simplefilter("error", foothill.FallbackWarning)
        yield


def compiled(function, **options):
    return torch.compile(function, backend="foothill", fullgraph=True, **options)


@pytest.mark.parametrize("name", SMALL)
def test_decoder_blocks_on_both_generations(name):
    block, x = SMALL[name](), torch.randn(2, 24, 64)
    simulated = compiled(block)
    for target in TARGETS:
        with torch.no_grad(), foothill.options(target=target), foothill.record() as launches:
            torch.testing.assert_close(simulated(x), block(x))
        (report,) = launches
        assert (report.target, report.findings, launches.simulated_share) == (target, (), 1)
        assert all(kernel.kernel in str(launches) for kernel in report.kernels)
        assert {file for kernel in report.kernels for file, _ in kernel.lines} == {EXAMPLE}
        assert {"vector", "cube"} <= {kernel.cores for kernel in report.kernels}


@pytest.mark.parametrize("name", SMALL)
def test_one_dynamic_compilation_serves_every_shape(name):
    block = SMALL[name]()
    simulated = compiled(block, dynamic=True)
    with torch.no_grad(), torch._dynamo.config.patch(error_on_recompile=True):
        for batch, tokens in ((3, 7), (2, 33)):
            x = torch.randn(batch, tokens, 64)
            torch.testing.assert_close(simulated(x), block(x))


def test_half_precision_on_the_device():
    """It may be no further from f32 than twice what eager's own f16 is."""
    block, x = SMALL["llama"]().half(), torch.randn(2, 24, 64).half()
    with torch.no_grad(), foothill.record() as launches:
        eager = block(x)
        result = compiled(block.npu())(x.npu())
        exact = block.cpu().float()(x.float())
    assert (result.device.type, result.dtype, len(launches)) == ("npu", torch.float16, 1)
    assert (result.cpu() - exact).abs().max() <= 2 * (eager - exact).abs().max()


def test_an_op_that_we_lack_runs_in_eager():
    def function(x):
        y = torch.lgamma(x.exp()) + x.sin()
        return torch.lgamma(y.abs() + 1) * 2

    x = torch.rand(40)
    simulated = compiled(function)
    with pytest.warns(foothill.FallbackWarning) as caught, foothill.record() as launches:
        for _ in range(2):
            torch.testing.assert_close(simulated(x), function(x))
    (warning,) = (each for each in caught if each.category is foothill.FallbackWarning)
    assert "aten.lgamma" in str(warning.message)
    assert (warning.filename, warning.lineno) == (__file__, function.__code__.co_firstlineno + 1)
    assert (len(launches), launches.eager_ops) == (6, {"aten.lgamma": 4})
    assert launches.simulated_share == launches[0].simulated_share == 6 / 8
    assert "12 of 16 ops (75%)" in str(launches) and "75%" in str(launches[0])
    with pytest.raises(foothill.CompileError, match=r"\.py:\d+: error: aten.lgamma"):
        compiled(function, options={"fallback": False})(x)


def test_an_op_that_the_compiler_refuses_runs_in_eager():
    def function(x):
        return (x.exp().to(torch.complex64) * 1j).abs().sqrt() + 1

    x = torch.rand(40)
    with pytest.warns(foothill.FallbackWarning, match="complex64"), foothill.record() as launches:
        torch.testing.assert_close(compiled(function)(x), function(x))
    assert launches.simulated_ops == {"aten.exp": 1, "aten.sqrt": 1, "aten.add": 1}
    with pytest.raises(foothill.CompileError, match="Ascend910B1"):
        compiled(function, options={"target": "Ascend910B11"})(x)


def test_views_layouts_and_mutation():
    def function(x, total):
        total += x.sum(0)
        y = x.t() * 2
        return x[1:].t(), y, y.clone(), y[2], (x + 1)[1:].as_strided((2, 2), (1, 3))

    x, ours, theirs = torch.randn(4, 6), torch.zeros(6), torch.zeros(6)
    results = compiled(function)(x, ours)
    torch.testing.assert_close(results, function(x, theirs), check_stride=True)
    torch.testing.assert_close(ours, theirs)
    view, y, clone, row, _ = results
    assert view.data_ptr() == x[1:].data_ptr()
    y.zero_()
    assert not row.any() and clone.all()


def test_decompositions():
    def function(x, index):
        cache = torch.zeros(7, 6)
        cache[2:6] = x
        cache[-1] = x[0]
        padded = F.pad(x, (1, 2, 0, 1), value=3)
        return (
            cache,
            padded,
            x.repeat(2, 1, 3),
            x[:, index],
            x.tril() + x.sign() + F.elu(x) + F.normalize(x) + F.group_norm(x, 2),
            *(part + 1 for part in (*x.split([1, 5], 1), *x.unbind())),
        )

    x, index = torch.randn(4, 6), torch.tensor([[0, -1], [3, 3]])
    torch.testing.assert_close(compiled(function)(x, index), function(x, index))


@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_attention(device):
    def function(q, k, v, visible, bias):
        attend = F.scaled_dot_product_attention
        return (
            attend(q, k, v, visible),
            attend(q, k, v, bias, scale=0.3),
            attend(q, k[:, :2], v[:, :2], is_causal=True, enable_gqa=True),
            attend(q[0], k[0], v[0, ..., :5], visible),
        )

    visible = torch.rand(5, 9) > 0.4
    visible[1] = False
    inputs = (
        torch.randn(2, 4, 5, 8),
        *torch.randn(2, 2, 4, 9, 8),
        visible,
        torch.randn(4, 5, 9)[None],
    )
    results = compiled(function)(*(each.to(device) for each in inputs))
    torch.testing.assert_close(results, function(*inputs), check_device=False)


@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_gradients(device):
    model = torch.nn.Sequential(torch.nn.Linear(12, 20), torch.nn.LayerNorm(20), torch.nn.GELU())
    x = torch.randn(9, 12)
    wanted = torch.autograd.grad(model(x).square().mean(), model.parameters())
    with foothill.options(target="Ascend910B4"), foothill.record() as launches:
        loss = compiled(model.to(device))(x.to(device)).square().mean()
        got = torch.autograd.grad(loss, model.parameters())
    torch.testing.assert_close(got, wanted, check_device=False)
    ran = [(report.program, report.target) for report in launches]
    assert ran == [("forward", "Ascend910B4"), ("backward", "Ascend910B4")]


def test_a_bad_index_points_at_its_line():
    def function(table, tokens):
        return F.embedding(tokens, table) + 1

    with pytest.raises(foothill.KernelError) as raised:
        compiled(function)(torch.randn(4, 8), torch.tensor([1, 4]))
    place = raised.value.findings[0].locations[0]
    assert (place.file, place.line) == (__file__, function.__code__.co_firstlineno + 1)


class Counting(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(8, 4)
        self.calls = torch.nn.Buffer(torch.zeros(1))

    def forward(self, x, *, bias):
        y = self.linear(x).relu() * self.calls + bias * x.shape[0]
        self.calls += 1
        return {"y": y, "rows": x.shape[0]}


def test_an_exported_program():
    model, bias = Counting(), torch.randn(4)
    shapes = {"x": {0: torch.export.Dim("rows", max=100)}, "bias": None}
    program = torch.export.export(
        model, (torch.randn(3, 8),), {"bias": bias}, dynamic_shapes=shapes
    )
    simulated, eager = foothill.compile(program, target=TARGETS[1]), Counting()
    eager.load_state_dict(model.state_dict())
    with foothill.record() as launches:
        for rows in (1, 5, 70):
            x = torch.randn(rows, 8)
            torch.testing.assert_close(simulated(x, bias=bias), eager(x, bias=bias))
    assert [report.target for report in launches] == [TARGETS[1]] * 3
    with pytest.raises((AssertionError, RuntimeError), match="100"):
        simulated(torch.randn(101, 8), bias=bias)


def test_exported_text():
    model, x = torch.nn.Linear(8, 4), torch.randn(3, 8)
    kernel = foothill.compile(foothill.torch.to_mlir(torch.export.export(model, (x,))))
    torch.testing.assert_close(kernel(model.weight, model.bias, x), model(x))


def test_the_text_builder_needs_no_framework():
    function = Function("1 odd name")
    x = function.argument(TensorType((None, 3), "f32"), "x")
    function.location = 'a "b".py', 3
    keep = function.literal(np.array([True, False, True]))
    y = function.op("aten.add.Tensor", [x, function.literal(np.float32([1, 2, 3])), 2], x.type)
    y = function.op("aten.where.ScalarOther", [keep, y, float("-inf")], x.type)
    result = foothill.compile(function.text([y]))(np.ones((2, 3), np.float32))
    np.testing.assert_array_equal(result, [[3, -np.inf, 7]] * 2)


def test_torch_mlir_accepts_our_text():
    ir = pytest.importorskip("torch_mlir.ir")
    from torch_mlir.dialects import torch as dialect

    shapes = [{1: torch.export.Dim("tokens", min=2, max=60)}]
    program = torch.export.export(SMALL["gpt2"](), (torch.randn(2, 24, 64),), dynamic_shapes=shapes)
    with ir.Context() as context:
        dialect.register_dialect(context)
        assert ir.Module.parse(foothill.torch.to_mlir(program)).operation.verify()


@pytest.mark.parametrize("name", SMALL)
def test_text_from_torch_mlir(name):
    fx = pytest.importorskip("torch_mlir.fx")
    block, x = SMALL[name](), torch.randn(2, 24, 64)
    kernel = foothill.compile(fx.export_and_import(block, x, output_type="torch"))
    torch.testing.assert_close(kernel(x), block(x))
