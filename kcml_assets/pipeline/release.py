"""Which builds to publish, so that a screen and snapshot is wholly in its old state or wholly in its new."""

from collections.abc import Mapping

from kcml_assets.pipeline.plan import Plan
from kcml_assets.pipeline.step import in_order
from kcml_assets.pipeline.store import Build, slot_name


def releasable(plan: Plan, published: Mapping[str, Build]) -> dict[str, Build]:
    """Each slot's last good build, less those that must wait; a slot that waits keeps its published build."""
    slots = {slot_name(step.name, snapshot): (step, snapshot) for step, snapshot in plan.slots()}
    failed = {slot for slot in slots if plan.store.failure(slot)}
    new = {
        slot: build
        for slot in slots
        if (build := plan.store.current(slot))
        and (slot not in published or published[slot].fingerprint != build.fingerprint)
    }
    # A failure holds back the part of its own unit and snapshot that led up to it.
    for step, snapshot in map(slots.__getitem__, failed):
        for need in in_order(step.needs):
            if need.unit == step.unit and need.by_snapshot == step.by_snapshot:
                new.pop(slot_name(need.name, snapshot), None)

    while True:
        chosen = {slot: build for slot, build in published.items() if slot in slots} | new
        waiting = set()
        for slot, build in chosen.items():
            for source, (content, fingerprint) in build.upstream.items():
                given = chosen.get(source)
                agrees = given and (
                    given.content == content
                    if plan.is_old(build.snapshot)
                    else given.fingerprint == fingerprint
                )
                if agrees or source not in slots:
                    continue
                if slot in new:
                    waiting.add(slot)
                # A bad screen keeps its own old results, but does not keep the snapshot from the others.
                elif source in new and (new[source].unit == build.unit or not _stuck(slot, chosen, failed)):
                    waiting.add(source)
        if not waiting:
            return chosen
        for slot in waiting:
            del new[slot]


def _stuck(slot: str, builds: Mapping[str, Build], failed: set[str]) -> bool:
    """Whether a failure, in the slot or anywhere else in its unit, is why it has not caught up."""
    return slot in failed or any(
        other in builds and builds[other].unit == builds[slot].unit for other in failed
    )
