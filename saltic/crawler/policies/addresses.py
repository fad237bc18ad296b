"""Which network addresses a page may send the crawler to."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")


def is_public(address: str) -> bool:
    """Whether `address` is on the open internet. What cannot be read as an address is not."""
    parsed = _parse(address)
    if parsed is None or not parsed.is_global or parsed.is_multicast:
        return False
    return isinstance(parsed, IPv4Address) or parsed in _GLOBAL_UNICAST


def is_local_name(host: str) -> bool:
    """Whether `host` is "localhost", or an address written out."""
    return host == "localhost" or _parse(host) is not None


def is_link_local(address: str) -> bool:
    """Whether `address` is of the kind at which cloud machines hand out their keys."""
    parsed = _parse(address)
    return parsed is not None and parsed.is_link_local


def _parse(address: str) -> IPv4Address | IPv6Address | None:
    """The address that packets would end up at: IPv6 has several ways to wrap an IPv4 one."""
    try:
        parsed = ip_address(address.strip("[]"))
    except ValueError:
        return None
    if isinstance(parsed, IPv4Address):
        return parsed
    if parsed in _NAT64:
        return IPv4Address(parsed.packed[-4:])
    return parsed.ipv4_mapped or parsed.sixtofour or parsed
