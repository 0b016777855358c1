import pyarrow as pa

from coablate.data.outputs import SCHEMAS, csv_lines, csv_text, read_table, table_text


def test_text_is_no_formula_in_the_file_and_comes_back_as_it_was(tmp_path):
    words = ["=1+1", "'=1", "-ish", "@x", "null", "nan", "007", 'a,"b"\nc', "'tis"]
    rows = [dict.fromkeys(SCHEMAS["left_out"].names, word) for word in words]
    (tmp_path / "left_out.csv").write_text(table_text("left_out", rows))
    assert (tmp_path / "left_out.csv").read_text().splitlines()[1].startswith("'=1+1,'=1+1")
    assert read_table(tmp_path / "left_out.csv", SCHEMAS["left_out"]).to_pylist() == rows


def test_a_lone_carriage_return_does_not_end_a_row():
    assert csv_text(["a", "b"], [["x\ry", "z\r\n"]]) == 'a,b\n"x\ry","z\r\n"\n'


def test_a_table_of_columns_is_written_as_its_rows_are():
    texts = ["", None, "=1+1", 'a "b", c', "two\nlines\r", "'-x", "plain", "plain"]
    numbers = [0.1, None, -0.0, 0.0, 1e-9, 1.0, -2.5, 1e22]
    table = pa.table([texts, numbers, [True, False] * 4, [None] * 8, range(8)], list("abcde"))
    rows = [list(row.values()) for row in table.to_pylist()]
    assert b"a,b,c,d,e\n" + csv_lines(table) == csv_text("abcde", rows).encode()
    assert csv_lines(table[:0]) == b""
