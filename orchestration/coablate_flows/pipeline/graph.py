"""The graph of stages. A command asks for one stage's result, and gets all that it needs made.

A stage is a function that names the stages before it. It also declares its steps, which lets `plan`
walk the same graph and count what a run would do. The store caches the steps, so nothing here does.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, NoReturn, TypeVar

from coablate_flows.design.steps import Extent, Steps
from coablate_flows.pipeline.runner import Runner
from coablate_flows.study.plan import CorpusPlan, Plan

Result = TypeVar("Result")
# Takes a plan of one corpus, that corpus and its extent.
StepCounter = Callable[[Plan, CorpusPlan, Extent], Iterable[Steps]]


@dataclass(frozen=True, eq=False)
class Stage(Generic[Result]):
    """One part of a study's work."""

    make: Callable[["Walk"], Result]
    # They are made in this order.
    needs: tuple["Stage[Any]", ...]
    # None if it takes next to no time.
    steps: StepCounter | None = None

    def in_order(self) -> list["Stage[Any]"]:
        """Itself and all that it needs, in the order in which they are made."""
        order: dict[Stage[Any], None] = {}

        def visit(current: Stage[Any]) -> None:
            if current not in order:
                for need in current.needs:
                    visit(need)
                order[current] = None

        visit(self)
        return list(order)


def stage(
    *needs: Stage[Any], steps: StepCounter | None = None
) -> Callable[[Callable[["Walk"], Result]], Stage[Result]]:
    """Makes a function a stage. It may read the results of its needs, and of theirs."""
    return lambda make: Stage(make, needs, steps)


def from_outside() -> Stage[Any]:
    """A stage whose result the command gives, such as what it has been asked."""

    def not_given(walk: "Walk") -> NoReturn:
        raise LookupError("This stage's result must be given.")

    return Stage(not_given, ())


class Walk:
    """One way through the graph: `walk[stage]` makes a stage's result, once."""

    def __init__(self, plan: Plan, runner: Runner, for_small_steps: Runner | None = None) -> None:
        """The command `plan` only looks steps up, but runs the small ones that check an edit."""
        self.plan, self.runner = plan, runner
        self.for_small_steps = for_small_steps or runner
        self._results: dict[Stage[Any], Any] = {}
        self._making: list[Stage[Any]] = []

    def __getitem__(self, wanted: Stage[Result]) -> Result:
        # Otherwise `plan` would not know that the one waits for the other.
        if self._making and wanted not in self._making[-1].in_order():
            reader, read = self._making[-1].make.__name__, wanted.make.__name__
            raise LookupError(f"The stage {reader} reads {read}, which is not among its needs.")
        if wanted not in self._results:
            self._making.append(wanted)
            try:
                for need in wanted.needs:
                    self[need]
                self._results[wanted] = wanted.make(self)
            finally:
                self._making.pop()
        result: Result = self._results[wanted]
        return result

    def __contains__(self, made: Stage[Any]) -> bool:
        return made in self._results

    def give(self, given: Stage[Result], result: Result) -> None:
        """Put a result in a stage's place. What only that stage needs is then never made."""
        self._results[given] = result

    def branch(self, plan: Plan, runner: Runner, after: Iterable[Stage[Any]]) -> "Walk":
        """A walk with another plan or runner, which shares the results up to some stages."""
        other = Walk(plan, runner, self.for_small_steps)
        for shared in (earlier for last in after for earlier in last.in_order()):
            if shared in self:
                other.give(shared, self._results[shared])
        return other
