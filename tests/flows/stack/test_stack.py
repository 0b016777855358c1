"""docker-compose.yml's stack, as processes, with real MinIO and Prefect."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys

import urllib3
import yaml
from prefect.client.orchestration import SyncPrefectClient

from coablate.store import open_store
from coablate_flows.housekeeping import Inventory
from coablate_flows.stack.heartbeat import Watch
from coablate_flows.study.method import Method
from support import faults, studies
from support.servers import wait_until

ENDLESS = "epochs: 1000000000"


def remote(stack, study, out):
    return stack.user(*studies.command("run", study, "--remote", "--out", out))


def prefect_command(stack, *arguments):
    return stack.user(sys.executable, "-m", "prefect", *arguments)


def finished(process, status=0):
    stdout, stderr = process.communicate(timeout=600)
    assert process.returncode == status, stderr
    assert "Traceback" not in stderr
    return stdout, stderr


def variant(study, name, *change):
    file = study.with_name(f"{name}.yaml")
    file.write_text(study.read_text().replace(*change))
    return file


def newest_run(stack):
    return stack.prefect("flow_runs/filter", {"sort": "EXPECTED_START_TIME_DESC"})[0]


def of_run(stack, kind, run):
    return stack.prefect(f"{kind}/filter", {kind: {"flow_run_id": {"any_": [run["id"]]}}})


def freeze_two_trainings(stack, watcher):
    """Cancelling must end a frozen job too, and these leave the cores to the test."""
    watcher.started("trainer", "train", nth=2)
    for trainer in stack.containers["trainer"]:
        trainer.family()[1].suspend()


def test_a_deployment_run_gives_the_tables_of_embedded_mode(stack, study, embedded, watcher):
    described = study.read_text().replace("path: colour", "path: toy/colour")
    parameter = yaml.safe_load(described.replace("texts/", "toy/texts/"))
    for dataset in parameter["datasets"].values():
        dataset["rules"] = [dataset["rules"]]
    command = ["deployment", "run", "ablation-study/stack"]
    finished(prefect_command(stack, *command, "--param", f"study={json.dumps(parameter)}"))
    wait_until(lambda: newest_run(stack)["end_time"], 600, every=0.5)
    run = newest_run(stack)
    assert (run["name"], run["state_name"]) == ("planted", "Completed"), run["state"]

    shown = {each["key"]: each["data"] for each in of_run(stack, "artifacts", run)}
    assert "| colours, syntactic | 136 | 136 | 0 |" in shown["sentences"]
    assert "has learnt too little from toy" in shown["finding"]
    assert " ".join(shown["finding"].split()) in " ".join(embedded.stdout.split())
    report = re.fullmatch(r"\[report.html\]\((.*)\)", shown["report"])[1]
    assert urllib3.request("GET", report).status == 401

    def fetch(name):
        return urllib3.request("GET", report.replace("report.html", name), headers=stack.login())

    assert {name: fetch(name).data.decode() for name in embedded.tables} == embedded.tables
    assert fetch("report.html").headers["Content-Type"].startswith("text/html")
    assert 'href="figures/' in fetch("").data.decode()
    assert fetch("%2e%2e/x").status == 404

    stages = json.loads(fetch("provenance.json").data)["stages"].keys() - {"read", "spelling"}
    assert "train" in stages
    wait_until(lambda: stages <= {task["name"] for task in of_run(stack, "task_runs", run)})
    trained = watcher.jobs("started", "train")
    assert len(trained) == len({record["key"] for _, record in trained}) == 10
    assert len({container.log for container, _ in trained}) == 2
    assert {record["run_id"] for _, record in watcher.jobs("ended")} == {run["id"]}
    counted = 0
    for trainer in stack.containers["trainer"]:
        metrics = urllib3.request("GET", f"http://127.0.0.1:{trainer.ports['9464']}/metrics").data
        counted += float(re.search(rb'jobs_total{status="OK",step="train"} (.*)', metrics)[1])
    assert counted == 10


def test_explain_on_the_stack_gives_the_tables_of_embedded_mode(stack, study, warm, tmp_path):
    """It finds the corpus tagged and encoded by the run before."""
    flags = ["--dataset", "hue", "--concept", "frog", "--no-verify", "--out"]
    there, here = tmp_path / "there", tmp_path / "here"
    # First, or the stack's two trainers would each compile the derivative's kernel.
    embedded = studies.coablate("explain", study, *flags, here, **warm)
    stdout, _ = finished(stack.user(*studies.command("explain", study, *flags, there, "--remote")))
    assert "for “frog” in the dataset hue" in stdout
    assert newest_run(stack)["parameters"]["query"]["concept"] == "frog"
    assert embedded.stdout == stdout
    for name in ("sentences.csv", "words.csv", "kinds.csv"):
        assert studies.rows(there / name) == studies.rows(here / name) != []
    assert studies.provenance(there)["study"]["datasets"]["hue"]["path"] == "./colour.csv"
    recorded = Inventory.take(open_store(faults.settings_of(stack))).runs
    assert [run.state for run in recorded if run.queued] == ["ended"]


def test_two_identical_studies_outlast_one_fault_after_another(
    stack, study, embedded, watcher, tmp_path
):
    twin = variant(study, "twin", "name: planted", "name: twin")
    runs = [remote(stack, file, tmp_path / file.stem) for file in (study, twin)]
    for service in ("lemmatizer", "filter", "parser"):
        faults.kill_and_restart(stack, watcher.started(service))
    [minio] = stack.containers["minio"]
    faults.kill_and_restart(stack, minio, pause=1)
    damaged = faults.corrupt(stack, watcher.ended("trainer", "encode"), "main")
    watcher.ended("trainer", "train")
    collector = stack.user(*studies.command("store", "gc", "--unused-for", 0))
    faults.kill_and_restart(stack, watcher.started("trainer", "train", nth=6))
    faults.kill_and_restart(stack, watcher.started("evaluator"))
    finished(collector)
    (stdout, first), (_, second) = map(finished, runs)

    assert stdout == embedded.stdout
    assert (
        studies.tables(tmp_path / "study") == studies.tables(tmp_path / "twin") == embedded.tables
    )
    assert "is unavailable" in first + second
    assert f"{damaged} in the store was damaged" in first + second


def test_a_run_outlives_its_command_and_its_flow_and_stops_on_cancel(stack, study, tmp_path):
    endless, watcher = variant(study, "endless", "epochs: 20", ENDLESS), faults.Watcher(stack)

    def lookups(run):
        """One each for the index, the encoding, the second split and the ten models."""
        calls = (record for _, record in watcher.records("call ended", "trainer"))
        return [c for c in calls if c["run_id"] == run["id"] and c["method"].endswith("Find")]

    first = remote(stack, endless, tmp_path)
    freeze_two_trainings(stack, watcher)
    first.send_signal(signal.SIGINT)
    assert "The run is left on the stack" in finished(first, 130)[1]

    second = remote(stack, endless, tmp_path)
    assert any("Following the run" in line for line in second.stderr)
    for process in faults.flow_processes(stack):
        process.kill()
    assert "The run ended as Crashed" in finished(second, 1)[1]

    third = remote(stack, endless, tmp_path)
    assert any(line.startswith("ablate") for line in third.stderr)
    run = newest_run(stack)
    wait_until(lambda: len(lookups(run)) == 13)
    assert len(watcher.jobs("started", "train")) == 2
    finished(prefect_command(stack, "flow-run", "cancel", run["id"]))
    assert "The run ended as Cancelled" in finished(third, 1)[1]
    assert [record["status"] for _, record in watcher.jobs("ended", "train")] == ["CANCELLED"] * 2
    assert not list(tmp_path.iterdir())


def test_a_run_is_cancelled_even_if_the_worker_does_not_hear_of_it(stack, study, tmp_path):
    endless, watcher = variant(study, "endless", "epochs: 20", ENDLESS), faults.Watcher(stack)
    command = remote(stack, endless, tmp_path)
    freeze_two_trainings(stack, watcher)
    runner = stack.containers["worker"][0].family()[0]
    runner.suspend()
    try:
        stack.prefect(
            f"flow_runs/{newest_run(stack)['id']}/set_state", {"state": {"type": "CANCELLING"}}
        )
        assert "The run ended as Cancelled" in finished(command, 1)[1]
    finally:
        runner.resume()
    assert [record["status"] for _, record in watcher.jobs("ended", "train")] == ["CANCELLED"] * 2


def test_discriminative_attributes_run_on_the_stack(stack, data, tmp_path):
    vectors, task = data / "vectors/glove.6B.50d.semeval10.txt", data / "semeval2018-task10"
    section = {"vectors": str(vectors), "data": str(task), "systems": "cosine", "test": False}
    (tmp_path / "study.yaml").write_text(json.dumps({"discriminate": section}))
    stdout, _ = finished(remote(stack, tmp_path / "study.yaml", tmp_path / "out"))
    [row] = studies.rows(tmp_path / "out/scores.csv")
    # Zhang & Carpuat have 0.5765.
    assert (row["vectors"], round(float(row["f1"]), 3)) == ("glove.6B.50d.semeval10", 0.576)
    assert "cosine" in stdout


def test_a_plain_command_in_the_stacks_shell_sends_it_nothing(stack, study):
    def stored():
        return {entry.key for entry in open_store(faults.settings_of(stack)).entries("blobs")}

    (text := study.parent.parent / "licensed.txt").write_text("The licensed banana is yellow.")
    before = stored()
    check = ["dataset", "check", study.with_name("colour.csv"), "--language", "en"]
    assert "absent,frog" in finished(stack.user(*studies.command(*check, "--corpus", text)))[0]
    assert before == stored() != set()


def test_the_stacks_refusal_is_bad_input_on_the_host(stack, study, tmp_path):
    stanza = variant(study, "stanza", "parser: spacy", "parser: stanza")
    message = finished(remote(stack, stanza, tmp_path), 2)[1].splitlines()[-1]
    assert message.startswith("Error: Stanza's parser for 'en' is not in")


def test_silent_runs_are_started_again_and_those_that_beat_or_are_starting_are_left(stack):
    deployment = stack.prefect("deployments/name/discriminative-attributes/stack")["id"]

    def new_run(state):
        study = {"discriminate": {"vectors": ["x"]}}
        body = {"state": {"type": state}, "parameters": {"study": study}}
        return stack.prefect(f"deployments/{deployment}/create_flow_run", body)["id"]

    def state_of(run):
        return stack.prefect(f"flow_runs/{run}")["state_name"]

    silent, alive, lost, starting = map(new_run, ("RUNNING", "RUNNING", "PENDING", "PENDING"))
    url, login = (stack.settings[f"PREFECT_API_{name}"] for name in ("URL", "AUTH_STRING"))
    watch, environment = Watch(), os.environ | {"PREFECT__FLOW_RUN_ID": starting}
    with (
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=environment),
        SyncPrefectClient(url, auth_string=login, httpx_settings={"trust_env": False}) as client,
    ):
        for beat in range(7):
            client.update_flow_run_labels(alive, {"coablate.heartbeat": beat})
            watch.one_round(client)
    assert (state_of(alive), state_of(starting)) == ("Running", "Pending")
    stack.prefect(f"flow_runs/{starting}/set_state", {"state": {"type": "CANCELLED"}})
    wait_until(lambda: state_of(silent) == state_of(lost) == "BadInput", every=1)


def test_the_forms_defaults_undo_no_protocol(stack):
    schema = stack.prefect("deployments/name/ablation-study/stack")["parameter_openapi_schema"]

    def defaults(section):
        fields = schema["definitions"][section]["properties"].items()
        inputs = ("name", "published", "edits")
        return {k: f["default"] for k, f in fields if "default" in f and k not in inputs}

    sent = defaults("Study") | {"embedding": defaults("Embedding")}
    assert sent["window"] == 10
    for chosen in ({"protocol": "paper"}, {"view": "lemmas"}, {"second_order_words": ["ripe"]}):
        assert Method.model_validate(sent | chosen) == Method.model_validate(chosen)


def test_prefect_wants_its_login(stack, study, services, tmp_path):
    url = stack.settings["PREFECT_API_URL"]
    assert urllib3.request("POST", f"{url}/flow_runs/filter", json={}).status == 401
    settings = services | {"prefect_url": url, "prefect_auth": "a:b"}
    done = studies.coablate("run", study, "--out", tmp_path, **settings)
    assert (done.returncode, "COABLATE_PREFECT_AUTH" in done.stderr) == (2, True)


def test_no_secret_is_in_a_log_an_artifact_a_parameter_or_the_store(stack):
    files = [*stack.volume("secrets").glob("coablate_*"), stack.volume("secrets") / "pgpass"]
    secrets = [file.read_text().split(":")[-1].strip().encode() for file in files]
    kept = [log.read_bytes() for log in (stack.folder / "logs").iterdir()]
    kept += [file.read_bytes() for file in stack.volume("prefect").rglob("prefect.db*")]
    stored = (stack.volume("store") / "coablate").rglob("*")
    kept += [file.read_bytes() for file in stored if file.is_file()]
    assert any(b"ablation-study" in content for content in kept)
    assert len(set(secrets)) == 5
    assert not [secret for secret in secrets for content in kept if secret in content]


def test_the_secrets_last_and_every_part_stops_cleanly(stack):
    assert stack.run_once("secrets").returncode == 0
    exports = shlex.split(stack.run_once("env").stdout)[1::2]
    assert dict(each.split("=", 1) for each in exports) == stack.settings
    for name in ("worker", "lemmatizer", "parser", "filter", "trainer", "evaluator"):
        for container in stack.containers[name]:
            container.process.terminate()
            assert container.process.wait(60) == 0
            assert "stopping" in [record["message"] for record in container.records()]
