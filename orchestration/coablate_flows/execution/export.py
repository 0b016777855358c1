"""Carries out `ExportFiles`."""

from contextlib import AbstractContextManager

from coablate.caller import argument
from coablate.errors import require
from coablate.requests import ExportFiles, ExportKind
from coablate.rpc.client import Client
from coablate.rpc.embedded import open_services
from coablate.settings import Settings
from coablate_flows.design.experiment import Variant
from coablate_flows.execution.outcomes import FilesWritten
from coablate_flows.execution.settings import settings_for
from coablate_flows.outputs.earlier_run import EarlierRun
from coablate_flows.outputs.guard import claimed_empty_folder, claimed_file
from coablate_flows.pipeline.export import ExportedArm, choose_condition, export_whole_corpus
from coablate_flows.pipeline.round_trip import export_arms
from coablate_flows.pipeline.runner import recorded_runner
from coablate_flows.study.checks import check_files, checked_plan
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.keys import Study
from coablate_flows.study.plugins import Catalogue


def export_files(request: ExportFiles) -> FilesWritten:
    _check_arguments(request)
    settings = settings_for(request.remote)
    with open_services(settings) as services:
        export = _Export(request, settings, services)
        if _is_whole_corpus(request):
            contents = export.whole_corpus()
        elif request.what is ExportKind.ARMS:
            contents = export.all_arms()
        else:
            contents = export.one_arm()
    return FilesWritten(f"{request.out} has {contents}")


def _choices(request: ExportFiles) -> dict[str, object]:
    """The arguments that tell one of a corpus's treatments from another."""
    return {name: getattr(request, name) for name in ("dataset", "route", *Variant._fields)}


def _chooses_an_arm(request: ExportFiles) -> bool:
    return bool(request.arm) or any(_choices(request).values()) or request.seed > 1


def _is_whole_corpus(request: ExportFiles) -> bool:
    is_corpus = request.what is ExportKind.CORPUS
    return is_corpus and not _chooses_an_arm(request) and not request.as_trained


def _check_arguments(request: ExportFiles) -> None:
    if request.what is not ExportKind.VECTORS:
        require(
            not (request.binary or request.contexts),
            f"{argument('binary')} and {argument('contexts')} are for vectors.",
        )
    if request.what is not ExportKind.CORPUS:
        require(
            not (request.as_trained or request.as_json),
            f"{argument('as_trained')} and {argument('json')} are for a corpus.",
        )
    if request.what is ExportKind.ARMS:
        require(
            not (_chooses_an_arm(request) or request.corpus),
            "`export arms` writes every arm and seed. Delete the flags that choose one.",
        )
    else:
        require(not request.parquet, f"{argument('parquet')} is for arms.")
        require(
            request.arm or _is_whole_corpus(request),
            f"Add {argument('arm')}, such as {argument('arm', 'with')}.",
        )


class _Export:
    """A request with its study loaded. Each way to export returns what `out` then holds."""

    def __init__(self, request: ExportFiles, settings: Settings, services: Client) -> None:
        self._request, self._settings, self._services = request, settings, services
        self._catalogue = Catalogue(services)
        self._earlier_run = None
        if request.study.name == "provenance.json":
            self._earlier_run = EarlierRun.read(request.study)
            self._study = self._earlier_run.study
        else:
            self._study = load_study(request.study, request.encoding, self._catalogue)

    def whole_corpus(self) -> str:
        request, study = self._request, self._study
        # The list that an edit names may be the one that is about to be made from this.
        inputs = self._checked_inputs(study.model_copy(update={"edits": {}}))
        with (
            self._claimed_out(inputs),
            recorded_runner(self._settings, "export", self._services) as runner,
        ):
            count = export_whole_corpus(runner, study, request.corpus, request.out, request.as_json)
        return f"all {count:,} sentences"

    def all_arms(self) -> str:
        inputs = self._checked_inputs(self._study)
        file_format = "parquet" if self._request.parquet else "jsonl"
        with self._claimed_out(inputs):
            plan = checked_plan(self._settings, self._study, inputs, self._catalogue)
            with recorded_runner(self._settings, "export", self._services) as runner:
                count = export_arms(plan, runner, self._request.out, file_format)
        return f"{count:,} texts to train on, which manifest.json lists"

    def one_arm(self) -> str:
        request, study, arm = self._request, self._study, self._request.arm.lower()
        inputs = self._checked_inputs(study)
        with self._claimed_out(inputs):
            require(
                request.seed <= study.seeds,
                f"{argument('seed', request.seed)}: the study's last seed is {study.seeds}.",
            )
            study.family.check_export(request.what)
            condition = choose_condition(
                study, arm, {"corpus": request.corpus, **_choices(request)}
            )
            plan = checked_plan(self._settings, study, inputs, self._catalogue)
            with recorded_runner(self._settings, "export", self._services) as runner:
                exported = ExportedArm(plan, runner, condition, request.seed)
                if self._earlier_run:
                    self._earlier_run.check_same(plan, runner.log)
                return self._write(exported)

    def _write(self, arm: ExportedArm) -> str:
        request, out = self._request, self._request.out
        if request.what is ExportKind.CORPUS:
            return f"{arm.corpus(out, request.as_trained, request.as_json):,} sentences"
        if request.what is ExportKind.VECTORS:
            return f"{arm.vectors(out, request.binary, request.contexts):,} vectors"
        return f"a model of {arm.model(out)} files, which transformers loads"

    def _checked_inputs(self, study: Study) -> Inputs:
        return check_files(self._settings, study, [self._request.study, self._request.out])

    def _claimed_out(self, inputs: Inputs) -> AbstractContextManager[None]:
        request = self._request
        if request.what in (ExportKind.MODEL, ExportKind.ARMS):
            return claimed_empty_folder(request.out)
        return claimed_file(request.out, [request.study, *inputs.files(self._study)])
