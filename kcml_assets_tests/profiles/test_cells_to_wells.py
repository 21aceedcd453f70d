import gzip
import sqlite3

import numpy as np
import pandas as pd
import pytest

from kcml_assets.compute import Compute
from kcml_assets.errors import InputError
from kcml_assets.profiles.cells_to_wells import draw_cells, find_cells, summarise_plates
from kcml_assets.profiles.statistic_names import STATISTICS
from kcml_assets.readers import cell_batches
from kcml_assets.readers import cells as cell_reader
from kcml_assets.readers.cell_exports import find_exports
from kcml_assets.readers.cellprofiler import convert_export
from kcml_assets.readers.plate_keys import PlateKeys
from kcml_assets.steps.screens.cell_files import parquet_files

FEATURES = ["Cells_Area", "Nuclei_Area"]


@pytest.fixture
def cells():
    random = np.random.default_rng(0)
    image = np.arange(6).repeat([9, 12, 1, 7, 10, 8])
    return pd.DataFrame(
        {
            "Metadata_Plate": np.array(["00123"] * 3 + ["12E3"] * 3)[image],
            "Metadata_Well": np.array(["A1", "a02", "B10"] * 2)[image],
            "Metadata_Gene": np.array(["scrambled", "NA", "Null"] * 2)[image],
            "ImageNumber": image + 1,
            "ObjectNumber": pd.Series(image).groupby(image).cumcount() + 1,
            **{name: random.normal(50, 9, len(image)).round(2) for name in FEATURES},
        }
    )


def find(paths, folder, keys=None):
    keys, exports = keys or PlateKeys(), find_exports(sorted(paths))
    files = parquet_files(exports, folder)
    left_out = [
        row
        for export, file in zip(exports, files, strict=True)
        if not export.is_parquet
        for row in convert_export(export, keys, file)
    ]
    found = find_cells(files, keys, Compute(workers=1))
    found.left_out.extend(left_out)
    return found


def profiles(found, statistics=STATISTICS, workers=1):
    controls = found.wells.query("well == 'A01'").set_index(["plate", "well"]).index
    return pd.concat(summarise_plates(found, controls, statistics, Compute(workers=workers))).sort_index(
        axis=1
    )


def as_parquet(cells, folder):
    cells.to_parquet(folder / "all.parquet")
    return [folder / "all.parquet"]


def shuffled_over_files(cells, folder):
    cells = cells.sample(frac=1, random_state=0)
    cells[:20].to_parquet(folder / "a.parquet", row_group_size=6)
    cells[20:].astype({"Metadata_Well": "category", "Cells_Area": str}).to_parquet(folder / "b.parquet")
    return folder.glob("?.parquet")


def as_european_csv(cells, folder):
    cells.to_csv(folder / "all.csv.gz", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    return [folder / "all.csv.gz"]


def under_a_title(cells, folder):
    (folder / "all.csv").write_text(
        "Screen of May,,,,,,\r\n" + cells.to_csv(index=False, lineterminator="\r\n")
    )
    return [folder / "all.csv"]


def cellprofiler_tables(cells):
    """Nuclei are numbered and ordered differently from their cells."""
    ids = cells[["ImageNumber", "ObjectNumber"]]
    return {
        "Image": cells.filter(regex="Metadata|ImageNumber").drop_duplicates().assign(Count_Cells=5),
        "Cells": ids.assign(Area=cells["Cells_Area"], Parent_Nuclei=100 - ids["ObjectNumber"]),
        "Nuclei": ids.assign(Area=cells["Nuclei_Area"], ObjectNumber=100 - ids["ObjectNumber"])[::-1],
    }


def as_cellprofiler_csv(cells, folder):
    for name, table in cellprofiler_tables(cells).items():
        table.to_csv(folder / f"MyExpt_{name}.csv", index=False)
    return [folder / "MyExpt_Cells.csv", folder / "MyExpt_Nuclei.csv"]


def as_cytominer_database(cells, folder):
    database = sqlite3.connect(folder / "plates.sqlite")
    for name, table in cellprofiler_tables(cells).items():
        table = table.rename(columns={"Area": f"{name}_Area", "Parent_Nuclei": "Cells_Parent_Nuclei"})
        table.assign(TableNumber="9f3c").to_sql(name, database, index=False)
    database.close()
    return [folder / "plates.sqlite"]


@pytest.mark.parametrize(
    "write", [shuffled_over_files, as_european_csv, under_a_title, as_cellprofiler_csv, as_cytominer_database]
)
def test_every_format_and_order_gives_the_same_wells(cells, tmp_path, monkeypatch, write):
    expected = profiles(find(as_parquet(cells, tmp_path), tmp_path))
    # Small enough that every file is read in pieces.
    monkeypatch.setattr(cell_reader, "BLOCK_BYTES", 1)
    monkeypatch.setattr(cell_batches, "BATCH_VALUES", 40)
    monkeypatch.setattr(cell_batches, "GROUP_BYTES", 400)
    monkeypatch.setattr(cell_batches, "WHOLE_FILE_BYTES", 300)
    found = find(write(cells, tmp_path), tmp_path)
    assert sorted(found.features) == FEATURES
    assert found.wells["perturbation"].tolist() == ["scrambled", "NA", "Null"] * 2
    assert expected.index.tolist() == [(p, w) for p in ("00123", "12E3") for w in ("A01", "A02", "B10")]
    pd.testing.assert_frame_equal(profiles(found, workers=2), expected, check_exact=True)


def test_real_sqlite_means_and_medians_agree_with_pycytominer(data, tmp_path):
    from pycytominer import aggregate

    packed = data / "cells" / "nf1_schwann_cellprofiler.sqlite.gz"
    found = find([packed], tmp_path)
    (tmp_path / "plain").write_bytes(gzip.decompress(packed.read_bytes()))
    database = sqlite3.connect(tmp_path / "plain")
    joined = pd.read_sql(
        """SELECT Image_Metadata_Well AS Metadata_Well, y.*, c.*, n.* FROM Per_Cytoplasm y
        JOIN Per_Image USING (ImageNumber)
        JOIN Per_Cells c ON c.ImageNumber = y.ImageNumber AND Cells_Number_Object_Number = Cytoplasm_Parent_Cells
        JOIN Per_Nuclei n ON n.ImageNumber = y.ImageNumber AND Nuclei_Number_Object_Number = Cytoplasm_Parent_Nuclei""",
        database,
    ).drop(columns="ImageNumber")
    database.close()
    ours = profiles(found, ("mean", "median"))
    assert (len(ours), ours["cells__count"].sum()) == (8, 242)
    assert len(found.features) > 1000
    assert not [name for name in found.features if "Parent" in name or "Center_X" in name]
    for name in ("mean", "median"):
        expected = aggregate(joined, strata=["Metadata_Well"], features=found.features, operation=name)
        np.testing.assert_allclose(
            ours[[f"{f}__{name}" for f in found.features]], expected[found.features], atol=1e-9
        )
    assert [row[3] for row in found.left_out if row[0] == "cells"] == [433 - 242]


def test_real_cellprofiler_csv_takes_its_well_from_the_image_table(data, tmp_path):
    found = find((data / "format_samples").glob("cellprofiler_*Nuclei*"), tmp_path)
    assert found.wells[["plate", "well", "cell_count"]].to_numpy().tolist() == [["BR00121431", "A01", 3]]
    assert "Nuclei_AreaShape_Area" in found.features


def test_state_shares_are_zero_where_a_plate_lacks_the_state(cells, tmp_path):
    cells["phase"] = np.where(cells.index < 3, "M", "G1")
    cells["infected"] = (cells.index % 3 == 0).astype(float)
    found = profiles(find(as_parquet(cells, tmp_path), tmp_path, PlateKeys(states=("phase", "Infected"))))
    np.testing.assert_allclose(found["phase__share_M"], [3 / 9, 0, 0, 0, 0, 0])
    np.testing.assert_allclose(found["Infected__share"], cells.groupby("ImageNumber")["infected"].mean())
    assert "infected__mean" not in found


def test_cells_without_a_well_are_counted(cells, tmp_path):
    cells.loc[:3, "Metadata_Well"] = None
    found = find(as_parquet(cells, tmp_path), tmp_path)
    assert [row[2:] for row in found.left_out if row[0] == "cells"] == [("no plate or no well", 4)]
    assert profiles(found)["cells__count"].sum() == len(cells) - 4


def test_plates_can_be_named_by_their_files(cells, tmp_path):
    expected = profiles(find(as_parquet(cells, tmp_path), tmp_path))
    for plate, rows in cells.groupby("Metadata_Plate"):
        rows.drop(columns="Metadata_Plate").to_csv(tmp_path / f"{plate}.csv", index=False)
    with pytest.raises(InputError, match="plate_from"):
        find(tmp_path.glob("*.csv"), tmp_path)
    found = find(tmp_path.glob("*.csv"), tmp_path, PlateKeys(plate_from="file"))
    pd.testing.assert_frame_equal(profiles(found), expected)


def test_faults_name_their_place(cells, tmp_path):
    text = cells.astype({"Cells_Area": str})
    text.loc[[2, 3, 4], "Cells_Area"] = ["#N/A", "inf", "large"]
    text.to_csv(tmp_path / "text.csv", index=False)
    with pytest.raises(InputError, match=r"text\.csv, line 6, column 'Cells_Area': 'large'"):
        find([tmp_path / "text.csv"], tmp_path)
    database = sqlite3.connect(tmp_path / "text.sqlite")
    text.to_sql("Per_Object", database, index=False, dtype={"Cells_Area": "REAL"})
    database.close()
    with pytest.raises(InputError, match=r"text\.sqlite, line 5, column 'Cells_Area': 'large'"):
        find([tmp_path / "text.sqlite"], tmp_path)
    cells.loc[0, "Metadata_Gene"] = "TP53"
    with pytest.raises(InputError, match="well A01 of plate 00123 holds cells of both"):
        find(as_parquet(cells, tmp_path), tmp_path)
    for name in ("cut.parquet", "cut.sqlite"):
        (tmp_path / name).write_bytes((tmp_path / "all.parquet").read_bytes()[:500])
        with pytest.raises(InputError, match=f"{name}: not a whole"):
            find([tmp_path / name], tmp_path)


def test_drawn_cells_are_whole_rows_of_their_wells(cells, tmp_path):
    found = find(shuffled_over_files(cells, tmp_path), tmp_path)
    wells = found.wells[["plate", "well"]].assign(group=found.wells["perturbation"])
    drawn = pd.concat(
        rows.join(pd.DataFrame(x, columns=found.features)) for rows, x in draw_cells(found, wells, 12, 0)
    )
    assert drawn["group"].value_counts().to_dict() == {"scrambled": 12, "NA": 12, "Null": 9}
    matched = drawn.merge(cells.astype(dict.fromkeys(FEATURES, np.float32))).drop_duplicates()
    assert len(matched) == len(drawn)
    assert (
        matched[["plate", "group"]].to_numpy() == matched[["Metadata_Plate", "Metadata_Gene"]].to_numpy()
    ).all()
