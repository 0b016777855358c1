"""The published datasets that can be named: where they are, and what to cite."""

# ruff: noqa: E501

import difflib
from collections.abc import Mapping
from typing import NamedTuple

from coablate.data import works
from coablate.data.citation import Citation
from coablate_flows.inputs.datasets.building.norms import TRAIT_TYPES


class Published(NamedTuple):
    language: str
    # OWNER/REPOSITORY/COMMIT on GitHub.
    commit: str
    # SHA-256 by path in the repository.
    files: Mapping[str, str]
    citations: tuple[Citation, ...]
    licence: str
    # The right spelling by the published one.
    corrections: Mapping[str, str]


_CORRECTIONS = {
    "en": {"castenets": "castanets", "catapault": "catapult"},
    "es": {
        "cigarillo": "cigarrillo",
        "juala": "jaula",
        "métal": "metal",
        "trastrillo": "rastrillo",
    },
}


def _trait_files(
    name: str, language: str, folder: str, norms: Citation, checksums: Mapping[str, str]
) -> dict[str, Published]:
    """A dataset for each trait type. `checksums` is by a file's stem, in the types' order."""
    return {
        name.format(trait_type): Published(
            language,
            "cardiffnlp/trait-concept-datasets/8b38e0a5604727d13516dd6f00ec7b0a2414f0df",
            {f"{folder}/{stem}-attributes.csv": checksum},
            (works.ANDERSON_2022, norms),
            "none stated",
            _CORRECTIONS[language],
        )
        for trait_type, (stem, checksum) in zip(TRAIT_TYPES, checksums.items(), strict=True)
    }


PUBLISHED = {
    **_trait_files(
        "mcrae-{}",
        "en",
        "single-label-trait-datasets/en-mcrae-single",
        works.MCRAE_2005,
        {
            "colour": "0abdf6cb70c2a7e1fa45de34540b8dccab39126ab6b47da3345ed7f968de4c3e",
            "component": "823e7e3ec0ec7597c0f28c803a4a4d3376871f85bace3c582fbf82f8b7808758",
            "material": "e2b9dd37511e150069007720dfd854a0e7a3d26f3aa03da04a5f7e9d88336291",
            "shape-and-size": "edf546312b1f8d2c70383495b09ce8606e44cfa00b8455c7c23d1e5a59f9890d",
            "tactile": "1f31bf35dae29e228c87b54cdbef8aa1afed3c2091b8385fd8782187cd6effca",
        },
    ),
    **_trait_files(
        "norms-{}",
        "en",
        "single-label-trait-datasets/en-norms-single",
        works.DEVEREUX_2014,
        {
            "colour": "464411626c66926fdd170113502c54498b82c57f4da07d72cb2b232311281e66",
            "component": "6322389f612d2bc95f8328d34ae4af2d319929120f2749c4813b59991fd62ebe",
            "material": "fb71c3558bb19e183a3f488b3c0495839e9c9b463857129154e8e393da501362",
            "shape-and-size": "f0b461482a50def001a8f054c6c88faef7612e6a28924333171e8b1c81a6a45b",
            "tactile": "9fb7d69c1661202a3f5d44f512f8eeffd1c3e7796179a7b3296d19bfe4292c89",
        },
    ),
    **_trait_files(
        "mcrae-es-{}",
        "es",
        "single-label-trait-datasets/es-mcrae-single",
        works.MCRAE_2005,
        {
            "colour": "2802aa36e8d902ffafd66588c7711958e6305fb62bb6c093f48d17d90e57ef5e",
            "component": "0ccbda716ac7155ef9399f234c603d2aa0f37d9508bb264e33aa03977a590d48",
            "material": "acf3b2000a88a0f0b90706cd69a78c4f49176a35bd09a03a91cf352712c3b145",
            "shape-and-size": "42e1ac25def6c4b8641024e5be7484ef78555c8f15be31e7b67d552de780e350",
            "tactile": "2b9434fa0ab898c5c363fd33ed9daccc5944817a568c69e999f10bcd960e38f6",
        },
    ),
    **_trait_files(
        "mcrae-{}-multi",
        "en",
        "multi-label-trait-datasets/en-mcrae-multi-csv-files",
        works.MCRAE_2005,
        {
            "colour": "8fa5f1859821c8146c1aa9b5e1274780a87f7059c37fe6745214b3cae0a65415",
            "component": "4531fa2032207e4c083bd0c396e6eb2839a196204783c1955cdd4312a95ee8c8",
            "material": "4e74dddcade7c5427409d5fc777a6253c7a13516bec0c9e7e3d7b92524b64484",
            "size-and-shape": "666d28cdb6f80bd61c55f7e1a22d85d9ffea8a436598e6962df681a8cf6bde1d",
            "tactile": "d6e8f41ce8a43c5170e89cb65cb132d1c8de4d061b957d78ba2381756d1d4ba9",
        },
    ),
    **_trait_files(
        "norms-{}-multi",
        "en",
        "multi-label-trait-datasets/en-norms-multi-csv-files",
        works.DEVEREUX_2014,
        {
            "color": "53aac2efa721d18191a1fc666f6ac3223ceee3f49639a17ae69750c2dd5b3b38",
            "component": "47bb20e3793d372f4caf3a09f39c70287964beb849b2c22e5a9bbaebc9ef19cc",
            "material": "f882fef3520f0c6afe3a7c6404829f27f9f9b2e61b981808984bef44fcf42806",
            "shape-and-size": "8619c35076cc7bbc04e751b78790cb1a1501e718309890683d8d9de22ee1536f",
            "tactile": "f93c172ecbbb80cbc1f0709653c450e69ab94c948999ff61ec99736e4e1a6411",
        },
    ),
    "semeval2018-task10": Published(
        "en",
        "dpaperno/DiscriminAtt/c7857dd48c6c4659eeb2b55d2e484ac99430cbf6",
        {
            "training/train.txt": "8750437dfac53366be5152473437ba3f38b80d8d9e6a7dabed8a60414129f223",
            "training/validation.txt": "8b3a9c104d695bff286f5d537120089b18610641f4d89e310ba04e1836261f9c",
            "test/ref/truth.txt": "9de490d91b2c283de61e30db5e8b191ba3da5b96fc9f350d09a7ab0e2543cf98",
        },
        (works.KREBS_2018,),
        "BSD-2-Clause",
        {},
    ),
}


def published_name(name: str) -> str:
    """The name of a published dataset. Raises ValueError for any other."""
    if name not in PUBLISHED:
        [nearest] = difflib.get_close_matches(name[:100], PUBLISHED, 1, cutoff=0)
        raise ValueError(
            f"should name a published dataset, such as {nearest}. `coablate dataset fetch` lists them"
        )
    return name
