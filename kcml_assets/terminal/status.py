"""`kcml status`: what is fresh, stale or failed, and why."""

from kcml_assets.pipeline.plan import Plan
from kcml_assets.pipeline.step import Step
from kcml_assets.pipeline.store import slot_name
from kcml_assets.steps import study_steps
from kcml_assets.study import Study
from kcml_assets.warehouse.publish import is_published, state_of
from kcml_assets.warehouse.sql_models import sql_models


def study_status(study: Study) -> list[tuple[str, str, str]]:
    """For each slot, and then the published database: its name, its state and the reason."""
    plan = Plan(study, study_steps(study))
    states: dict[str, tuple[str, str]] = {}
    for step, snapshot in plan.slots():
        states[slot_name(step.name, snapshot)] = _state(plan, step, snapshot, states)
    if not is_published(study, state_of(plan, sql_models(study.folder))):
        database = (
            "stale",
            "builds or SQL models have changed since it was published"
            if study.database.exists()
            else "never published",
        )
    else:
        database = ("fresh", "")
    return [(slot, *state) for slot, state in (states | {study.database.name: database}).items()]


def _state(plan: Plan, step: Step, snapshot: str, known: dict[str, tuple[str, str]]) -> tuple[str, str]:
    if failure := plan.store.failure(slot_name(step.name, snapshot)):
        return "failed", " ".join(failure.faults)
    build = plan.current(step, snapshot)
    if reason := plan.why_stale(step, snapshot):
        return "stale", reason
    assert build is not None
    if behind := [slot for slot in build.upstream if known.get(slot, ("",))[0] == "stale"]:
        return "stale", f"{behind[0]} is stale"
    notes = [f"warning: {check.detail}" for check in build.checks if not check.passed]
    if reason := plan.why_stale(step, snapshot, strict=True):
        notes.append(f"kept as it was, though {reason}; --all-snapshots rebuilds it")
    return "fresh", " ".join(notes)


def print_status(study: Study) -> None:
    rows = study_status(study)
    width = max(len(slot) for slot, _, _ in rows)
    for slot, state, reason in rows:
        print(f"{state:<7}{slot:<{width}}  {reason}".rstrip())
    states = [state for _, state, _ in rows]
    print("\n" + ", ".join(f"{states.count(state)} {state}" for state in ("fresh", "stale", "failed")))
