import pytest

from kcml_assets.errors import InputError
from kcml_assets.study.load import load_study

BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n" for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


def load(folder, text):
    (folder / "kcml.yaml").write_bytes(text.encode())
    return load_study(folder)


def test_identifiers_stay_as_typed_and_empty_sections_take_their_defaults(tmp_path):
    (tmp_path / "w.csv").write_text("x")
    text = "\ufeffscreens:\r\n  s: {wells: w.csv, controls: [Null, NO, 00123, 12E3]}\r\n"
    text += "terms:\r\ncompute: {dask: null}\r\n"
    study = load(tmp_path, text)
    assert study.screens["s"].controls.negative == ("Null", "NO", "00123", "12E3")
    assert (study.terms.min_genes, study.compute.dask) == (100, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nseed: 2\n", "line 2: 'seed' is given twice"),
        ("terms:\n\tmin_genes: 5\n", "Indent with spaces"),
        ("- seed\n", "expected keys and values"),
        ("screens:\n  mine:\n", "screens.mine: give one of"),
        ("terms: {min_genes: 9, max_genes: 3}\n", "min_genes (9) is above max_genes (3)"),
        ("seed: " + "[" * 5000, "nested past the limit"),
        (BOMB, "over the limit"),
        ("#" * 2**21, "over the limit"),
    ],
    ids=range(8),
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=r"kcml\.yaml") as raised:
        load(tmp_path, text)
    assert message in str(raised.value)
