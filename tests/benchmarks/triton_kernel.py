"""Prints the processor time, in ms, of one launch of an example kernel at its workload's size.

With TRITON_INTERPRET=1 it is Triton's interpreter that runs it, and otherwise the simulator,
checked and timed. Both have first run the kernel at a small size, which compiles it.
"""

import os
import runpy
import sys
import time
from pathlib import Path
from typing import Any

import torch

import foothill

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "triton" / "kernels.py"
# The number of inputs, their type and their shape.
WORKLOADS = {
    "add": (2, torch.float16, (8192, 8192)),
    "softmax": (1, torch.float32, (8192, 2048)),
    "matmul": (2, torch.float16, (4096, 4096)),
}


def mend_interpreter() -> None:
    """It turns a loop's bound, an array of one element, into an int in a way that NumPy refuses."""
    from triton.runtime import interpreter

    stock = interpreter._patch_lang_tensor

    def patch(tensor: Any, scope: Any) -> None:
        stock(tensor, scope)
        scope.set_attr(tensor, "__index__", lambda self: int(self.handle.data.item()))

    interpreter._patch_lang_tensor = patch


def choose_device() -> str:
    if os.environ.get("TRITON_INTERPRET"):
        mend_interpreter()
        return "cpu"
    import foothill.torch_npu
    import foothill.triton

    foothill.triton.activate()
    return "npu"


def main(name: str) -> None:
    device = choose_device()
    launch = runpy.run_path(str(EXAMPLES))[name]
    count, dtype, shape = WORKLOADS[name]
    inputs = [(torch.rand(shape) - 0.5).to(dtype).to(device) for _ in range(count)]
    corner = (slice(256), slice(256 if name == "matmul" else None))
    with foothill.options(threads=1):
        launch(*(each[corner].contiguous() for each in inputs))
        start = time.process_time()
        result = launch(*inputs)
        milliseconds = 1e3 * (time.process_time() - start)

    first, last = inputs[0][-16:].float(), inputs[-1].float()
    if name == "matmul":
        expected = first @ last
    else:
        expected = first + last[-16:] if name == "add" else first.softmax(1)
    torch.testing.assert_close(result[-16:], expected.to(dtype))
    print(milliseconds)


if __name__ == "__main__":
    main(sys.argv[1])
