import numpy as np
import pytest

WIDTH = 128


def attention(q, k, v, causal):
    scores = q.astype(np.float64) @ k.astype(np.float64).swapaxes(1, 2) / np.sqrt(WIDTH)
    if causal:
        scores = np.where(np.tri(q.shape[1], dtype=bool), scores, -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True) @ v


def run(foothill, examples, tiles, heads, causal, *flags):
    shape = (heads, tiles * 128, WIDTH)
    q, k, v = np.random.default_rng(7).uniform(-2, 2, (3, *shape)).astype(np.float16)
    source = examples / "flash_attention.mlir"
    args = [q, k, v, np.zeros_like(q), int(causal)]
    outcome = foothill.run(source, "--grid", f"{tiles},{heads},1", *flags, args=args).assert_clean()
    # The weights and the result are each rounded to f16 once, and no value exceeds 2.
    np.testing.assert_allclose(
        outcome.arrays["arg3"].reshape(shape), attention(q, k, v, causal), atol=2 * 2 * 2**-11
    )
    return outcome.report


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(
    "tiles, heads, flags",
    [
        (1, 1, ["--verify"]),
        (3, 2, ["--verify", "--target", "Ascend950PR_9589"]),
        (3, 1, ["--cv-pipelining", "off"]),
        (11, 1, ["--schedule", "random"]),
    ],
)
def test_values(foothill, examples, tiles, heads, flags, causal):
    run(foothill, examples, tiles, heads, causal, *flags)


@pytest.mark.parametrize("causal", [0, 1])
def test_pipelining_pays(foothill, examples, causal):
    def cycles(pipelining):
        flags = ["--grid", "16,16,1", "--timing-only", "--cv-pipelining", pipelining]
        args = [f"zeros:{16 * 2048 * WIDTH}"] * 4 + [causal]
        outcome = foothill.run(examples / "flash_attention.mlir", *flags, args=args, outputs=False)
        return outcome.assert_clean().report["cycles"]

    assert cycles("off") >= 1.3 * cycles("on")


def test_emitted_halves_pass_check(foothill, examples):
    text = foothill.emit(examples / "flash_attention.mlir", "hivm")
    assert "@flash_attention_mix_aic" in text
    assert "@flash_attention_mix_aiv" in text
    foothill.check(text, "--grid", "5,1,1", args=[None] * 4 + [1]).assert_clean()
