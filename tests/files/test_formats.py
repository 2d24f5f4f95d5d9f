import csv
import warnings

import made
import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from real_data import DATA, data, rows

import shapestudio as ss
from shapestudio.study.values import Landmark

NAN = np.nan
TRIANGLES = np.array([[[1.5, 2], [30, 4], [5, 60]], [[7, 8], [90.25, 10], [11, 120]]])


def read(tmp_path, name, text, **options):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return ss.read(tmp_path / name, **options)


def shapes(study):
    return np.array([specimen.landmarks for specimen in study.specimens])


def write(study, path, format=None):
    with warnings.catch_warnings(action="ignore", category=ss.LossWarning):
        ss.write(study, path, format)
    return ss.read(path)


def test_tps_quirks(tmp_path):
    text = (
        b"# made somewhere\r\r\nlm=3\tfirst\r\r\n290. -4.03E-002\r\r\n-1 -1\r\r\n1,5\t2,5\r\r\n"
        b'CURVES=1\r\nPOINTS=2\r\n0 0\r\n1 1\r\n"IMAGE=C:\\caf\xe9\\a.JPG"\r\nSCALE=\r\n'
        b"VARIABLES=OrigNum=57\r\n"
        b"LM=2\nNA NA\n-999 -999\nID=7 \nSCALE=0,5\nLM=0\nOUTLINES=1\nPOINTS=3\n0 0\n1 0\n0 1\nID=7"
    )
    study = read(tmp_path, "quirks.dat", text)
    first, short, traced = study.specimens
    assert_array_equal(first.landmarks, [[290, 0.0403], [NAN, NAN], [1.5, -2.5]])
    assert (first.name, first.photo.parts[-2:], first.scale, first.extras) == (
        "first",
        ("café", "a.JPG"),
        None,
        (("VARIABLES", "OrigNum=57"),),
    )
    assert (short.name, short.scale, short.landmarks.shape, len(traced.outline)) == (
        "7",
        0.5,
        (3, 2),
        3,
    )
    assert (
        "fewer than 3 landmarks" in study.notes[0]
        and "Not found: 1 photo (a.JPG)" in study.notes[-1]
    )


def test_tps_lands_on_its_photo_and_writes_back_the_same_numbers(tmp_path):
    (tmp_path / "Pictures").mkdir()
    Image.new("L", (50, 40)).save(tmp_path / "Pictures" / "wing.png")
    study = read(tmp_path, "a.tps", "LM=3\n1 2\n3 4.5\n-5 30\nIMAGE=D:\\old\\WING.PNG\nID=w\n")
    assert_array_equal(shapes(study), [[[1, 38], [3, 35.5], [-5, 10]]])
    ss.write(study, tmp_path / "b.tps")
    assert (
        tmp_path / "b.tps"
    ).read_text() == "LM=3\n1 2\n3 4.5\n-5 30\nIMAGE=Pictures/wing.png\nID=w\n"


@pytest.mark.parametrize(
    "text",
    [
        "id,kind,x1,y1,x2,y2,x3,y3\na,k,1.5,2,30,4,5,60\nb,m,7,8,90.25,10,11,120",
        "\ufeffMy wings;;\r\n\r\n;X1;Y1;X2;Y2;X3;Y3;kind\r\na;1,5;2;30;4;5;60;k\r\n;;;\r\n"
        "b;7;8;90,25;10;11;120;m\r\n",
        'sep=,\nname,kind,1x,1y,2x,2y,3x,3y\na,k,"1,5",2,30,4,5,60\n'
        'b,m,7,8,"90,25",10,11,120\nchecked in May',
        "Id\tkind\tRawCoord1\tRawCoord2\tRawCoord3\tRawCoord4\tRawCoord5\tRawCoord6\ra\tk\t1.5\t2\t30\t4\t5\t60\rb\tm\t7\t8\t90.25\t10\t11\t120".encode(
            "utf-16"
        ),
        "Specimen,kind,Landmark,X,Y\na,k,2,30,4\na,k,1,1.5,2\na,k,3,5,60\na,k,3,5,60\nb,m,1,7,8\n,,2,90.25,10\n,,3,11,120",
        "id,kind,x1,y1,x2,y2,x3,y3\n,,(px),px,,,,\na,k,1.5,2,30,4,5,60\nb,m,7,8,90.25,10,11,120\n"
        "Total,,8.5,10,120.25,14,16,180",
        "kind x1 x2 x3 y1 y2 y3\na k 1.5 30 5 2 4 60\nb m 7 90.25 11 8 10 120",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    study = read(tmp_path, "t.csv", text)
    assert_array_equal(shapes(study), TRIANGLES * [1, -1])
    assert [(s.name, s.labels) for s in study.specimens] == [
        ("a", {"kind": "k"}),
        ("b", {"kind": "m"}),
    ]
    assert_array_equal(shapes(ss.read(tmp_path / "t.csv", y_axis="down")), TRIANGLES)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.nts",
            '"c\n1 2B 6 1 99\na 1.5 -2 30\n-4 5 -60 b 7 -8 99 99 11 -120',
            [TRIANGLES[0], [[7, 8], [NAN, NAN], [11, 120]]],
        ),
        (
            "a.txt",
            "[Individuals]\n1\n[LANDMARKS]\n3\n[dimensions]\n2\n[groups]\ng 1\n[rawpoints]\n"
            "'a\n1.5 -2\n30 -4\n5 -60",
            TRIANGLES[:1],
        ),
        ("a.pts", "version: 1\nn_points: 3\n{\n2.5 3\n31 5\n6 61\n}", TRIANGLES[:1]),
        (
            "a.txt",
            "<shapes type=list>\n<landmarks.pixel nrow=3 >\n\ta b\t1.5\t2\n\tc\t30\t4\n"
            "\td\t5\t60\n</landmarks.pixel>\n</shapes>",
            TRIANGLES[:1],
        ),
        ("a.csv", " ,Area,X,Y\n1,0,1.5,2\n2,0,30,4\n3,0,5,60", TRIANGLES[:1]),
        ("a.txt", "1.5\t2\n30\t4\n5\t60\n", TRIANGLES[:1]),
        (
            "a.csv",
            "scorer,,,s,s,s,s\nindividuals,,,m,m,n,n\nbodyparts,,,nose,nose,nose,nose\ncoords,,,x,y,x,y\ndata,v,1.png,1,2,3,4",
            [[[1, 2]], [[3, 4]]],
        ),
        (
            "a.xml",
            "<dataset><image file='f'><box><part name='10' x='1' y='2'/><part name='9' x='3' "
            "y='4'/></box></image></dataset>",
            [[[3, 4], [1, 2]]],
        ),
        ("a.json", '{"annotations": [{"keypoints": [1, 2, 2, 0, 0, 0]}]}', [[[1, 2], [NAN, NAN]]]),
    ],
)
def test_other_formats(tmp_path, name, text, expected):
    assert_array_equal(shapes(read(tmp_path, name, text)), expected)


def test_points_around_a_loop_are_outlines_only_if_their_starts_do_not_correspond(tmp_path):
    rings, labels = made.outlines(20, 40, 2)
    assert (
        write(made.study_of(ss.align(rings, closed=True).shapes), tmp_path / "a.csv").settings.use
        == ""
    )
    study = write(made.study_of(rings, labels), tmp_path / "a.csv")
    assert ss.sample_of(study).closed
    assert ss.validate(ss.lesson_of(study), "fragments").accuracy == 1


def test_files_of_one_specimen_are_matched_by_landmark_name(tmp_path):
    for name, marks in (("a", "pqr"), ("b", "pr")):
        lines = "".join(f"{mark}\t{ord(mark)}\t1\n" for mark in marks)
        (tmp_path / f"{name}.txt").write_text(
            f"<shapes>\n<landmarks.pixel>\n{lines}</landmarks.pixel>\n</shapes>"
        )
    assert_array_equal(shapes(ss.read(tmp_path))[..., 0], [[112, 113, 114], [112, NAN, 114]])


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.tps", "LM3=1\n1 2 3", "3D"),
        ("a.tps", "LM=2\n1 2 3\n4 5 6", "3D"),
        ("a.csv", "id,x1,y1,z1,x2,y2,z2\na,1,2,3,4,5,6", "3D"),
        ("a.tps", "LM=999999999\n1 2", "line 1: .* limit of 100,000"),
        ("a.nts", "1 999999999 24 0", "limit"),
        ("a.tps", "LM=2\n1 2\n3 x", "line 3: “x” is not a number"),
        ("a.tps", "LM=1\n1 2\n3 4", "1 points are announced, but 2 follow"),
        ("a.csv", 'id,x1,y1,x2,y2\na,"1,234",5,6,7', "line 2: 1,234 may have a decimal comma"),
        ("a.csv", "name,site\na,b", "no landmarks"),
        ("a.csv", "", "empty"),
        ("a.xlsx", "text", "not an XLSX"),
        ("a.xml", '<!DOCTYPE d [<!ENTITY a "b">]><dataset>&a;</dataset>', "not sound XML"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, name, text, words):
    with pytest.raises(ss.ShapeStudioError, match=words):
        read(tmp_path, name, text)


TEXT = (
    st.text(st.sampled_from("aé=+-@'\",;<&1 ."), min_size=1, max_size=6).map(str.strip).filter(bool)
)


@given(made.seeds, TEXT, st.booleans())
@pytest.mark.parametrize(("name", "format"), made.TARGETS)
def test_round_trips(tmp_path_factory, name, format, seed, text, holed):
    rng = np.random.default_rng(seed)
    points = rng.normal(0, 300, (3, 12, 2)).round(0 if name == "a.xml" else 6)
    points[0, 0], points[1, 4] = (-1, 1), NAN if holed else 3
    study = made.study_of(points, [text, "b", text])
    study = study.updated(specimen.but(name=f"n{text}n") for specimen in study.specimens[:2])
    back = write(study, tmp_path_factory.mktemp("trip") / name, format)
    assert_allclose(shapes(back), points, atol=1e-9)
    wordy = name == "a.nts" or format == "morphologika"
    assert [s.name.replace("_", " ").split() for s in back.specimens] == [
        s.name.split() for s in study.specimens
    ]
    if not wordy and name not in ("a.tps", "a.xml"):
        assert [s.labels for s in back.specimens] == [s.labels for s in study.specimens]


@pytest.mark.parametrize(("name", "format"), [("a.csv", None), ("a.xlsx", "long")])
def test_tables_keep_names_scales_flags_and_awkward_columns(tmp_path, name, format):
    labels = {"x1": "a", "scale": "big", "name": "NA", "photo": "=1+1"}
    study = made.study_of(TRIANGLES, scale=0.25, unit="mm", mirrored=True)
    study = ss.Study(
        tuple(s.but(labels=labels) for s in study.specimens),
        ss.Scheme(tuple(map(Landmark, ["tip", "x", "b c"]))),
        tuple(labels),
    )
    back = write(study, tmp_path / name, format)
    first = back.specimens[0]
    assert (back.scheme, first.labels, first.scale, first.unit, first.mirrored) == (
        study.scheme,
        labels,
        0.25,
        "mm",
        True,
    )


def test_text_stays_text_in_spreadsheets(tmp_path):
    study = made.study_of(TRIANGLES, ["=SUM(A1)", "@x"])
    ss.write(study, tmp_path / "a.csv")
    ss.write(study, tmp_path / "a.xlsx")
    assert [row[1] for row in csv.reader((tmp_path / "a.csv").read_text().splitlines())] == [
        "kind",
        "'=SUM(A1)",
        "'@x",
    ]
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active["B2"].data_type == "s"


def test_ktch_reads_the_tps(tmp_path):
    from ktch.io import read_tps

    points = TRIANGLES * [1e-5, 1]
    ss.write(made.study_of(points * [1, -1], scale=5e-6), tmp_path / "a.tps")
    assert_allclose(np.asarray(read_tps(tmp_path / "a.tps")).reshape(2, 3, 2), points)


def test_a_loss_is_said_first_and_a_source_is_not_replaced(tmp_path):
    text = "LM=3\n1 2\n3 4\n5 7\nCURVES=1\nPOINTS=2\n1 1\n2 2\n"
    study = read(tmp_path, "a.tps", text)
    with warnings.catch_warnings(action="error"), pytest.raises(ss.LossWarning, match="curves"):
        ss.write(study, tmp_path / "a.nts")
    with pytest.raises(ss.ShapeStudioError, match="is a source"):
        ss.write(study, tmp_path / "a.tps")
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_an_export_that_fails_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "a.tps").write_text("old")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(ss.ShapeStudioError, match="No space"):
        ss.write(made.study_of(TRIANGLES), tmp_path / "a.tps")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "entry", rows("formats", "INDEX.tsv") if DATA.exists() else [], ids=lambda entry: entry["file"]
)
def test_real_files_give_what_their_index_says(entry):
    path = data("formats", entry["file"])
    if entry["dims"] != "2":
        with pytest.raises(
            ss.ShapeStudioError, match="holds 3D" if entry["dims"] else "holds no landmarks"
        ):
            ss.read(path)
        return
    specimens = ss.read(path).specimens
    paths = [[*s.curves, *([] if s.outline is None else [s.outline])] for s in specimens]
    assert len(specimens) == int(entry["specimens"])
    assert sum(len(path) for own in paths for path in own) == int(entry["curve_points"])
    if "x" in entry["landmarks"]:
        counts = dict(map(int, pair.split("x")) for pair in entry["landmarks"].split(";"))
        assert {n: sum(s.placed.sum() == n for s in specimens) for n in counts} == counts
    else:
        assert shapes(ss.read(path)).shape[1] == int(entry["landmarks"])
        assert sum((~s.placed).sum() for s in specimens) == int(entry["missing_points"])
    first = np.vstack([specimens[0].landmarks, *paths[0]])[0] + (entry["format"] == "ibug PTS")
    assert_allclose(
        abs(first), abs(np.array(entry["first_point"].replace(",", ".").split(), float))
    )
    if entry["specimens_with_scale"]:
        assert sum(s.scale is not None for s in specimens) == int(entry["specimens_with_scale"])


def test_the_fly_wing_tps_lands_where_its_table_does():
    tps, table = (
        ss.read(data("photos", "fly_wings", name)) for name in ("wings.tps", "landmarks.csv")
    )
    assert_allclose(shapes(tps), shapes(table))
