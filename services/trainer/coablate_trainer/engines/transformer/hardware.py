"""Where a model is trained, and with which arithmetic."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch

_LARGE_BLOCK = 31 * 2**20


class Hardware(NamedTuple):
    device: torch.device
    # Of the products of matrices. The weights and the optimiser always have 32 bits.
    precision: torch.dtype
    # The model of GPU, or the processor's widest instructions.
    name: str = "cpu"

    def computing(self) -> torch.autocast:
        is_narrow = self.precision == torch.bfloat16
        return torch.autocast(self.device.type, torch.bfloat16, enabled=is_narrow)

    def statistics(self, is_compiled: bool) -> dict[str, int]:
        """For a step's record. Models whose `hardware` differs round differently."""
        return {
            "on_gpu": int(self.device.type == "cuda"),
            "bf16": int(self.precision == torch.bfloat16),
            "hardware": zlib.crc32(f"{self.name} {self.precision} {is_compiled}".encode()),
        }


def _best_hardware() -> Hardware:
    """bf16 is used only where the chip has instructions for it. Elsewhere it is far slower."""
    if torch.cuda.is_available():
        device, name = torch.device("cuda"), torch.cuda.get_device_name()
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        device, name = torch.device("cpu"), torch.backends.cpu.get_cpu_capability()
        # `ATEN_CPU_CAPABILITY` can keep torch to narrower instructions than the chip has.
        has_bf16 = name == "AVX512" and torch.cpu._is_avx512_bf16_supported()
    return Hardware(device, torch.bfloat16 if has_bf16 else torch.float32, name)


@contextmanager
def repeatable_hardware(threads: int) -> Iterator[Hardware]:
    """The best that this process can see, set to give the same bits on every run."""
    # cuBLAS reads this when it is first used.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.set_num_threads(threads)
    hardware = _best_hardware()
    if hardware.device.type != "cuda":
        # Once it has freed so large a block, glibc keeps smaller ones for reuse. Otherwise it hands
        # each step's memory back to the system, and fetching it again takes a sixth of the time.
        torch.empty(_LARGE_BLOCK, dtype=torch.uint8)
        yield hardware
        return
    # Without it, a GPU adds up the gradients of attention and of the embeddings in any order.
    before = torch.are_deterministic_algorithms_enabled()
    torch.use_deterministic_algorithms(True)
    try:
        yield hardware
    finally:
        torch.use_deterministic_algorithms(before)
        torch.cuda.empty_cache()
