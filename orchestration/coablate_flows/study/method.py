"""The keys of a study that say how it is done, with their types and defaults."""

from collections.abc import Iterable
from itertools import combinations
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    ValidationInfo,
    model_validator,
)

from coablate.data.arms import (
    ARMS,
    BLIND,
    BLIND_PLACEBO,
    INSERTED,
    PLACEBO,
    REWRITTEN,
    WITH,
    WITHOUT,
)
from coablate.data.model_formats import MAX_CHECKPOINTS
from coablate.data.text import normalize
from coablate.data.triples import ABOUT_PAPER_SYSTEMS, PAPER_SYSTEMS
from coablate.errors import InputError
from coablate.plugins.registry import unknown_name
from coablate.v1.evaluator_pb2 import Probe
from coablate.v1.trainer_pb2 import Engine
from coablate_flows.inputs.fields import (
    ANY_CASE,
    DISTINCT,
    ONE_OR_MORE,
    SOME,
    Rules,
    Section,
    any_case,
    one_of,
    plugin_name,
)
from coablate_flows.interventions.base import Grid
from coablate_flows.interventions.route import Route, installed_routes
from coablate_flows.results.rows import LISTED
from coablate_flows.study import protocols

# As a key of `second_order_words`.
EVERY_TRAIT = "*"
# The arms that only some edits have, each with the kind of edit.
EDITS_ARMS = {INSERTED: "with `insert`", REWRITTEN: "that rewrites"}
_MAX_ASSOCIATES = 1000


def _second_order(value: Any) -> int | str:
    text = str(value).strip().lower()
    if text != LISTED and not (text.isdecimal() and int(text) <= _MAX_ASSOCIATES):
        raise ValueError(f"should be a number of words from 0 to {_MAX_ASSOCIATES}, or {LISTED}")
    return text if text == LISTED else int(text)


def _by_trait(value: Any) -> Any:
    return value if isinstance(value, dict) else {EVERY_TRAIT: value}


def _term(text: str) -> str:
    if text != EVERY_TRAIT and not any(map(str.isalnum, text)):
        raise ValueError("should be a word")
    return normalize(text.lower().replace("_", " "))


def _one_word(text: str) -> str:
    # A term of several tokens is joined in every arm, which would change the `with` arm too.
    if not text.isalpha():
        raise ValueError("should be one word, of letters")
    return text


def _paper_system(name: str) -> str:
    if name not in PAPER_SYSTEMS:
        raise ValueError(f"should be {ABOUT_PAPER_SYSTEMS}")
    return name


def _route(name: str, info: ValidationInfo) -> str:
    installed = (info.context or {}).get("installed")
    if installed and name not in (*installed_routes(), *protocols.RULES):
        known = list(dict.fromkeys([*installed_routes(), *installed("rule")]))
        if name not in known:
            raise ValueError(unknown_name("route", known))
    return name


def _all_arms_needed(arms: list[str]) -> list[str]:
    for arm, needed in {PLACEBO: WITHOUT, BLIND_PLACEBO: BLIND}.items():
        if arm in arms and needed not in arms:
            raise ValueError(f"should have both {WITH} and {needed} beside {arm}")
    if WITH not in arms:
        raise ValueError(f"should have {WITH}, the arm that every other is compared with")
    return [arm for arm in (*ARMS, *EDITS_ARMS) if arm in arms]


Count = Annotated[int, Field(gt=0, lt=2**31)]
Share = Annotated[float, Field(ge=0, lt=1)]
ProbeName = Annotated[str, ANY_CASE, plugin_name("probe", Probe.keys())]
RouteName = Annotated[str, ANY_CASE, AfterValidator(_route)]
Dose = Annotated[float, Field(gt=0, le=1)]
Replacement = Annotated[Literal["random", "concept", "length", "none"], ANY_CASE]
SecondOrder = Annotated[int | str, BeforeValidator(_second_order)]
Term = Annotated[str, AfterValidator(_term)]
Word = Annotated[Term, AfterValidator(_one_word)]
PaperSystem = Annotated[str, ANY_CASE, AfterValidator(_paper_system)]
Bound = Annotated[float, Field(gt=0, allow_inf_nan=False)]


def size_class(least_words: Iterable[int], words: int) -> int:
    """The highest of some sizes that a corpus reaches."""
    return max(least for least in least_words if least <= words)


class Embedding(Section):
    engine: Annotated[str, ANY_CASE, plugin_name("engine", Engine.keys())] = protocols.ENGINE
    architecture: Annotated[Literal["cbow", "skipgram"], ANY_CASE] = "cbow"
    # Where one of these is None, the protocol and the size of a corpus decide it.
    dimensions: Annotated[Count, Field(le=10_000)] | None = None
    window: Count = 10
    epochs: Count | None = None
    negatives: Annotated[Count, Field(le=1000)] = 5
    min_count: Count = 5
    sample: Share | None = None
    alpha: Annotated[Share, Field(gt=0)] | None = None
    min_alpha: Share = 0.0001
    threads: Annotated[Count, Field(le=256)] = 1


class Method(Section):
    """All of a study but its inputs."""

    protocol: Annotated[Literal["controlled", "paper"], ANY_CASE] = "controlled"

    rules: Rules = protocols.RULES
    window: Count = 10
    window_counts: Annotated[Literal["words", "tokens"], ANY_CASE] = "words"
    parser: Annotated[Literal["stanza", "spacy"], ANY_CASE] = "stanza"
    tagging: Annotated[Literal["candidates", "all"], ANY_CASE] = "candidates"
    synonyms: bool = True
    spellings: bool = True
    reserve: Annotated[Share, Field(gt=0)] = 0.2
    # Without it, each seed draws a split of its own.
    split_seed: Annotated[int, Field(ge=0, lt=2**32)] | None = None

    dose: Annotated[list[Dose], ONE_OR_MORE, SOME, DISTINCT, AfterValidator(sorted)] = [1.0]
    replacement: Annotated[list[Replacement], ONE_OR_MORE, SOME, DISTINCT] = ["random"]
    second_order: Annotated[list[SecondOrder], ONE_OR_MORE, SOME, DISTINCT] = [0]
    second_order_words: Annotated[
        dict[Term, Annotated[list[Word], ONE_OR_MORE, SOME]], BeforeValidator(_by_trait)
    ] = {}

    # The ladder of blind removals, each of which holds all before it.
    routes: Annotated[list[RouteName], ONE_OR_MORE, SOME, DISTINCT] = protocols.ROUTES

    view: Annotated[Literal["tokens", "raw", "lemmas"], ANY_CASE] = "tokens"
    arms: Annotated[
        list[Annotated[str, ANY_CASE, one_of(*ARMS, *EDITS_ARMS)]],
        ONE_OR_MORE,
        AfterValidator(_all_arms_needed),
    ] = list(ARMS)
    seeds: Annotated[Count, Field(le=1000)] = 5
    embedding: Embedding = Embedding()
    # The number of points of the learning curves, or 0 for none.
    checkpoints: Annotated[int, Field(ge=0, le=MAX_CHECKPOINTS)] = 0
    keep_vectors: Annotated[Literal["probed", "all"], ANY_CASE] = "probed"

    probes: Annotated[list[ProbeName], ONE_OR_MORE, SOME, DISTINCT] = protocols.PROBES
    repeats: Annotated[Count, Field(le=100)] = 5
    # In place of the probes, for a dataset of triples.
    systems: Annotated[list[PaperSystem], ONE_OR_MORE, SOME, DISTINCT] = ["cosine", "v4-svm-g"]
    equivalence: dict[Annotated[str, ANY_CASE], Bound] = {}
    # By the name of a rule, a route, a probe or the engine.
    options: dict[str, dict[str, JsonValue]] = {}

    @model_validator(mode="before")
    @classmethod
    def _add_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if any_case(given.get("protocol")) == "paper":
            given = protocols.PAPER | given
            if isinstance(embedding := given.get("embedding", {}), dict):
                given["embedding"] = {"engine": protocols.PAPER_ENGINE} | embedding
        if given.get("second_order_words"):
            given = {"second_order": [0, LISTED]} | given
        if any_case(given.get("view")) == "lemmas":
            given = {"tagging": "all"} | given
        return given

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.view == "lemmas" and self.tagging != "all":
            raise ValueError("`view: lemmas` needs every sentence tagged. Delete `tagging`")
        if self.embedding.min_alpha > self.training_settings(0)["alpha"]:
            raise ValueError("the learning rate would rise. Lower `embedding.min_alpha`")
        if LISTED in self.second_order and not self.second_order_words:
            raise ValueError("`second_order` has `listed`. Add `second_order_words`")
        if LISTED not in self.second_order and self.second_order_words:
            raise ValueError("`second_order_words` is not used. Add `listed` to `second_order`")
        for probe in sorted(self.equivalence.keys() - set(self.measures)):
            raise ValueError(
                f"`equivalence` has a bound for {probe}, which is in neither `probes` nor `systems`"
            )
        return self

    @model_validator(mode="after")
    def _every_route_adds_sentences(self) -> Self:
        if self.has_ladder and BLIND not in self.arms:
            raise ValueError(
                f"`routes` needs the blind arms. Add {BLIND} and {BLIND_PLACEBO} to `arms`"
            )
        try:
            ladder = self.ladder
        except InputError as error:
            raise ValueError(str(error).removesuffix(".")) from None
        for earlier, later in combinations(ladder, 2):
            if earlier.is_direct and later.meets_traits:
                raise ValueError(
                    f"in `routes`, {later.name} would add no sentence after {earlier.name}, which "
                    "has every direct meeting. Put it earlier, or delete it"
                )
        return self

    @property
    def has_ladder(self) -> bool:
        """Whether it asks for more than the plain blind removal."""
        return self.routes != protocols.ROUTES

    @property
    def ladder(self) -> list[Route]:
        return [Route.named(name, self.options.get(name, {})) for name in self.routes]

    @property
    def rules_of_routes(self) -> list[str]:
        return list(dict.fromkeys(route.rule for route in self.ladder if not route.is_direct))

    @property
    def measures(self) -> list[str]:
        """All that the column `probe` may hold."""
        return [*self.probes_in_use, *self.systems]

    @property
    def probes_in_use(self) -> list[str]:
        return self.probes

    @property
    def default_trainings(self) -> dict[int, dict[str, Any]]:
        """By the least words of a corpus, the settings that a study need not name."""
        if self.protocol == "controlled" and self.embedding.engine in protocols.TRAININGS:
            return protocols.TRAININGS[self.embedding.engine]
        return {0: protocols.PAPER_TRAINING}

    def _default_training(self, words: int) -> dict[str, Any]:
        return self.default_trainings[size_class(self.default_trainings, words)]

    def training_settings(self, words: int) -> dict[str, Any]:
        """Every key of `embedding`, for a corpus of so many words."""
        defaults, given = self._default_training(words), self.embedding.model_dump()
        return {key: defaults[key] if value is None else value for key, value in given.items()}

    def general_options(self, kind: str, words: int = 0) -> dict[str, Any]:
        """The study's keys that go to any plug-in of a kind that has an option of their name.

        An engine's depend on the words of the corpus.
        """
        rule = {"window": self.window, "count_words": self.window_counts == "words"}
        engine = self._default_training(words) | self.training_settings(words)
        return {"rule": rule, "engine": engine}.get(kind, {})

    def plugin_options(self, name: str) -> dict[str, JsonValue]:
        """What `options` has for one plug-in, as its service is to get it."""
        return self.options.get(name, {})

    @property
    def training_seeds(self) -> range:
        return range(1, self.seeds + 1)

    @property
    def split_seeds(self) -> dict[int, int]:
        """By training seed, the seed of its split, order, replacements and placebo."""
        named = self.split_seed
        return {seed: seed - 1 if named is None else named for seed in self.training_seeds}

    @property
    def compares_arms(self) -> bool:
        """Whether it has effects to estimate, beside the three questions."""
        return WITHOUT in self.arms

    @property
    def grid(self) -> Grid:
        return Grid(self.arms, self.dose, self.replacement, self.second_order)
