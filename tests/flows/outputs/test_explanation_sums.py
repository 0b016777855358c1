"""An explanation's influences, summed by the documents' fields."""

from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

from coablate.data import tables
from coablate_flows.outputs.explanation.outcome import Ranking
from coablate_flows.outputs.explanation.sums import Documents


def test_years_are_summed_by_decade_too():
    names, years = [f"d{n}" for n in range(41)], [*range(1965, 2005), None]
    ranking = Ranking.plain(np.arange(41), np.ones((1, 41)))
    fields = pa.table({"document": names, "year": years, "url": names})
    documents = pa.array(names[::-1]).dictionary_encode()
    _, decades = Documents(SimpleNamespace(ranking=ranking, fields=fields), documents).by_field()
    assert decades["field"][0].as_py() == "year, in steps of 10"
    assert tables.to_rows(decades.select(["value", "influence"])) == list(
        zip(["1960", "1970", "1980", "1990", "2000", None], [5, 10, 10, 10, 5, 1], strict=True)
    )


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (range(1990, 2021), {"1990": 10, "2000": 10, "2010": 10, "2020": 1}),
        ([n / 100 for n in range(30, 80)], dict.fromkeys(["0.3", "0.4", "0.5", "0.6", "0.7"], 10)),
    ],
)
def test_a_value_at_the_start_of_a_step_is_summed_in_that_step(values, expected):
    size, names = len(values), pa.array(map(str, values))
    ranking = Ranking.plain(np.arange(size), np.ones((1, size)))
    found = SimpleNamespace(ranking=ranking, fields=pa.table({"document": names, "x": [*values]}))
    _, steps = Documents(found, names.dictionary_encode()).by_field()
    assert dict(tables.to_rows(steps.select(["value", "influence"]))) == expected
