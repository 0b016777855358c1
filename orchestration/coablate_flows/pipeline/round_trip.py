"""A study whose models another trainer makes: its arms go out, and their scores come back."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

from coablate import __version__
from coablate.data import tables
from coablate.data.arms import REWRITTEN
from coablate.data.listing import first_few
from coablate.errors import InputError, require
from coablate.store.artifacts import file_digest
from coablate.v1.plugins_pb2 import DescribePluginResponse, Plugin
from coablate_flows.design.texts import DistinctText
from coablate_flows.families.base import Assignment, ModelFamily
from coablate_flows.families.language_models import ScoreTables, readings_of
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.score_files import SentenceScore, read_scores, score_files
from coablate_flows.outputs import arm_folder
from coablate_flows.outputs.export import ArmText
from coablate_flows.outputs.outcome import Outcome
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.draw import draw_documents
from coablate_flows.pipeline.stages.scan import scan_corpora
from coablate_flows.pipeline.stages.texts import assign_texts
from coablate_flows.pipeline.stages.train import read_models
from coablate_flows.pipeline.study import check_study, outcome
from coablate_flows.study.plan import Plan
from coablate_flows.terminal import progress_bar

_NAMED = 12
_IMPORTED = DescribePluginResponse(
    plugin=Plugin(name="imported"),
    version="1",
    offers=["sentences"],
    description="The models were trained outside coablate, on the texts that it exported, and "
    "their scores of the sentences were imported.",
    caution="coablate did not train these models. It cannot tell whether each was trained on its "
    "own arm's text, or whether a seed's arms shared their tokeniser, starting weights and order.",
)


def _origin(work: Assignment, text: DistinctText) -> str:
    """The digests that decide a text."""
    return f"{work.encoded[text.corpus][text.seed].main}+{text.overlay}"


def export_arms(plan: Plan, runner: Runner, out: Path, ending: str) -> int:
    """Write every distinct text once, and return their number."""
    require(
        not plan.study.checkpoints,
        "Your own trainer gives back one score of each sentence, and so no learning curves. "
        "Delete `checkpoints` from the study.",
    )
    walk = Walk(plan, runner)
    work = walk[assign_texts]
    out.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=out, prefix=".") as folder,
        progress_bar("export", len(work.texts), False) as bar,
    ):
        drafts, arms = Path(folder), []
        for number, text in enumerate(work.texts):
            files = {"text": f"arms/{text.name}.{ending}"}
            split = walk[draw_documents][text.corpus].splits[text.seed]
            shards = walk[scan_corpora][text.corpus].training_shards
            arm = ArmText(runner.artifacts, shards, split, text.overlay, plan.setup.view)
            rows = arm_folder.training_rows(arm, work.encoded[text.corpus][text.seed])
            size = arm_folder.write_rows(rows, None, drafts / files["text"])
            if parts := plan.family.sentences(work, text):
                (drafts / arm_folder.SCORES).mkdir(exist_ok=True)
                files["to_score"] = f"to_score/{text.name}.{ending}"
                files["scores"] = f"{arm_folder.SCORES}/{text.name}.csv"
                asked = {sentence for part in parts.values() for sentence in part}
                table = tables.from_rows(tables.TEXTS, zip(sorted(asked)))
                arm_folder.write_rows([table], tables.TEXTS, drafts / files["to_score"])
            facts = {"rows": size, "sha256": file_digest(drafts / files["text"])}
            arms.append(_entry(work, text, files | facts))
            bar.finish(number, False)
        manifest = {
            "format": arm_folder.FORMAT_VERSION,
            "versions": {"coablate": __version__},
            "arms": arms,
            "notices": runner.log.notices,
            "study": plan.study.model_dump(mode="json"),
        }
        text_of = json.dumps(manifest, ensure_ascii=False, indent=1)
        (drafts / arm_folder.MANIFEST).write_text(f"{text_of}\n", "utf-8")
        # The manifest comes last, so that a folder which has one is whole.
        for draft in sorted(drafts.iterdir(), key=Path.is_file):
            draft.replace(out / draft.name)
    return len(arms)


def _entry(work: Assignment, text: DistinctText, files: Mapping[str, Any]) -> dict[str, Any]:
    uses = [treatment.columns | {"arm": arm} for treatment, arm in text.uses]
    named = {"name": text.name, "corpus": text.corpus, "seed": text.seed}
    return named | {**files, "used_as": uses, "origin": _origin(work, text)}


def matched_files(folder: Path, manifest: Mapping[str, Any]) -> dict[str, list[Path]]:
    """Each arm's files of scores. It takes no server, so a missing arm is named at once."""
    require(
        all("scores" in arm for arm in manifest["arms"]),
        "Only a study of `minimal_pairs`, a `suite` or `templates` takes scores back. For word "
        "vectors, use `coablate probe`, or make your trainer a plug-in.",
    )
    scores, names = folder / arm_folder.SCORES, [arm["name"] for arm in manifest["arms"]]
    files = score_files(scores)
    missing, unknown = [n for n in names if n not in files], [n for n in files if n not in names]
    problems = []
    if missing:
        problems.append(f"These arms have no scores: {first_few(missing, _NAMED)}.")
    if unknown:
        problems.append(f"These are no arms of the manifest: {first_few(unknown, _NAMED)}.")
    mend = f"Give each arm a file {scores / 'NAME.csv'}, or a folder of logs {scores / 'NAME'}."
    require(not problems, " ".join([*problems, mend]))
    return files


def import_scores(
    plan: Plan, runner: Runner, manifest: Mapping[str, Any], files: Mapping[str, Sequence[Path]]
) -> Outcome:
    """The scores take the place of the stage that reads models, so none is trained."""
    embedding = plan.study.embedding.model_copy(update={"engine": _IMPORTED.plugin.name})
    options = dict(plan.study.options)
    if plan.study.start:
        # Whoever trained them, models that continue from a pretrained one need its baseline.
        options[embedding.engine] = {"start": str(plan.study.start)}
    plan = replace(
        plan,
        study=plan.study.model_copy(update={"embedding": embedding, "options": options}),
        plugins=replace(plan.plugins, engines={0: _IMPORTED}),
    )
    record = {
        name: [{"name": file.name, "sha256": file_digest(file)} for file in of_arm]
        for name, of_arm in files.items()
    }
    walk = Walk(plan, runner)
    walk[check_study]
    work = walk[assign_texts]
    exported = {arm["name"]: arm["origin"] for arm in manifest["arms"]}
    today = {text.name: _origin(work, text) for text in work.texts}
    changed = sorted({name for name, _ in exported.items() ^ today.items()})
    require(
        not changed,
        f"These arms are no longer the texts that were exported: {first_few(changed, _NAMED)}. "
        "An input or the installed software has changed since. Put it back, or export and train "
        "anew.",
    )
    trainings = {arm["name"]: (arm.get("seed"), arm.get("sha256")) for arm in manifest["arms"]}
    scores = _stored_scores(runner, plan.family, work, files, trainings, manifest["format"])
    walk.give(read_models, readings_of(runner.artifacts, work, scores))
    return replace(walk[outcome], record={"imported": record})


def _stored_scores(
    runner: Runner,
    family: ModelFamily,
    work: Assignment,
    files: Mapping[str, Sequence[Path]],
    trainings: Mapping[str, object],
    format_version: int,
) -> ScoreTables:
    """Arms with equal `trainings` may have equal scores, as an insertion's own `with` does."""
    scores: ScoreTables = {}
    problems, givers = [], dict[str, str]()
    # By dataset and manner of scoring, the first arm that was scored so.
    manners: dict[str | None, dict[str, str]] = defaultdict(dict)
    for text in work.texts:
        parts = family.sentences(work, text)
        wanted = {sentence for part in parts.values() for sentence in part}
        given, manner_of = read_scores(files[text.name], wanted)
        if format_version == 1:
            parts = _as_first_format_asked(work, parts, given.keys())
        copied = []
        for part, sentences in parts.items():
            lacking = [sentence for sentence in sentences if sentence not in given]
            what = f"sentences of the dataset {part!r}" if part else "held-out sentences"
            if lacking and part is None and set(given) <= _of_datasets(parts):
                runner.notify(text.corpus, "an arm has no held-out scores, and so no loss")
            elif lacking:
                problems.append(
                    f"{text.name} lacks {len(lacking):,} of the {len(sentences):,} {what}, such as "
                    f"{lacking[0][:80]!r}."
                )
            elif part and _lacks_words(work.datasets[part], given):
                problems.append(
                    f"{text.name} lacks the column `surprisals` for sentences of the dataset "
                    f"{part!r}, whose predictions are about words."
                )
            elif sentences:
                for manner in sorted(set(map(manner_of.__getitem__, sentences))):
                    manners[part].setdefault(manner, text.name)
                digest = scores[text.name, part] = _put(runner, sentences, given)
                other = givers.setdefault(digest, text.name) if part else text.name
                if trainings[other] != trainings[text.name]:
                    copied.append(f"{text.name} has the very scores of {other}, on {part!r}.")
        # To a model that only counts, a rewriting may leave a dataset exactly as it was.
        is_rewritten = any(arm == REWRITTEN for _, arm in text.uses)
        if not is_rewritten or len(copied) == len(text.datasets):
            problems += copied
    for part, arms in manners.items():
        require(
            len(arms) < 2,
            f"The scores of {f'the dataset {part!r}' if part else 'the held-out sentences'} were "
            "not all made in one way: "
            + "; ".join(f"{arm} has some by {manner}" for manner, arm in arms.items())
            + ". Even a space before the sentence moves a score, which would pass for an effect. "
            "Score every arm with the same program.",
        )
    if problems:
        mend = "Train a model on each arm, and have it score the arm's file in to_score."
        raise InputError("\n".join([*problems[:_NAMED], mend]))
    return scores


def _lacks_words(dataset: LoadedDataset, given: Mapping[str, SentenceScore]) -> bool:
    return dataset.reads_words and not all(given[text].surprisals for text in dataset.sentences)


def _as_first_format_asked(
    work: Assignment, parts: Mapping[str | None, list[str]], given: Set[str]
) -> dict[str | None, list[str]]:
    """A folder of that format asked for no decoys, and for partly other held-out sentences."""
    asked: dict[str | None, list[str]] = {
        part: work.datasets[part].sentences for part in parts if part
    }
    return asked | {None: [sentence for sentence in parts[None] if sentence in given]}


def _of_datasets(parts: Mapping[str | None, list[str]]) -> set[str]:
    return {sentence for part, asked in parts.items() if part for sentence in asked}


def _put(runner: Runner, sentences: list[str], given: Mapping[str, SentenceScore]) -> str:
    rows = ((text, *given[text]) for text in sentences)
    return runner.artifacts.put_table(tables.from_rows(tables.WORD_SCORES, rows))
