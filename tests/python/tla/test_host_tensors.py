import gc

import numpy as np
import pytest

from .support import UB, fake, npu, on_chip, random, run, tensor, tla, torch

ROW, COLUMN = tla.arch.RowMajor, tla.arch.ColumnMajor


@tla.kernel(auto_sync="v0")
def identity(src: tla.Tensor, dst: tla.Tensor):
    with tla.vector():
        staged = on_chip(src)
        tla.copy(staged, src)
        tla.copy(dst, staged)


def test_attributes():
    x = torch.rand(30, 20, device="npu")
    y = tla.from_dlpack(x, layout_tag=ROW, assumed_align=64)
    assert isinstance(y, tla.Tensor)
    assert (y.shape, y.stride, y.origin_shape, y.coord) == ((30, 20), (20, 1), (30, 20), (0, 0))
    assert (y.layout_tag, y.dtype, y.addrspace) == ("row_major", "f32", "gm")
    assert y.data_ptr == x.data_ptr() != 0
    assert str(y) == (
        "!tla.tensor<!tla.layout<!tla.shape<30,20>, !tla.stride<20,1>, !tla.shape<30,20>, "
        "row_major>, !tla.coord<0,0>, !tla.ptr<f32, gm, 4>>"
    )


@pytest.mark.parametrize(
    "theirs, ours",
    [("bfloat16", "bf16"), ("uint8", "u8"), ("int64", "i64"), ("bool", "i1"), ("float16", "f16")]
    + [("float8_e4m3fn", "f8e4m3fn")],
)
def test_element_types(theirs, ours):
    x = torch.empty(4, dtype=getattr(torch, theirs), device="npu")
    assert tla.from_dlpack(x, layout_tag=ROW).dtype == ours


@pytest.mark.parametrize(
    "tag, dtype, shape, stride",
    [
        ("RowMajor", np.float16, (40, 24), (24, 1)),
        ("ColumnMajor", np.float16, (40, 24), (1, 40)),
        ("zN", np.float16, ((16, 3), (16, 2)), ((16, 256), (1, 768))),
        ("zN", np.float32, ((16, 3), (8, 3)), ((8, 128), (1, 384))),
        ("nZ", np.float32, ((8, 5), (16, 2)), ((1, 256), (8, 128))),
        ("zZ", np.float32, ((16, 3), (8, 3)), ((8, 384), (1, 128))),
        ("nN", np.float32, ((8, 5), (16, 2)), ((1, 128), (8, 640))),
        ("L0Clayout", np.float32, ((16, 3), (16, 2)), ((16, 256), (1, 768))),
        ("zNUnAlign", np.float16, ((40, 1), (16, 2)), ((16, 640), (1, 640))),
    ],
)
def test_layouts(tag, dtype, shape, stride):
    t = tensor(np.zeros(2048, dtype), getattr(tla.arch, tag), origin_shape=(40, 24))
    assert (t.shape, t.stride, t.origin_shape) == (shape, stride, (40, 24))
    offsets = {int(t.layout.offset_of((r, c))) for r in range(40) for c in range(24)}
    assert len(offsets) == 40 * 24


def test_the_origin_follows_from_the_shape_and_the_tag():
    x = torch.rand(30, 20, device="npu")
    t = tla.from_dlpack(x.permute(1, 0).contiguous(), layout_tag=COLUMN)
    assert (t.origin_shape, t.stride, t.layout_tag) == ((30, 20), (1, 30), "column_major")
    assert tla.from_dlpack(x, layout_tag=tla.arch.zN).origin_shape == (30, 20)


def test_four_axes_spell_out_a_fractal_layout():
    view = torch.zeros(32 * 64, device="npu").as_strided((16, 2, 8, 8), (8, 128, 1, 256))
    assert tla.from_dlpack(view, layout_tag=tla.arch.zN).origin_shape == (32, 64)
    with pytest.raises(tla.RuntimeTensorError, match="physical layout that zZ needs"):
        tla.from_dlpack(view, layout_tag=tla.arch.zZ)


@pytest.mark.parametrize("tag, remedy", [(ROW, "tensor.contiguous"), (COLUMN, "permute")])
def test_the_physical_layout_is_checked_unless_an_origin_is_given(tag, remedy):
    x = torch.rand(30, 20, device="npu").t()
    with pytest.raises(tla.RuntimeTensorError, match=remedy):
        tla.from_dlpack(x, layout_tag=tag)
    assert tla.from_dlpack(x, layout_tag=tag, origin_shape=(30, 20)).shape == (30, 20)


@pytest.mark.parametrize(
    "make, options, message",
    [
        (lambda: np.zeros(4, np.float32), {}, "CPU and NumPy"),
        (lambda: torch.zeros(4), {}, "CPU and NumPy"),
        (lambda: [1.0], {}, "__dlpack__"),
        (lambda: torch.zeros(4).npu(), {"layout_tag": COLUMN}, "rank 2"),
        (lambda: torch.zeros(4).npu(), {"layout_tag": None}, "layout tag"),
        (lambda: torch.zeros(8).npu()[::2], {}, "contiguous"),
        (lambda: torch.zeros(2, 2, 2).npu(), {}, "origin_shape"),
        (lambda: torch.zeros(4).npu(), {"origin_shape": (2.0, 2)}, "integer"),
        (lambda: torch.zeros(4).npu(), {"origin_shape": (-2, 2)}, "negative"),
        (lambda: torch.zeros(4, dtype=torch.float64).npu(), {}, "f64"),
    ],
)
def test_refusals(make, options, message):
    with pytest.raises(tla.RuntimeTensorError, match=message):
        tla.from_dlpack(make(), **{"layout_tag": ROW} | options)


@pytest.mark.parametrize("options, seen", [({}, -1), ({"stream": 7}, 7), ({"stream": None}, "no")])
def test_the_stream_reaches_the_exporter(options, seen):
    class Exporter:
        def __dlpack__(self, stream="no"):
            self.stream = stream
            return torch.zeros(4).npu().__dlpack__()

    exporter = Exporter()
    tla.from_dlpack(exporter, layout_tag=ROW, **options)
    assert exporter.stream == seen


def test_memory_is_shared_and_kept_alive():
    x, y = npu(random(16)), torch.zeros(16, device="npu")
    tx, ty = (tla.from_dlpack(t, layout_tag=ROW) for t in (x, y))
    x += 1
    del x
    gc.collect()
    run(identity, tx, ty)
    np.testing.assert_array_equal(y.cpu().numpy(), random(16) + 1)


def test_fake_tensors():
    plain = tla.make_fake_tensor(tla.Float32, (64, 128), (256, 1))
    assert (plain.data_ptr, plain.layout_tag, plain.stride) == (0, "row_major", (256, 1))
    nested = ((16, 2), (16, 4)), ((16, 256), (1, 512))
    zn = tla.make_fake_tensor(tla.Float16, *nested, layout_tag=tla.arch.zN, origin_shape=(30, 64))
    assert (zn.shape, zn.stride, zn.origin_shape) == (*nested, (30, 64))
    assert "shape<(16,2),(16,4)>" in str(zn)
    with pytest.raises(tla.RuntimeTensorError, match="structure"):
        tla.make_fake_tensor(tla.Float32, (4, 4), (1,))
    with pytest.raises(tla.RuntimeTensorError, match="not a zN layout of f32"):
        tla.make_fake_tensor(tla.Float32, *nested, layout_tag=tla.arch.zN)
    with pytest.raises(tla.TlaUnsupportedAbiError, match="fake"):
        tla.compile(identity, fake(8), fake(8))(fake(8), fake(8))


@pytest.mark.parametrize(
    "tag, mark, shape, stride",
    [
        (ROW, lambda t: t.mark_layout_dynamic(), "?,?", "?,1"),
        (ROW, lambda t: t.mark_layout_dynamic(leading_dim=1), "?,?", "?,1"),
        (COLUMN, lambda t: t.mark_layout_dynamic(), "?,?", "1,?"),
        (ROW, lambda t: t.mark_compact_shape_dynamic(0), "?,8", "8,1"),
        (ROW, lambda t: t.mark_compact_shape_dynamic(1), "4,?", "?,1"),
        (ROW, lambda t: t.mark_compact_shape_dynamic(mode=1, stride_order=(0, 1)), "4,?", "?,1"),
        (COLUMN, lambda t: t.mark_compact_shape_dynamic(0), "?,8", "1,?"),
    ],
)
def test_marks(tag, mark, shape, stride):
    t = fake(4, 8, tag=tag)
    assert mark(t) is t
    assert f"shape<{shape}>, !tla.stride<{stride}>, !tla.shape<{shape}>" in str(t)


def test_marks_keep_strides_of_zero_and_follow_fractals():
    assert "stride<0,1>" in str(tla.make_fake_tensor("f32", (4, 8), (0, 1)).mark_layout_dynamic())
    zn = tensor(np.zeros((32, 64), np.float16), tla.arch.zN).mark_compact_shape_dynamic(1)
    assert "shape<(16,?),(16,4)>, !tla.stride<(16,256),(1,?)>, !tla.shape<?,64>" in str(zn)


@pytest.mark.parametrize(
    "mark",
    [
        lambda t: t.mark_layout_dynamic(0),
        lambda t: t.mark_layout_dynamic(2),
        lambda t: t.mark_compact_shape_dynamic(2),
        lambda t: t.mark_compact_shape_dynamic(0, (0, 0)),
    ],
)
def test_a_bad_mark_changes_nothing(mark):
    t = fake(4, 8)
    with pytest.raises(tla.RuntimeTensorError):
        mark(t)
    assert "?" not in str(t)


def test_a_launch_must_fit_what_was_compiled_in():
    sample = fake(4, 8).mark_compact_shape_dynamic(0)
    compiled = tla.compile(identity, sample, sample)
    sample.mark_layout_dynamic()
    out = torch.zeros(9, 8, device="npu")
    compiled(tensor(random((9, 8))), tla.from_dlpack(out, layout_tag=ROW))
    np.testing.assert_array_equal(out.cpu().numpy(), random((9, 8)))
    for wrong in (random((4, 16)), random((4, 8), np.int32), random(32)):
        with pytest.raises(tla.TlaUnsupportedAbiError, match=r"'src' is a .* compiled for .*\?,8"):
            compiled(tensor(wrong), tensor(wrong))
    with pytest.raises(tla.TlaUnsupportedAbiError, match="from_dlpack"):
        compiled(out, out)


def test_capacities():
    assert tla.arch.get_capacity_in_bytes(UB) == 256 * 1024
    assert tla.arch.get_capacity_in_bytes(tla.AddressSpace.l0a) == 64 * 1024
    assert tla.get_vector_core_num() == 2 * tla.get_aicore_num()
