"""docker-compose.yml as Compose renders it, and the Dockerfile that it builds."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from prefect.settings import Settings as PrefectSettings
from prefect.settings.legacy import _get_valid_setting_names

from coablate import SERVICES
from coablate.settings import Settings
from coablate_flows.study.keys import Study

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def stages():
    """By name: the stage that it starts from, and its instructions."""
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    found = re.findall(r"^FROM (\S+) AS (\S+)\n(.*?)(?=^FROM |\Z)", text, re.M | re.S)
    return {name: (parent, re.findall(r"^([A-Z]+) (.*)", own, re.M)) for parent, name, own in found}


def instructions(stages, name, keyword):
    parent, own = stages[name]
    inherited = instructions(stages, parent, keyword) if parent in stages else []
    return inherited + [rest for word, rest in own if word == keyword]


def build_of(compose, name):
    """How the service's image is built, by itself or by another service."""
    [build] = [
        other["build"]
        for other in compose.values()
        if "build" in other and other["image"] == compose[name]["image"]
    ]
    return build


def test_an_image_is_built_once_and_named_after_its_target_in_any_project(render_compose):
    compose = render_compose(COMPOSE_PROJECT_NAME="other")
    assert compose.pop("postgres")["pull_policy"] == "missing"
    for name, service in compose.items():
        assert service["image"] == f"coablate-{build_of(compose, name)['target']}"
        assert service["pull_policy"] == "never"


def test_ports_are_published_on_loopback_alone(compose):
    ports = [port for service in compose.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert not any("network_mode" in service for service in compose.values())


def test_every_container_is_read_only_and_not_root(compose, stages):
    for name, service in compose.items():
        assert service["read_only"] and service["cap_drop"] == ["ALL"], name
        assert not service.get("privileged") and not service.get("cap_add"), name
        if service["image"].startswith("coablate-"):
            assert "user" not in service, name
            target = build_of(compose, name)["target"]
            assert instructions(stages, target, "USER")[-1] == "10001:10001"
        else:
            assert service["user"].split(":")[0] not in ("root", "0"), name


def test_secrets_come_from_files_that_one_container_writes(compose):
    for name, service in compose.items():
        for variable, value in service.get("environment", {}).items():
            if re.search("PASS|SECRET|TOKEN|KEY|AUTH", variable):
                assert value.startswith("/secrets"), variable
            assert not re.search(r"://[^/]*:[^/]*@", value), variable
        [volume] = [each for each in service["volumes"] if each["source"] == "secrets"]
        assert volume.get("read_only", False) == (name != "secrets")


@pytest.mark.parametrize("name", SERVICES)
def test_a_service_can_be_scaled(compose, name):
    service = compose[name]
    assert "container_name" not in service
    assert not any(port.get("published") for port in service["ports"])
    address = compose["worker"]["environment"][f"COABLATE_{name.upper()}_ADDRESS"]
    assert address == service["command"][-1].replace("0.0.0.0", name)
    drain = int(service["environment"]["COABLATE_DRAIN_SECONDS"])
    assert drain < int(service["stop_grace_period"].removesuffix("s"))


def test_every_variable_is_a_setting(compose, stages):
    names = {name for service in compose.values() for name in service.get("environment", {})}
    names |= set(re.findall(r"(\w+)=", " ".join(instructions(stages, "core", "ENV"))))
    ours = {name for name in names if name.startswith("COABLATE_")}
    assert {"COABLATE_S3_URL", "COABLATE_MODELS"} <= ours
    # `load_settings` itself reads where the secrets are.
    assert ours <= {f"COABLATE_{name.upper()}" for name in [*Settings.model_fields, "secrets"]}
    prefects = {name for name in names if name.startswith("PREFECT_")}
    assert prefects <= _get_valid_setting_names(PrefectSettings)


def test_only_what_ends_lacks_a_health_check(compose):
    for name, service in compose.items():
        assert ("healthcheck" in service) == ("restart" in service), name


def test_no_health_check_starts_python(compose):
    checks = (service["healthcheck"] for service in compose.values() if "healthcheck" in service)
    assert {check["test"][1] for check in checks} == {"curl", "pg_isready"}


def test_the_dockerfile_has_every_target_and_argument(compose, stages):
    for build in (service["build"] for service in compose.values() if "build" in service):
        declared = {each.split("=")[0] for each in instructions(stages, build["target"], "ARG")}
        assert build.get("args", {}).keys() <= declared
        assert instructions(stages, build["target"], "ENTRYPOINT") == []


@pytest.mark.parametrize("name", [*SERVICES, "worker", "minio", "demo"])
def test_an_image_by_itself_does_what_compose_has_it_do(compose, stages, name):
    service = compose[name]
    target = build_of(compose, name)["target"]
    command = [*(service.get("entrypoint") or []), *service["command"]]
    assert json.loads(instructions(stages, target, "CMD")[-1]) == command
    check = instructions(stages, target, "HEALTHCHECK")[-1].partition("CMD ")[2]
    assert json.loads(check or "[]") == service.get("healthcheck", {"test": []})["test"][1:]


@pytest.mark.parametrize("name", [*SERVICES, "flows"])
def test_an_image_installs_its_own_extra_and_no_other(stages, name):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    lists = re.findall(r"requirements/(\w+)\.txt", " ".join(instructions(stages, name, "RUN")))
    optional = {"parser": "stanza", "evaluator": "transformers", "trainer": "transformers"}
    assert {"core", name} <= set(lists)
    installed = {
        line for each in set(lists) - {"core", optional.get(name)} for line in extras[each]
    }
    assert installed == set(extras[name])


def test_the_variants_and_ports_are_chosen_by_variables(render_compose):
    index = {"TORCH_INDEX": "https://index.example.org/cpu"}
    compose = render_compose(
        COABLATE_STANZA="no",
        COABLATE_BEST="yes",
        COABLATE_TRANSFORMERS="yes",
        RESULTS_PORT="4999",
        **index,
    )
    assert compose["parser"]["build"]["args"] == {"STANZA": "no", **index}
    assert compose["evaluator"]["build"]["args"] == {"BEST": "yes", "TRANSFORMERS": "yes", **index}
    assert compose["trainer"]["build"]["args"] == {"TRANSFORMERS": "yes", **index}
    assert compose["worker"]["ports"][0]["published"] == "4999"
    assert compose["worker"]["environment"]["COABLATE_RESULTS_URL"].endswith(":4999")


def test_torch_is_the_cpu_build_but_for_a_trainer_with_gpus(render_compose, stages):
    default = "ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu\n"
    assert default in (ROOT / "Dockerfile").read_text()
    for name in ("parser", "trainer", "evaluator"):
        assert "TORCH_INDEX" in instructions(stages, name, "ARG")
        # As an extra index, an unreachable one would let pip take PyPI's build in silence.
        install = '--no-deps ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch'
        assert install in " ".join(instructions(stages, name, "RUN"))

    def indexes(compose):
        given = {name: one.get("build", {}).get("args", {}) for name, one in compose.items()}
        return {name: args["TORCH_INDEX"] for name, args in given.items() if "TORCH_INDEX" in args}

    assert indexes(render_compose()) == {}
    with_gpus = render_compose(COMPOSE_FILE="docker-compose.yml:deploy/compose.gpu.yml")
    assert indexes(with_gpus) == {"trainer": ""}


def test_the_parsers_image_has_a_studys_default_parser(render_compose):
    assert Study.model_fields["parser"].default == "stanza"
    assert render_compose()["parser"]["build"]["args"]["STANZA"] == "yes"
    assert set(re.findall(r"ARG STANZA=(\w+)", (ROOT / "Dockerfile").read_text())) == {"yes"}
