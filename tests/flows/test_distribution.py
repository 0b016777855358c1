"""The wheel, away from the checkout."""

from coablate import SERVICES
from support import studies


def test_the_wheel_runs_a_study(wheel, first_run):
    # A package that the wheel lacked would be found in the checkout.
    packages = {"coablate", "coablate_flows", *(f"coablate_{name}" for name in SERVICES)}
    assert {path.name for path in wheel.iterdir() if path.suffix != ".dist-info"} == packages
    # Three rules, two arms and two probes.
    assert len(studies.rows(first_run.out / "results.csv")) == 12
