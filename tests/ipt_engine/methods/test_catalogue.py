from scripts.document_methods import PAGE, page


def test_the_documented_catalogue_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run python scripts/document_methods.py"
