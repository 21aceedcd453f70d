"""The asset that writes report/index.html."""

import dagster as dg

from kcml_assets.defs.assets import writing
from kcml_assets.defs.warehouse import DATABASE
from kcml_assets.report import report_path
from kcml_assets.study import Study


def report_asset(study: Study) -> dg.AssetsDefinition:
    @dg.asset(deps=[DATABASE], group_name="report", kinds={"plotly"})
    def report(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        """One page, made from the published database, that opens from disk with no server and no network."""
        from kcml_assets.demo import HEADER
        from kcml_assets.report.page import write_report

        page = report_path(study.folder)
        with writing(study, context.log):
            simulated = (study.folder / "kcml.yaml").read_bytes().startswith(HEADER.strip().encode())
            write_report(study.folder, page, study.folder.resolve().name, simulated=simulated)
        return dg.MaterializeResult(
            metadata={"path": dg.MetadataValue.path(page), "bytes": page.stat().st_size}
        )

    return report
