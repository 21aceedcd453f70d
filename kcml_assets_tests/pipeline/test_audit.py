import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcml_assets.pipeline.audit import judge, measured_findings, table_findings
from kcml_assets.pipeline.parquet import long_form, read_matrix, write_parquet
from kcml_assets.pipeline.sql import parquet_source
from kcml_assets.pipeline.step import Check, Measure
from kcml_assets.pipeline.table import Table, number, share, single, text

TABLE = Table(
    "t", "", (text("id", "", pattern="GO:\\d+"), share("p", ""), number("x", "", nullable=True)), ("id",)
)


@pytest.mark.parametrize(
    ("change", "broken"),
    [
        ({}, []),
        ({"x": [np.nan, 1]}, []),
        ({"id": ["GO:1", "GO:1"]}, ["(id) is unique"]),
        ({"id": ["GO:1", "GO:2x"]}, ["id matches GO:\\d+"]),
        ({"p": [np.nan, 0.5]}, ["p is not null"]),
        ({"p": [1.01, 0.5]}, ["p is at most 1"]),
        ({"p": [-0.01, 0.5]}, ["p is at least 0"]),
        ({"x": [np.inf, 1]}, ["x is finite"]),
    ],
)
def test_each_kind_of_fault_fails_its_own_expectation(tmp_path, change, broken):
    frame = pd.DataFrame({"id": ["GO:1", "GO:2"], "p": [0.0, 1.0], "x": [-5.0, 5.0]} | change)
    write_parquet(tmp_path / "t", TABLE.columns, frame)
    results = judge(table_findings(duckdb.connect(), parquet_source(tmp_path / "t"), TABLE, TABLE.columns))
    assert [result.expectation for result in results if not result.passed and result.blocking] == broken


@pytest.mark.parametrize(("value", "passed"), [(0.5, True), (0.49, False), (None, True), (np.nan, False)])
def test_a_measure_is_held_to_its_bounds(value, passed):
    check = Check("enough", TABLE, "", at_least=0.5)
    assert judge(measured_findings([check], {check: Measure(value)}))[0].passed is passed


@given(st.integers(1, 9), st.integers(1, 9), st.integers(1, 30))
def test_a_matrix_survives_its_long_form(tmp_path_factory, rows, columns, cells):
    path = tmp_path_factory.getbasetemp() / "matrix"
    values = np.arange(rows * columns, dtype=np.float32).reshape(rows, columns)
    matrix = pd.DataFrame(values, [f"r{9 - n}" for n in range(rows)], [f"c{9 - n}" for n in range(columns)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("kcml_assets.pipeline.parquet.CELLS_A_FRAME", cells)
        write_parquet(path, (text("r", ""), text("c", ""), single("v", "")), long_form(matrix, "r", "c", "v"))
    pd.testing.assert_frame_equal(read_matrix(path, "r", "c", "v"), matrix)
