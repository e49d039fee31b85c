from verify.claims.tables import Table


def test_a_command_that_newer_toml_reads_as_an_escape_is_refused():
    table = Table({"note": "\x1bta"}, (), ("note",), r'note = "\eta"')
    assert table.text("note") == ""
    assert [error.message[:16] for error in table.errors] == [r"`\eta` is LaTeX,"]
