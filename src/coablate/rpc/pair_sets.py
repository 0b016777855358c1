"""A dataset travels to the services as a digest, and a process prepares it only once."""

from google.protobuf.message import DecodeError

from coablate.data.pair_index import PairIndex
from coablate.errors import InputError, require
from coablate.rpc.request_checks import check_pairs
from coablate.store.artifacts import Artifacts
from coablate.v1.text_pb2 import PairSet

# A scan goes through all of a study's targets for each shard.
_MAX_KEPT = 64
# The last used comes last.
_kept: dict[tuple[bytes, ...], PairIndex] = {}


def by_digest(artifacts: Artifacts, dataset: PairSet) -> PairSet:
    """Store the pairs, and give what a request should carry in their place."""
    if not dataset.pairs:
        return dataset
    return PairSet(digest=artifacts.put_bytes(dataset.SerializeToString(deterministic=True)))


def read_pairs(artifacts: Artifacts, dataset: PairSet) -> PairSet:
    """A request's dataset with its pairs, whichever way it came."""
    if not (digest := dataset.digest):
        return dataset
    wrong_kind = f"Blob {digest} is not a PairSet with pairs."
    with artifacts.open(digest) as file:
        try:
            stored = PairSet.FromString(file.read())
        except DecodeError:
            raise InputError(wrong_kind, digest) from None
    require(stored.pairs, wrong_kind, digest)
    check_pairs(stored, f"Blob {digest}: dataset")
    return stored


def pair_index(artifacts: Artifacts, *datasets: PairSet) -> PairIndex:
    """The index of all the datasets' pairs together. Not for several threads."""
    key = tuple(dataset.SerializeToString(deterministic=True) for dataset in datasets)
    index = _kept.pop(key, None) or PairIndex(
        *(read_pairs(artifacts, dataset) for dataset in datasets)
    )
    _kept[key] = index
    if len(_kept) > _MAX_KEPT:
        del _kept[next(iter(_kept))]
    return index
