"""The GPUs that a server can hand to its jobs."""

import os
import shutil
import subprocess
import sys
from functools import cache

VISIBLE = "CUDA_VISIBLE_DEVICES"


@cache
def usable_gpus() -> list[str]:
    """Each GPU that torch can use, as the value of CUDA_VISIBLE_DEVICES that shows it alone."""
    if not shutil.which("nvidia-smi"):
        return []
    # In a process of its own, since a server must stay small and hold no GPU.
    asked = "import torch; print(torch.cuda.device_count())"
    answer = subprocess.run([sys.executable, "-P", "-c", asked], capture_output=True, check=False)
    count = int(answer.stdout.split()[-1]) if answer.returncode == 0 else 0
    if VISIBLE in os.environ:
        return [name.strip() for name in os.environ[VISIBLE].split(",")[:count]]
    return [str(number) for number in range(count)]
