"""What each slot should hold, and so what is stale and why. Reads only small records, and is quick."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from importlib.metadata import version

from kcml_assets.pipeline.digests import FileHashes, code_digest, digest, plain
from kcml_assets.pipeline.step import Step, in_order
from kcml_assets.pipeline.store import Build, Store, slot_name
from kcml_assets.study import Study
from kcml_assets.study.snapshots import snapshot_files

# Changes in these refresh only the newest snapshot, unless all are asked for.
SOFT_PARTS = ("code", "gene table", "upstream code or gene table")
FILES_LISTED = 100


class Plan:
    def __init__(self, study: Study, steps: Sequence[Step]) -> None:
        self.study = study
        self.steps = in_order(steps)
        self.snapshots = study.snapshots()
        self.store = Store(study.private)
        self.hashes = FileHashes(study.private / "hashes.json")

    def slots(self) -> Iterator[tuple[Step, str]]:
        for steps, snapshot in self.stages():
            yield from ((step, snapshot) for step in steps)

    def stages(self) -> Iterator[tuple[list[Step], str]]:
        """Groups of steps that can share a Dagster run, in the order that they must run."""
        yield [s for s in self.steps if not s.by_snapshot and not s.follows_snapshots], ""
        for snapshot in self.snapshots:
            yield [s for s in self.steps if s.by_snapshot], snapshot
        yield [s for s in self.steps if s.follows_snapshots], ""

    def current(self, step: Step, snapshot: str) -> Build | None:
        return self.store.current(slot_name(step.name, snapshot if step.by_snapshot else ""))

    def snapshot_read(self, step: Step, snapshot: str) -> str:
        """The step's own snapshot; or, if it has no partitions, the newest for which all its needs are built."""
        needs = [need for need in step.needs if need.by_snapshot]
        if step.by_snapshot or not needs:
            return snapshot
        return next((s for s in reversed(self.snapshots) if all(self.current(n, s) for n in needs)), "")

    def upstream(self, step: Step, snapshot: str) -> list[Build] | None:
        """The last good builds that the step would read; None if one that it needs has never been built."""
        snapshot = self.snapshot_read(step, snapshot)
        needed = [self.current(need, snapshot) for need in step.needs]
        earlier = [
            self.current(need, s) for need in step.needs_earlier for s in self.snapshots if s < snapshot
        ]
        return [build for build in needed + earlier if build] if all(needed) else None

    def wanted(self, step: Step, snapshot: str, upstream: list[Build]) -> Build:
        """The record of the build that today's files, settings, code and upstream would give."""
        files = [
            *step.files,
            *(snapshot_files(self.study.snapshot_folder(snapshot)) if step.reads_snapshot else ()),
        ]
        gene_table = [self.study.genes] if step.maps_genes and self.study.genes else []
        hashes = self.hashes.of(files + gene_table)
        parts = {
            "input files": digest([[path.name for path in files], hashes[: len(files)]]),
            "settings": digest([step.settings, self.study.seed, bool(gene_table)]),
            "upstream": digest({build.slot: build.content for build in upstream}),
            "code": code_digest(step.run),
            "gene table": digest(hashes[len(files) :]),
            "upstream code or gene table": digest({build.slot: build.fingerprint for build in upstream}),
        }
        slot = slot_name(step.name, snapshot)
        own_files = {
            self.study.shown(path): sha for path, sha in zip(files + gene_table, hashes, strict=True)
        }
        if len(own_files) > FILES_LISTED:
            own_files = {f"{len(own_files)} files of {step.name}": digest(hashes)}
        return Build(
            step=step.name,
            snapshot=snapshot,
            unit=step.unit,
            labels={**step.labels, "step": step.name},
            parts=parts,
            content=digest([slot, {name: part for name, part in parts.items() if name not in SOFT_PARTS}]),
            fingerprint=digest([slot, parts]),
            upstream={build.slot: [build.content, build.fingerprint] for build in upstream},
            input_files={path: sha for build in upstream for path, sha in build.input_files.items()}
            | own_files,
            settings={name: value for build in upstream for name, value in build.settings.items()}
            | ({} if step.settings is None else {step.name: plain(step.settings)}),
            seed=self.study.seed,
            code_version=f"{_release()}+{parts['code']}",
        )

    def is_old(self, snapshot: str) -> bool:
        return bool(snapshot) and snapshot != self.snapshots[-1]

    def why_stale(self, step: Step, snapshot: str, strict: bool = False) -> str | None:
        """None if the slot is fresh. `strict` holds an older snapshot to the newest one's standard."""
        built, upstream = self.current(step, snapshot), self.upstream(step, snapshot)
        if built is None or upstream is None:
            return "never built"
        parts = self.wanted(step, snapshot, upstream).parts
        ignored = SOFT_PARTS if self.is_old(snapshot) and not strict else ()
        changed = [
            name for name, part in parts.items() if built.parts.get(name) != part and name not in ignored
        ]
        return f"{changed[0]} changed" if changed else None

    def todo(
        self, steps: list[Step], snapshot: str, tried: Collection[str], strict: bool = False
    ) -> list[Step]:
        """The steps of one stage to run now. A slot in `tried` keeps its last good build, which others then use."""
        untried = [step for step in steps if slot_name(step.name, snapshot) not in tried]
        chosen: set[Step] = set()
        for step in untried:
            reads = self.snapshot_read(step, snapshot)
            runnable = all(need in chosen or self.current(need, reads) for need in step.needs)
            if runnable and (chosen.intersection(step.needs) or self.why_stale(step, snapshot, strict)):
                chosen.add(step)
        # Work on an older snapshot must not mix today's code and gene symbols with those of its old inputs.
        for step in in_order(chosen):
            if step in untried and (chosen.intersection(step.needs) or self.why_stale(step, snapshot, True)):
                chosen.add(step)
        return [step for step in steps if step in chosen]


@cache
def _release() -> str:
    return version("kcml")
