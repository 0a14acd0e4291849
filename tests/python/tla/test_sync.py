import contextlib

import numpy as np
import pytest

import foothill

from .support import UB, fake, line_of, on_chip, random, run, tla, trace

arch = tla.arch


def doubling(guard):
    """Doubles 64 elements at a time, in two buffers that swap. `guard` surrounds each step."""

    def kernel(x, out):
        first = tla.tile_view(x, (64,), (0,))
        now, later = ((on_chip(first), guard(number)) for number in range(2))
        with tla.vector():
            for i in tla.range(x.origin_shape[0] // 64):
                tile, step = now
                with hold(step, arch.MTE2):
                    tla.copy(tile, tla.tile_view(x, (64,), (i,)))  # load
                with hold(step, arch.VECTOR), tla.vec.func():
                    tile.store(tile.load() * 2.0)  # compute
                with hold(step, arch.MTE3):
                    tla.copy(tla.tile_view(out, (64,), (i,)), tile)
                now, later = later, now

    return kernel


@contextlib.contextmanager
def hold(step, pipe):
    style, mutex = step
    if style == "lock":
        mutex.lock(pipe=pipe)
    with tla.mutex_guard(mutex) if style == "guard" else contextlib.nullcontext():
        yield
    if style == "lock":
        tla.mutex_unlock(mutex, pipe=pipe)


@pytest.mark.parametrize("style", ["lock", "guard", "auto"])
def test_mutexes_order_the_pipes(style):
    body = doubling(lambda id: (style, None if style == "auto" else tla.mutex("tile", id)))
    x, out = random(320), np.zeros(320, np.float32)
    run(tla.kernel(body, auto_sync="v0" if style == "auto" else None), x, out)
    np.testing.assert_array_equal(out, 2 * x)


def test_nothing_is_added_without_auto_sync():
    kernel = tla.kernel(doubling(lambda id: ("none", None)))
    with pytest.raises(foothill.KernelError) as raised:
        run(kernel, random(320), random(320))
    pairs = [{place.line for place in each.locations} for each in raised.value.findings]
    assert any({line_of(kernel, "load"), line_of(kernel, "compute")} <= pair for pair in pairs)


def test_auto_sync_leaves_gm_to_the_author():
    @tla.kernel(auto_sync="v0")
    def kernel(x, between):
        with tla.vector():
            tile = on_chip(x)
            tla.copy(tile, x)
            tla.copy(between, tile)
            tla.copy(on_chip(x), between)  # here

    with pytest.raises(foothill.KernelError) as raised:
        run(kernel, random(64), random(64))
    (race,) = raised.value.findings
    line = line_of(kernel, "here")
    assert race.fix == f"insert `tla.pipe_barrier(tla.pipes.ALL)` before line {line}"


@pytest.mark.parametrize("choice", [0, 1])
def test_auto_sync_takes_a_chosen_buffer_once(choice):
    @tla.kernel(auto_sync="v0")
    def kernel(x, out, choice: int):
        tiles = on_chip(x), on_chip(x)
        with tla.vector():
            tla.copy(tiles[0], x)
            target = tiles[choice]
            with tla.vec.func():
                target.store(tiles[0].load() + 1.0)
            tla.copy(out, target)

    x, out = random(64), np.zeros(64, np.float32)
    run(kernel, x, out, choice)
    np.testing.assert_array_equal(out, x + 1)


def test_automatic_ids_avoid_those_claimed_later():
    @tla.kernel
    def kernel():
        flags = [
            tla.flag(f"f{i}", arch.MTE2, arch.VECTOR, id=0 if i == 7 else -1) for i in range(8)
        ]
        with tla.vector():
            for signal in (tla.set_flag, tla.wait_flag):
                for flag in flags:
                    signal(flag)

    run(kernel)


def test_a_wait_without_a_set_is_a_deadlock_at_its_line():
    @tla.kernel
    def kernel():
        with tla.vector():
            tla.wait_flag(tla.flag("never", arch.MTE2, arch.VECTOR))  # here

    with pytest.raises(foothill.KernelError) as raised:
        run(kernel)
    (finding,) = raised.value.findings
    assert (finding.kind, finding.locations[0].line) == ("deadlock", line_of(kernel, "here"))


@pytest.mark.parametrize("mode", [0, 1])
def test_vector_cores_meet(mode):
    @tla.kernel(auto_sync="v0")
    def kernel(x, between, out):
        met = tla.cross_flag("met", mode=mode)
        me = arch.block_idx()
        if mode == 1:
            me = arch.sub_block_idx()
            with tla.cube():
                pass
        with tla.vector():
            tile = on_chip(tla.tile_view(x, (64,), (0,)))
            tla.copy(tile, tla.tile_view(x, (64,), (me,)))
            tla.copy(tla.tile_view(between, (64,), (1 - me,)), tile)
            tla.cross_core_set_flag(met, arch.MTE3)
            tla.cross_core_wait_flag(met, arch.MTE2)
            tla.copy(tile, tla.tile_view(between, (64,), (me,)))
            tla.copy(tla.tile_view(out, (64,), (me,)), tile)

    x, out = random(128), np.zeros(128, np.float32)
    run(kernel, x, 0 * x, out, blocks=2 - mode)
    np.testing.assert_array_equal(out, np.roll(x, 64))


def test_pointers_alias_by_address_and_by_recast():
    @tla.kernel
    def kernel(x, out):
        with tla.vector():
            tla.copy(on_chip(x), x)
            tla.pipe_barrier(tla.pipes.ALL)
            words = tla.recast_ptr(tla.make_ptr(tla.Int8, 32, UB) + 32, dtype=tla.Int32)
            shifted = tla.make_tensor(tla.recast_ptr(out.ptr + 2, dtype=tla.Int32), x.layout)
            tla.copy(tla.tile_view(shifted, (8,), (0,)), tla.make_tensor_like(words, x))

    x, out = np.arange(32, dtype=np.int32), np.zeros(18, np.int16)
    run(kernel, x, out)
    assert out.view(np.int32).tolist() == [0, *range(16, 24)]


def guarded_on_two_pipes(x):
    with tla.mutex_guard(tla.mutex("m", 0)):
        tla.copy(on_chip(x), x)
        tla.copy(x, on_chip(x))


@pytest.mark.parametrize(
    "body, message, auto_sync",
    [
        (lambda x: [tla.flag(str(i), arch.MTE2, arch.VECTOR) for i in range(9)], "exhausted", None),
        (lambda x: [tla.cross_flag(str(i)) for i in range(17)], "exhausted", None),
        (lambda x: [tla.cross_flag("twice") for _ in range(2)], "already", None),
        (lambda x: tla.set_flag(tla.flag("f", arch.MTE1, arch.CUBE)), "not MTE1", None),
        (lambda x: tla.pipe_barrier(arch.VECTOR), "not VECTOR", None),
        (lambda x: tla.cross_core_set_flag(tla.cross_flag("f", mode=4), arch.MTE3), "aiv_id", None),
        (lambda x: tla.mutex("m"), "explicit id", None),
        (guarded_on_two_pipes, "uses MTE2, MTE3", None),
        (lambda x: tla.flag("f", arch.MTE2, arch.VECTOR), "mixed with auto_sync", "v0"),
        (lambda x: [on_chip(x, size=8) for _ in range(33)], "32 mutexes", "v0"),
        (
            lambda x: tla.copy(tla.make_tensor_like(tla.make_ptr(tla.Float32, 0, UB), x), x),
            "only guard memory from tla.allocate",
            "v0",
        ),
    ],
)
def test_refusals(body, message, auto_sync):
    def kernel(x):
        with tla.vector():
            body(x)

    with pytest.raises((tla.TlaCoreAPIError, tla.TlaLoweringError), match=rf"py:\d+: .*{message}"):
        trace(kernel, fake(8), auto_sync=auto_sync)
