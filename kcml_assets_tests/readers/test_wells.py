import numpy as np
import pandas as pd
import pytest

from kcml_assets.errors import InputError
from kcml_assets.readers.plate_keys import PlateKeys
from kcml_assets.readers.plate_maps import describe_wells, well_name, well_position
from kcml_assets.readers.wells import read_wells

MEASURED = pd.DataFrame({"plate": ["p1", "p1", "p2"], "well": ["A01", "B02", "A01"]})


@pytest.fixture
def file(tmp_path):
    def write(text):
        (path := tmp_path / f"table{len(list(tmp_path.iterdir()))}.csv").write_text(text)
        return path

    return write


def test_spellings_of_a_well():
    assert {well_name(name) for name in ("A1", "A01", "a01", " a001 ", "A-1", "r01c01")} == {"A01"}
    assert (well_name("r32c48"), well_position("AF48"), well_name("z3")) == ("AF48", (32, 48), "Z03")
    assert (well_name("17"), well_position("17")) == ("17", None)


def test_identifiers_stay_text_and_every_row_is_accounted_for(file):
    text = (
        "PLATE,well,Gene,Replicate,area\n12E3,a1,NA,1,#N/A\n00123,A1,,2,inf\n,A2,X,1,3\n00123,A2,Null,2,4\n"
    )
    read = read_wells([file(text)], PlateKeys())
    assert read.wells[["plate", "well", "perturbation"]].to_numpy().tolist() == [
        ["00123", "A01", ""],
        ["00123", "A02", "Null"],
        ["12E3", "A01", "NA"],
    ]
    np.testing.assert_array_equal(read.values, [[np.nan], [4], [np.nan]])
    assert [(kind, item[-9:]) for kind, item, *_ in read.left_out] == [
        ("column", "Replicate"),
        ("row", "v, line 4"),
    ]


def test_an_identifier_under_any_name_is_no_feature_unless_it_is_asked_for(file):
    rows = [f"p{plate},A{n},G{n},{1000 + 7 * n},{n * plate % 5}\n" for plate in (1, 2) for n in range(1, 13)]
    path = file("plate,well,gene,accession,spots\n" + "".join(rows))
    assert list(read_wells([path], PlateKeys()).values) == ["spots"]
    assert list(read_wells([path], PlateKeys(features=("accession",))).values) == ["accession"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("plate,well,area\np,A1,1\np,a01,2\n", "line 2 and .* line 3 are both well A01"),
        ("plate,well,area\np,A1,1\np,A2,2\np,A3,big\n", "line 4, column 'area': 'big'"),
        ("plate,position,area\np,A1,1\n", "no column 'Metadata_Well'.* Set `well`"),
        ("plate,well,cell_count,area\np,A1,-0.3,1\n", "a cell count is negative"),
    ],
)
def test_faults_name_their_place(file, text, message):
    with pytest.raises(InputError, match=message):
        read_wells([file(text)], PlateKeys())


def test_a_map_without_plates_applies_to_each_and_its_unmeasured_wells_are_kept(file):
    wells = describe_wells(
        MEASURED, [file("well_position,gene\nb2,TP53\nA1,Scrambled\n")], PlateKeys(), ["scrambled"], []
    )
    assert wells["role"].tolist() == ["negative", "sample", "negative", "sample"]
    assert wells["measured"].tolist() == [True, True, True, False]
    assert wells[["plate_row", "plate_column"]].iloc[1].tolist() == [2, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("well,gene\nA1,neg\nC3,X\n", "lacks 1 of 3 wells, such as B02 of plate 'p1'"),
        ("well,gene\nA1,neg\nB2,X\nb02,Y\n", "different contents"),
        ("well,gene\nA1,negative\nB2,X\n", "No well is marked 'neg'"),
        ("well,target\nA1,neg\nB2,X\n", "no column 'Metadata_Gene'"),
    ],
)
def test_a_map_that_does_not_fit_is_refused(file, text, message):
    with pytest.raises(InputError, match=message):
        describe_wells(MEASURED, [file(text)], PlateKeys(), ["neg"], [])


def test_a_map_may_not_contradict_the_data(file):
    with pytest.raises(InputError, match="line 3 has 'Y' in well B02 of plate p1, but the data has 'X'"):
        describe_wells(
            MEASURED.assign(perturbation="X"), [file("well,gene\nA1,x\nB2,Y\n")], PlateKeys(), [], []
        )


@pytest.mark.parametrize(
    ("name", "keys", "shape"),
    [
        ("wells/kinome_sirna.csv.gz", PlateKeys("barcode", "well", "GeneSymbol"), (4608, 8)),
        (
            "wells/l1000_LJP005_A375_plate.gct.gz",
            PlateKeys("det_plate", "det_well", "pert_iname"),
            (377, 978),
        ),
        (
            "format_samples/pycytominer_well_profiles.head.csv",
            PlateKeys(perturbation="broad_sample"),
            (2, 452),
        ),
    ],
)
def test_real_files(data, name, keys, shape):
    read = read_wells([data / name], keys)
    assert read.values.shape == shape
    assert "perturbation" in read.wells


def test_a_control_typed_loosely_is_still_a_control():
    marks = ["Scrambled.", "\N{FULLWIDTH LATIN SMALL LETTER S}crambled", "TP53"]
    wells = pd.DataFrame({"plate": "1", "well": ["A01", "A02", "A03"], "perturbation": marks})
    assert describe_wells(wells, [], PlateKeys(), ["scrambled"], [])["role"].tolist() == [
        "negative",
        "negative",
        "sample",
    ]
