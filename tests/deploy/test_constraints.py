"""The pinned libraries, which the images and `make` install."""

from importlib.metadata import distributions
from pathlib import Path

from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[2]


def test_the_pins_install_on_the_python_of_debian_12():
    pins = set((ROOT / "constraints.txt").read_text().split())
    pinned = [found for found in distributions() if f"{found.name}=={found.version}" in pins]
    assert len(pinned) > 100
    demands = {found.name: found.metadata.get("Requires-Python") or "" for found in pinned}
    assert [name for name, demand in demands.items() if "3.11.2" not in SpecifierSet(demand)] == []
