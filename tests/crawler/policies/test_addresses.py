import pytest

from saltic.crawler.policies.addresses import is_link_local, is_public

PRIVATE = [
    *("127.0.0.1", "127.9.9.9", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.1.1", "100.64.0.1"),
    *("169.254.1.1", "224.0.0.1", "255.255.255.255", "198.18.0.1"),
    *("::", "::1", "fe80::1", "fe80::1%eth0", "fc00::1", "fec0::1", "ff0e::1", "::127.0.0.1"),
    *("::ffff:127.0.0.1", "::ffff:a00:1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:7f00:1::"),
    *("2130706433", "0x7f.1", "127.1", "localhost", ""),
]


@pytest.mark.parametrize("address", PRIVATE)
def test_what_is_not_on_the_internet_is_refused(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800::1", "64:ff9b::5db8:d70e"])
def test_public_addresses_pass(address):
    assert is_public(address)


def test_link_local_is_told_in_every_spelling():
    assert all(map(is_link_local, ["169.254.1.1", "[fe80::1]", "[::ffff:a9fe:101]"]))
    assert not any(map(is_link_local, ["127.0.0.1", "example.org"]))
