"""The `npu` device. Each use is compared with the same on the CPU."""

import copy
import gc
import io

import pytest
import torch
import torch.nn.functional as F

import foothill
from foothill.arrays import view_of

from .test_kernel import ADD, COPY

import torch_npu  # isort: skip


def in_place(x):
    x = x.clone()
    x[1:, ::2] += 1
    x.t()[0].zero_()
    x[x < 0] = 5
    x[[0, 2], [1, 1]] = 7
    return x.clamp_(max=6)


def resized(x):
    out = torch.empty(0, device=x.device)
    torch.add(x, x, out=out)
    values, places = torch.empty(0, device=x.device), x.new_empty(0, dtype=torch.long)
    torch.sort(x, out=(values, places))
    return out + values + places + x.clone().resize_(8, 6)[:4]


def reloaded(x):
    torch.save(x, file := io.BytesIO())
    file.seek(0)
    return torch.load(file) + copy.deepcopy(x)


def gradient(x):
    torch.manual_seed(1)
    layers = torch.nn.Linear(6, 6), torch.nn.LayerNorm(6), torch.nn.GELU(), torch.nn.Conv1d(4, 2, 3)
    model = torch.nn.Sequential(*layers).to(x.device)
    model(x).square().sum().backward()
    torch.optim.SGD(model.parameters(), lr=0.1).step()
    return model[0].weight.detach()


USES = {
    "arithmetic": lambda x: (x * 10.0 - 5).abs().sqrt() / torch.tensor(2.0),
    "matmul": lambda x: x.half() @ x.half().T,
    "views": lambda x: x.view(2, 12).permute(1, 0).reshape(-1)[3:].unfold(0, 4, 2).contiguous(),
    "bits": lambda x: x.to(torch.bfloat16).view(torch.int16),
    "reductions": lambda x: x.max(1).values + x.argmin() + x.sum().item() + x.cumsum(0).std(),
    "data-dependent": lambda x: torch.cat([x[x > 0], x.nonzero().flatten(), x.round().unique()]),
    "factories": lambda x: torch.arange(6, device=x.device) + torch.eye(6, device=x.device)[:4] + x,
    "from lists": lambda x: torch.tensor(x.tolist(), device=x.device) + torch.full_like(x, 2),
    "random": lambda x: torch.manual_seed(3) and torch.randn(9, device=x.device),
    "complex": lambda x: torch.view_as_complex(x.view(12, 2)).conj().clone(),
    "attention": lambda x: F.scaled_dot_product_attention(
        x[None], x[None], x[None], is_causal=True
    ),
    "norms": lambda x: F.softmax(F.rms_norm(F.batch_norm(x, None, None, training=True), [6]), -1),
    "dlpack": lambda x: torch.from_dlpack(x) + 1,
    "in place": in_place,
    "resized": resized,
    "reloaded": reloaded,
    "gradient": gradient,
}


@pytest.mark.parametrize("use", USES)
def test_eager_ops(use):
    x = torch.randn(4, 6, generator=torch.Generator().manual_seed(0))
    result = USES[use](x.npu())
    assert result.device == torch.device("npu:0") and type(result) is torch.Tensor
    torch.testing.assert_close(result.cpu(), USES[use](x))


def test_the_devices_stay_apart():
    x = torch.ones(3, device="npu")
    assert x.is_npu and "device='npu:0'" in repr(x) and torch_npu.npu is torch.npu
    with pytest.raises(RuntimeError, match="same device"):
        x + torch.ones(3)
    with pytest.raises(TypeError, match="cpu"):
        x.numpy()
    with pytest.raises(RuntimeError, match="npu:0 alone"):
        torch.ones(3, device="npu:1")
    with pytest.raises(RuntimeError, match="npu:0 alone"):
        torch.npu.set_device(1)
    x.cpu().zero_()
    assert x.sum() == 3


def test_a_view_keeps_its_memory():
    tail = torch.arange(1_000_000, device="npu")[-2:]
    gc.collect()
    torch.zeros(1_000_000, dtype=torch.long, device="npu")
    view = view_of(tail)
    assert (view.on_npu, view.address, tail.__dlpack_device__()) == (True, tail.data_ptr(), (12, 0))
    del tail
    gc.collect()
    assert view.numpy().tolist() == [999_998, 999_999]


@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_kernels_take_and_give_tensors(device):
    x, y = torch.rand(64, device=device, requires_grad=True), torch.zeros(64, device=device)
    start, end = torch.npu.Event(enable_timing=True), torch.npu.Event(enable_timing=True)
    with foothill.record() as launches, torch.npu.stream(torch.npu.Stream()):
        start.record()
        foothill.compile(COPY)(x, y)
        total = foothill.compile(ADD)(x, y)
        end.record()
    torch.npu.synchronize()
    torch.testing.assert_close(total, 2 * x.detach())
    assert start.elapsed_time(end) * 1000 == pytest.approx(launches.time_us)


def test_a_script_need_not_import_anything_of_ours(python, tmp_path):
    (tmp_path / "script.py").write_text(
        "import torch; print(torch.ones(2).npu(), torch.npu.get_device_name())"
    )
    done = python("-m", "foothill", "python", "--target", "Ascend910B3", "script.py")
    assert done.stdout == "tensor([1., 1.], device='npu:0') Ascend910B3\n", done.stderr
    assert done.returncode == 0


def test_numbers_beside_tensors_and_what_only_the_device_allows():
    x = torch.arange(4, dtype=torch.int32, device="npu")
    assert ((x % 3).tolist(), (x // 2).tolist(), (7 // (x + 1)).tolist()) == (
        [0, 1, 2, 0],
        [0, 0, 1, 1],
        [7, 3, 2, 1],
    )
    assert ((x > 1) // (x >= 0)).tolist() == [False, False, True, True]
    x[0], x[1], x[2] = 2**31, float("nan"), 1e20
    assert x.tolist() == [-(2**31), 0, 2**31 - 1, 3]
    assert set(x.uniform_(3, 5).tolist()) <= {3, 4}
    assert torch.isclose(x.float(), x.double()).all()
