import subprocess
import sys

_CHILD = """
from coablate.store.steps import peak_memory_bytes
before = peak_memory_bytes()
len(b"x" * 200_000_000)
print(before, peak_memory_bytes())
"""


def test_a_process_counts_its_own_peak_memory_and_not_its_parents():
    held = b"x" * 500_000_000
    before, after = map(int, subprocess.check_output([sys.executable, "-c", _CHILD]).split())
    assert before < len(held) / 2
    assert 190e6 < after - before < 210e6
