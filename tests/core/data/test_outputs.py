from coablate.data.outputs import SCHEMAS, csv_text, read_table, table_text


def test_text_is_no_formula_in_the_file_and_comes_back_as_it_was(tmp_path):
    words = ["=1+1", "'=1", "-ish", "@x", "null", "nan", "007", 'a,"b"\nc', "'tis"]
    rows = [dict.fromkeys(SCHEMAS["left_out"].names, word) for word in words]
    (tmp_path / "left_out.csv").write_text(table_text("left_out", rows))
    assert (tmp_path / "left_out.csv").read_text().splitlines()[1].startswith("'=1+1,'=1+1")
    assert read_table(tmp_path / "left_out.csv", SCHEMAS["left_out"]).to_pylist() == rows


def test_a_lone_carriage_return_does_not_end_a_row():
    assert csv_text(["a", "b"], [["x\ry", "z\r\n"]]) == 'a,b\n"x\ry","z\r\n"\n'
