import importlib
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from coablate.libraries import as_if_missing


@pytest.fixture
def optional(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "an_optional_library.py").write_text("NUMBER = 7")
    yield lambda: importlib.import_module("an_optional_library").NUMBER
    del sys.modules["an_optional_library"]


def test_a_hidden_package_is_back_after_the_block(optional):
    with as_if_missing("an_optional_library"), pytest.raises(ModuleNotFoundError):
        optional()
    assert optional() == 7


def test_a_package_is_not_hidden_from_other_threads(optional):
    with as_if_missing("an_optional_library"), ThreadPoolExecutor(1) as pool:
        assert pool.submit(optional).result() == 7
