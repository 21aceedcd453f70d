"""Settings for what follows the predictions: networks, and the terms that get the costly views."""

from pathlib import Path

from pydantic import Field

from kcml_assets.study.base import Settings, StudyFile, Words


class Network(Settings):
    short_for = "file"

    file: StudyFile
    """STRING links, a SIF file, or two columns of genes. `name: file` is short for this."""
    info: StudyFile | None = None
    """STRING's protein.info file. By default, the one beside a protein.links file."""
    columns: tuple[str, str] | None = None
    """The two columns of genes, if they have no usual names."""
    score: str | None = None
    """The column that `min_score` applies to: by default `combined_score`; `experimental` for physical evidence."""
    min_score: float | None = None
    """Weaker interactions are left out. By default 700 for STRING links; other files keep every row."""

    def info_file(self) -> Path | None:
        taxon, is_links, _ = self.file.name.partition(".protein.")
        if self.info or not is_links:
            return self.info
        beside = [
            path for path in self.file.parent.iterdir() if path.name.startswith(f"{taxon}.protein.info")
        ]
        return beside[0] if len(beside) == 1 else None


class FollowUp(Settings):
    terms: tuple[str, ...] = ()
    """Terms, by id or name, for the multi-scale view, the t-SNE and the cohorts. By default, the `best`."""
    best: int = Field(3, ge=0)
    """Without `terms`: how many of each screen's and model's classifiable terms to take, by sealed AUROC."""
    screens: tuple[str, ...] | None = None
    """The screens to follow up; by default all, and `[]` for none. The seed filter always runs."""
    term_overlap: float = Field(0.7, gt=0, le=1)
    """Terms whose predictions overlap by more than this Jaccard index are linked in the term network."""
    feature_categories: dict[str, Words] = Field(default_factory=dict)
    """Categories to count features by, such as `shape: [Nuclei_AreaShape_*]`. CellProfiler's need no entry."""
