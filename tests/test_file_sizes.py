from saltic.file_sizes import file_size


def test_a_size_has_the_unit_that_it_rounds_to():
    sizes = (1, 999, 1000, 999_499, 999_999, 1_449_000, 999_990_000, 2 * 10**12)
    expected = ["1 byte", "999 bytes", "1 kB", "999 kB", "1.0 MB", "1.4 MB", "1.0 GB", "2.0 TB"]
    assert list(map(file_size, sizes)) == expected
