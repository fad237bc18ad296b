import pytest

from saltic.crawler.options import CrawlOptions
from saltic.errors import InputError
from saltic.settings import Settings


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"depth": -1}, "--depth must be at least 0"),
        ({"depth": "deep"}, "--depth must be a whole number"),
        ({"timeout": 0}, "--timeout must be more than 0"),
        ({"delay": 1e9}, "--delay must be at most 86,400"),
        ({"max_pages": 10**13}, "--max-pages must be at most 1,000,000,000,000"),
        ({"only_host": 3}, "--only-host must be a list"),
    ],
)
def test_a_bad_option_is_refused_in_plain_words(given, message):
    with pytest.raises(InputError) as caught:
        CrawlOptions.of(**given)
    assert str(caught.value) == message


@pytest.mark.parametrize(
    ("line", "message"),
    [("precision = 'high'", "precision cannot be 'high'"), ("password = 1234", "must be text")],
)
def test_so_is_a_bad_setting(tmp_path, line, message):
    (tmp_path / "saltic.toml").write_text(line)
    with pytest.raises(InputError, match=f"{message}$"):
        Settings.load(tmp_path)
