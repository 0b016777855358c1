"""Whether a model has learnt enough to be asked, on real text and with no dataset's help."""

import bz2
import json
from functools import partial

import pytest

from coablate.settings import Settings
from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.study import run_study
from coablate_flows.report.summary import summarize
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins

# These pairs mean nothing, so no answer can show that the model has learnt.
PAIRS = "war,old\ncity,new\nking,new\nwater,old\nbook,old\nriver,new\n"


@pytest.mark.parametrize(("embedding", "is_warned"), [({}, False), ({"epochs": 1}, True)])
def test_too_little_training_is_said_first(client, services, data, tmp_path, embedding, is_warned):
    with bz2.open(min((data / "wikipedia-en/AA").iterdir())) as file:
        (tmp_path / "wiki").write_bytes(file.read())
    (tmp_path / "pairs.csv").write_text(f"concept,trait\n{PAIRS}")
    keys = {
        "corpora": {"wiki": {"path": "wiki", "language": "en"}},
        "datasets": {"age": {"path": "pairs.csv", "language": "en"}},
        **{"arms": "with", "seeds": 1, "probes": "margin", "embedding": embedding},
    }
    (tmp_path / "study.yaml").write_text(json.dumps(keys))
    study = load_study(tmp_path / "study.yaml")
    plan = resolve(study, Inputs.load(study), Plugins.of(study, Catalogue(client)))
    runner = Runner(Settings(**services), client, partial(on_threads, 1), quiet=True)
    said = summarize(write_outputs(tmp_path / "out", run_study(plan, runner))).headline
    page = (tmp_path / "out/report.html").read_text()
    warning = "The model has learnt too little from wiki to be asked."
    assert (said.startswith(warning), warning in page) == (is_warned, is_warned)
    assert page.find(warning) < page.index("The answers rest")
    assert f"{embedding.get('epochs', 30)} epoch" in page
