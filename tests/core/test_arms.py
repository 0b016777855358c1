import numpy as np
import pytest

from coablate import tables
from coablate.arms import Arm, _mix, in_reserve
from coablate.v1.text_pb2 import Split
from support.calls import SPLIT

IDS = np.array([tables.sentence_id(passage, n) for passage in range(20_000) for n in range(5)])


def order(overlay):
    chosen, places = Arm.from_overlay(SPLIT, tables.from_rows(tables.OVERLAY, overlay)).select(IDS)
    return IDS[chosen][np.argsort(places)].tolist()


def test_the_hash_is_splitmix64():
    assert _mix(np.zeros(1, np.uint64))[0] == 0xE220A8397B1DCDAF


def test_a_fifth_goes_to_the_reserve_and_seeds_are_independent():
    first, second = in_reserve(IDS, SPLIT), in_reserve(IDS, Split(seed=1, reserve=0.2))
    assert first.mean() == pytest.approx(0.2, abs=0.005)
    assert (first & second).mean() == pytest.approx(0.04, abs=0.003)


def test_the_order_is_shuffled():
    ids = order([])
    assert abs(np.corrcoef(ids, np.arange(len(ids)))[0, 1]) < 0.02


def test_a_replacement_takes_the_removed_sentences_place():
    before = order([])
    reserve = IDS[in_reserve(IDS, SPLIT)].tolist()
    swaps = {before[5]: reserve[90], before[7000]: reserve[3], before[-1]: reserve[40]}
    assert order(swaps.items()) == [swaps.get(id_, id_) for id_ in before]
