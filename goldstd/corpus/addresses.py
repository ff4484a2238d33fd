"""Which network addresses may be fetched from."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

Network = IPv4Network | IPv6Network

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Python before 3.11.10 takes most of this reserved block for public.
_PROTOCOL_ASSIGNMENTS = IPv4Network("192.0.0.0/24")


def may_connect(address: str, allowed: Iterable[Network] = ()) -> bool:
    """Whether an IP address is on the public internet, or in one of the allowed networks."""
    ip = _unwrapped(ip_address(address))
    if any(ip in network for network in allowed):
        return True
    if isinstance(ip, IPv6Address):
        return ip.is_global and ip in _GLOBAL_UNICAST
    return ip.is_global and not ip.is_multicast and ip not in _PROTOCOL_ASSIGNMENTS


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 address stands for, if it does."""
    if isinstance(ip, IPv4Address):
        return ip
    if ip in _NAT64:
        return IPv4Address(ip.packed[-4:])
    return ip.ipv4_mapped or ip.sixtofour or ip
