"""Delimited text as people have it: one small input for each kind of trouble."""

import bz2
import gzip
import io
import lzma

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import regimes
from regimes import RegimesError
from regimes.recording.options import MAX_COLUMNS, MAX_FIELD, Options
from regimes.recording.text import delimited
from regimes.recording.text.dialect import find_layout

ROWS = "1.5,20\n-2.25,7\n3,9\n0.5,11\n"
VALUES = [[1.5, 20], [-2.25, 7], [3, 9], [0.5, 11]]
CLEAN = "a,b\n" + ROWS
NAN = np.nan


def read(text, **options):
    return regimes.read(text.encode() if isinstance(text, str) else text, **options)


def noisy_rows(count, seed=0):
    values = np.random.default_rng(seed).normal(size=(count, 2)).round(2)
    return values, [f"{a},{b}\n" for a, b in values]


SAME_AS_CLEAN = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "    a     b\n  1.5    20 \n-2.25     7\n    3     9\n  0.5    11\n",
    "space after comma": CLEAN.replace(",", ", "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": 'a,b\n"1,5",20\n"-2,25",7\n3,9\n"0,5",11\n',
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r", 2),
    "no last line end": CLEAN.strip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "title": "Pump trial, week 3\n\n" + CLEAN,
    "preamble with numbers": "Device,Acme\nRate,100\nGain,2.5\n\n" + CLEAN,
    "preamble with a row of numbers": "Calibration\n1.02,0.98\n" + CLEAN,
    "sep line": "sep=,\n" + CLEAN,
    "commented header": "# made by savetxt\n# a b\n" + ROWS.replace(",", " "),
    "units": "a,b\nm/s,°C\n" + ROWS,
    "rule under the header": "a,b\n---,---\n" + ROWS,
    "empty rows": "\n\na,b\n\n1.5,20\n,\n-2.25,7\n  \n3,9\n0.5,11\n,\n,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.split()),
    "separator after the data only": "a,b\n" + ROWS.replace("\n", ",\n"),
    "row names of R": '"a","b"\n' + "".join(f'"{at}",{row}\n' for at, row in enumerate(ROWS.split(), 7)),
    "index of pandas": ",a,b\n" + "".join(f"{at},{row}\n" for at, row in enumerate(ROWS.split())),
    "repeated header": CLEAN.replace("3,9", "a,b\n3,9"),
    "comment": CLEAN.replace("3,9", "# battery changed\n3,9"),
    "footer": CLEAN + "End of export\n",
    "totals": CLEAN + "Total,47\n",
    "cut short": CLEAN + "0.7",
    "zeros after a crash": CLEAN + "\0" * 50,
    "zeros after a rotation": "\0" * 300_000 + CLEAN,
    "typed by hand": "a,b\n+1.5,2e1\n−2.25,７\n3.,9%\n.5,11\n",
    "accountants' minus": CLEAN.replace("-2.25", "(2.25)"),
    "units in the cells": "a,b\n" + ROWS.replace(",", " °C,"),
    "semicolon at the end": CLEAN.replace("\n", ";\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("text", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_reads_like_the_clean_file(text):
    recording = read(text)
    assert recording.channels == ("a", "b")
    assert_array_equal(recording.values, VALUES)


@pytest.mark.parametrize("above", ["", "A title\n\n", "Serial: 12,\n-----,\n"])
def test_no_header(above):
    recording = read(above + ROWS)
    assert recording.channels == ("x0", "x1")
    assert_array_equal(recording.values, VALUES)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("0,1", ("0", "1")),
        ("a,a", ("a", "a_2")),
        ('"air\n(°C)", b ', ("air (°C)", "b")),
        ("^a.*$,b*", ("^a.*$_", "b*")),
    ],
)
def test_odd_names(header, names):
    _, rows = noisy_rows(20)
    recording = read(f"{header}\n{''.join(rows)}ERR,1\n", na_values=5)
    assert recording.channels == names
    assert recording.n_rows == 21
    assert recording.to_table().columns == list(names)
    assert recording.column(names[0]).null_count() == 1


def test_numbers_as_names():
    assert read("t,400,410\n0,1.5,3\n1,2.5,1\n2,0.5,2\n3,1,1\n4,2,2\n").channels == ("400", "410")


def test_names_among_several_header_rows():
    text = "TOA5,station,,\nTIMESTAMP,Tmax,Tmin,Wind\nTS,°F,°F,m/s\n,Max,Min,Avg\n"
    recording = read(text + "".join(f"2024-04-06 13:3{at}:00,{row},{at % 3}\n" for at, row in enumerate(ROWS.split())))
    assert recording.channels == ("Tmax", "Tmin", "Wind")
    assert recording.units == {"Tmax": "°F", "Tmin": "°F", "Wind": "m/s"}
    assert recording.first_line == 5


def test_header_line_overrides_the_search():
    assert read("p,q\nr,s\n" + ROWS, header_line=1).channels == ("p", "q")
    assert read(CLEAN, header_line=0).channels == ("x0", "x1")


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (("T (°C)", "x"), "cp1252"),
        (("Température", "Größe µV"), "cp1252"),
        (("Température °C", "x"), "utf-8"),
        (("Температура", "Давление"), "cp1251"),
        (("温度", "湿度"), "shift_jis"),
        (("温度", "湿度"), "utf-8"),
    ],
)
def test_encodings(names, encoding):
    assert read((",".join(names) + "\n" + ROWS).encode(encoding)).channels == names


def test_named_encoding():
    assert read(("温度,湿度\n" + ROWS).encode("gbk"), encoding="gbk").channels == ("温度", "湿度")
    with pytest.raises(RegimesError, match="--encoding"):
        read(CLEAN, encoding="klingon")


@pytest.mark.parametrize("word", ["", "NA", "n/a", "NaN", "null", "None", "#N/A", "#DIV/0!", "-", "?", "inf", "-Inf"])
def test_spellings_of_missing(word):
    recording = read(CLEAN.replace("-2.25", word))
    assert_array_equal(recording.values[:, 0], [1.5, NAN, 3, 0.5])
    assert not recording.notes


def test_a_row_of_missing_values_is_a_sample():
    assert_array_equal(read("a,b\nNA,NA\n1,5\nNA,NA\n\n2,3\n").values, [[NAN, NAN], [1, 5], [NAN, NAN], [2, 3]])
    assert_array_equal(read('a\n1\n""\n3\n').values[:, 0], [1, NAN, 3])


@pytest.mark.parametrize("row", [0, 1, 1500, 2999])
@pytest.mark.parametrize("column", [0, 1])
def test_a_stray_word_costs_one_value(row, column):
    values, rows = noisy_rows(3000)
    rows[row] = f"ERR,{values[row, 1]}\n" if column == 0 else f"{values[row, 0]},ERR\n"
    values[row, column] = NAN
    recording = read("a,b\n" + "".join(rows))
    assert_array_equal(recording.values, values)
    assert "'ERR'" in recording.notes[0]


@pytest.mark.parametrize(("separator", "late"), [(",", "1.5"), (";", "1,5"), (";", "1.5")])
def test_a_late_fraction_among_integers(separator, late):
    rows = "".join(f"{at % 7}{separator}{at % 5}\n" for at in range(5000))
    assert read(f"a{separator}b\n{rows}{late}{separator}2\n").values[-1].tolist() == [1.5, 2]


def test_a_channel_that_starts_late():
    recording = read("a,b\n" + "".join(f"{at % 7},{at % 3 if at > 2000 else ''}\n" for at in range(3000)))
    assert np.isnan(recording.values[:, 1]).sum() == 2001


@pytest.mark.parametrize(
    "text",
    [
        'a,b\n"1,234.5",1\n987.5,2\n',
        "a;b\n1.234,5;1\n987,5;2\n",
        "a;b\n1\u00a0234,5;1\n987,5;2\n",
        "a;b\n1'234.5;1\n987.5;2\n",
    ],
)
def test_thousands(text):
    assert read(text).values[:, 0].tolist() == [1234.5, 987.5]


def test_late_thousands_beside_decimal_commas():
    assert read("a;b\n" + "1,5;2\n2,5;3\n" * 1000 + "1.234;2\n").values[-1, 0] == 1234


@pytest.mark.parametrize("text", ["a\tb\n1,234\t1\n2,500\t2\n", "a,b\n1.234,1\n987,2\n12,1\n455,3\n"])
def test_a_mark_that_may_be_either_is_asked_about(text):
    with pytest.raises(RegimesError, match="--decimal"):
        read(text)
    assert read(text, decimal=",").values[0, 0] in (1.234, 1234)
    assert read(text, decimal=",").values[0, 0] != read(text, decimal=".").values[0, 0]


def test_decimal_commas_between_commas_are_refused():
    text = "a\n1,5\n0,25\n1,75\n0,5\n"
    with pytest.raises(RegimesError, match="--separator"):
        read(text)
    assert read(text, separator=";").values[:, 0].tolist() == [1.5, 0.25, 1.75, 0.5]


def test_a_row_with_a_field_too_many_is_not_trusted():
    values, rows = noisy_rows(50)
    rows[20], values[20] = "1,5,7\n", NAN
    recording = read("a,b\n" + "".join(rows))
    assert_array_equal(recording.values, values)
    assert "line 22" in recording.notes[0]


@pytest.mark.parametrize("remark", ['"two\nlines"', '5" disk', '"never closed', '"a ""b"", c"'])
def test_quotes_in_text(remark):
    values, rows = noisy_rows(40)
    lines = [f"{row.strip()},{remark if at == 9 else 'ok'}\n" for at, row in enumerate(rows)]
    assert_array_equal(read("a,b,remark\n" + "".join(lines)).values, values)


def test_source_rows_lead_back_to_lines():
    text = "Title\na,b\n1,5\n\n2,3\n# pause\n0,4\n"
    recording = read(text)
    assert [text.split("\n")[recording.first_line - 1 + row] for row in recording.source_rows] == ["1,5", "2,3", "0,4"]


def test_long_integers_keep_their_last_digits():
    recording = read("a,b\n" + "".join(f"{2**62 + step},{step % 2}\n" for step in (0, 3, 1, 2)))
    assert np.diff(recording.values[:, 0]).tolist() == [3, -2, 1]


def test_fillers_are_pointed_out_and_can_be_declared():
    values, rows = noisy_rows(100)
    rows[10:20], values[10:20] = ["-9999,off\n"] * 10, NAN
    text = "a,b\n" + "".join(rows)
    assert "-9999 in a" in read(text).notes[-1]
    declared = read(text, na_values=[-9999, "off"])
    assert_array_equal(declared.values, values)
    assert not declared.notes


def test_choosing_columns():
    text = "speed,load,flat,who\n1,5,0,x\n3,2,0,y\n2,4,0,x\n"
    assert read(text).set_aside == {"flat": "constant", "who": "text"}
    assert read(text, channels="flat,speed").channels == ("flat", "speed")
    assert read(text, exclude=["speed"]).channels == ("load",)
    assert read(text, exclude=["speed"]).column("speed").to_list() == [1, 3, 2]
    with pytest.raises(RegimesError, match="Did you mean 'speed'"):
        read(text, channels=["sped"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "only one line of text"),
        ("a,b\n1,2\n1,2\n", "'a' is constant"),
        (b"\x81\x04\x95\x00\x00\x00\x00" * 30, "binary file"),
        (gzip.compress(CLEAN.encode() * 50)[:-20], "damaged"),
        ("1," * MAX_COLUMNS + "1\n", "20,000"),
        ("a,b\n1," + "x" * (MAX_FIELD + 1) + "\n", "field is longer"),
        ("a,b,c\n" + "1,2,x\n2,1,y\n" * 1000 + "1,2," + "x" * (MAX_FIELD + 1) + "\n", "field is longer"),
        (CLEAN + "\nb,a\n" + ROWS, "other column names starts on line 7"),
        ("7" * 3_000_000, "line is longer"),
    ],
    ids=range(10),
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(RegimesError, match=cause):
        read(text)


@pytest.mark.parametrize("seed", range(4))
def test_any_block_size_agrees_with_parsing_cell_by_cell(seed, monkeypatch):
    random = np.random.default_rng(seed)
    _, rows = noisy_rows(4000, seed)
    odd = ["", "NA,1,x", "oops,2,x", "# remark", '1,2,"a\nb"', "1", " 4 , 5 ,x", "NA,NA,", ",,"][: 4 + 2 * seed]
    share = 0.3 if seed == 3 else 0.01
    lines = [
        random.choice(odd) if at and random.random() < share else row.strip() + ",x" for at, row in enumerate(rows)
    ]
    data = ("a,b,c\n" + "\n".join(lines) + "\n").encode()
    layout = find_layout(io.BytesIO(data), Options())
    slow = delimited._parse_cells(data[layout.offset :], layout)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1)
    for source in (data, gzip.compress(data)):
        recording = read(source)
        assert_array_equal(recording.values, slow.frame[:, :2].to_numpy())
        assert_array_equal(recording.source_rows, slow.kept)


@pytest.mark.parametrize("header", ["  Time (s)   Acc X (g)   Acc Y (g)", "# Time (s) Acc_X (g) Acc_Y (g)"])
def test_names_with_spaces_above_aligned_columns(header):
    rows = "".join(f"{row / 10:9.1f}{row**2 % 7:12.2f}{row**2 % 11:12.2f}\n" for row in range(30))
    recording = regimes.read(f"{header}\n{rows}".encode())
    assert [name.replace("_", " ") for name in recording.channels] == ["Acc X (g)", "Acc Y (g)"]


def test_a_stray_word_among_numbers_with_units():
    recording = regimes.read(b"power,load\n71.5 W,3\n[N/A],1\n70.25 W,4\n69 W,2\n")
    assert recording.units == {"power": "W"}
    assert_array_equal(recording.values[:, 0], [71.5, np.nan, 70.25, 69])


@pytest.mark.parametrize("groups", [",hip,,knee,", "part,hip,hip,knee,knee"])
def test_a_row_of_groups_tells_repeated_names_apart(groups):
    rows = "".join(f"{row},{row**2 % 7},{row**2 % 5},{row**2 % 11},{row**2 % 13}\n" for row in range(30))
    recording = regimes.read(f"{groups}\nFrame,X,Y,X,Y\n,mm,mm,mm,mm\n{rows}".encode())
    assert recording.channels == ("hip X", "hip Y", "knee X", "knee Y")
