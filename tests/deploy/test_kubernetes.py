"""deploy/kubernetes as kustomize renders it."""

import os
import re
from pathlib import Path

import pytest
from prefect.settings import Settings as PrefectSettings
from prefect.settings.legacy import _get_valid_setting_names

from coablate import SERVICES
from coablate.settings import Settings

ROOT = Path(__file__).parents[2]


def pods(cluster):
    return {
        name: each["spec"]["template"]
        for (kind, name), each in cluster.items()
        if kind in ("Deployment", "StatefulSet")
    }


def container(cluster, name):
    [only] = pods(cluster)[name]["spec"]["containers"]
    return only


def environment(cluster, name):
    """A secret's value is the reference to it."""
    own, variables = container(cluster, name), {}
    for source in own.get("envFrom", []):
        variables |= cluster["ConfigMap", source["configMapRef"]["name"]]["data"]
    return variables | {each["name"]: each.get("valueFrom") or each["value"] for each in own["env"]}


def test_it_is_the_stack_that_compose_runs(cluster, compose):
    lasting = {name for name, service in compose.items() if "restart" in service}
    assert pods(cluster).keys() | {"minio"} == lasting
    for name in pods(cluster):
        service, own = compose[name], container(cluster, name)
        assert own["image"] == service["image"]
        command = (service.get("entrypoint") or []) + (service["command"] or [])
        assert own.get("command", []) == command


def test_every_pod_meets_the_restricted_standard_and_is_read_only(cluster):
    for name, pod in pods(cluster).items():
        spec, own = pod["spec"], container(cluster, name)
        assert spec["securityContext"]["runAsNonRoot"] and spec["securityContext"]["runAsUser"] > 0
        assert spec["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
        assert own["securityContext"] == {
            "readOnlyRootFilesystem": True,
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
        }
        assert spec["enableServiceLinks"] is spec["automountServiceAccountToken"] is False
        assert all("emptyDir" in volume for volume in spec["volumes"])


def test_a_pod_can_write_wherever_its_compose_container_can(cluster, compose):
    for name, pod in pods(cluster).items():
        mounts = container(cluster, name)["volumeMounts"]
        writable = {each["target"] for each in compose[name]["volumes"] if "read_only" not in each}
        writable |= {each.split(":")[0] for each in compose[name]["tmpfs"]}
        assert {each["mountPath"] for each in mounts} == writable
        claims = cluster.get(("StatefulSet", name), {"spec": {}})["spec"].get(
            "volumeClaimTemplates"
        )
        volumes = pod["spec"]["volumes"] + [claim["metadata"] for claim in claims or []]
        assert {each["name"] for each in mounts} == {each["name"] for each in volumes}


def test_every_pod_has_probes_and_requests_and_a_service_inside_the_cluster(cluster):
    for name, pod in pods(cluster).items():
        own, service = container(cluster, name), cluster["Service", name]["spec"]
        assert {"cpu", "memory"} <= own["resources"]["requests"].keys()
        ports = {value for port in own["ports"] for value in port.values()}
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            [how] = [each for each in own[probe].values() if isinstance(each, dict)]
            assert "command" in how or how["port"] in ports
        assert service["selector"] == pod["metadata"]["labels"]
        assert service["ports"][0]["port"] in ports
        assert service.get("type", "ClusterIP") == "ClusterIP"


@pytest.mark.parametrize("name", SERVICES)
def test_a_service_is_headless_and_scaled_and_may_finish_its_job(cluster, name):
    service = cluster["Service", name]["spec"]
    assert service["clusterIP"] == "None"
    address = environment(cluster, "worker")[f"COABLATE_{name.upper()}_ADDRESS"]
    assert address == f"{name}:{service['ports'][0]['port']}"

    scaler = cluster["HorizontalPodAutoscaler", name]["spec"]
    deployment = cluster[scaler["scaleTargetRef"]["kind"], scaler["scaleTargetRef"]["name"]]
    assert deployment["metadata"]["name"] == name
    # Applying the files again would otherwise undo the autoscaler's choice.
    assert "replicas" not in deployment["spec"]
    steps = int(environment(cluster, "worker")["COABLATE_WORKERS"])
    assert 1 == scaler["minReplicas"] < scaler["maxReplicas"] <= steps
    assert scaler["metrics"][0]["resource"]["name"] == "cpu"

    drain = int(environment(cluster, name)["COABLATE_DRAIN_SECONDS"])
    assert drain < pods(cluster)[name]["spec"]["terminationGracePeriodSeconds"]


def test_every_variable_is_a_setting(cluster):
    names = {variable for name in pods(cluster) for variable in environment(cluster, name)}
    ours = {name for name in names if name.startswith("COABLATE_")}
    assert {"COABLATE_S3_URL", "COABLATE_TOKEN"} <= ours
    assert ours <= {f"COABLATE_{name.upper()}" for name in Settings.model_fields}
    prefects = {name for name in names if name.startswith("PREFECT_")}
    assert prefects <= _get_valid_setting_names(PrefectSettings)


def test_secrets_come_from_the_users_secret(cluster):
    assert "Secret" not in {kind for kind, _ in cluster}
    for name in pods(cluster):
        for variable, value in environment(cluster, name).items():
            if re.search("PASS|SECRET|TOKEN|KEY|AUTH", variable):
                assert value["secretKeyRef"]["name"] == "coablate"
            assert not re.search(r"://[^/]*:[^/]*@", str(value)), variable
    for name in (*SERVICES, "worker"):
        assert (
            environment(cluster, name)["COABLATE_TOKEN"]["secretKeyRef"]["key"] == "coablate_token"
        )


def test_the_documented_overlay_sets_the_store_the_images_and_the_size(render_kubernetes, tmp_path):
    overlay = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/stack.md").read_text(), re.S)[1]
    base = os.path.relpath(ROOT / "deploy/kubernetes/base", tmp_path)
    (tmp_path / "kustomization.yaml").write_text(overlay.replace("../deploy/kubernetes/base", base))
    cluster = render_kubernetes(tmp_path)
    for name in (*SERVICES, "worker"):
        assert environment(cluster, name)["COABLATE_S3_URL"] == "https://s3.example.org/my-bucket"
    for name in (*SERVICES, "worker", "prefect"):
        assert container(cluster, name)["image"].startswith("registry.example.org/coablate-")
    assert container(cluster, "trainer")["resources"]["requests"]["memory"] == "8Gi"
    replicas = cluster["HorizontalPodAutoscaler", "trainer"]["spec"]["maxReplicas"]
    assert 8 < replicas <= int(environment(cluster, "worker")["COABLATE_WORKERS"])
