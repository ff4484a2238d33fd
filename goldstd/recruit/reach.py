"""Whether the public address leads to this very site."""

import secrets
from pathlib import Path
from typing import TypedDict

from django.conf import settings
from django.urls import reverse

from goldstd.addresses import address_warning, public_url

SECONDS = 5


class AddressCheck(TypedDict):
    """`problem` is empty if a request arrived here. A `warning` is for paid studies."""

    address: str
    problem: str
    warning: str


def check_address() -> AddressCheck:
    return AddressCheck(
        address=settings.GOLDSTD_URL, problem=why_unreachable(), warning=address_warning()
    )


def proof_file(name: str) -> Path:
    """It lies in this home only during a check. A restored copy would share the secret key."""
    return Path(settings.GOLDSTD_HOME) / f"address-check-{name}"


def why_unreachable() -> str:
    """Empty if a request to the public address arrives here."""
    import certifi
    import urllib3
    from urllib3.exceptions import HTTPError, NameResolutionError, SSLError

    if not settings.GOLDSTD_URL_IS_SET:
        return "No public address is set."
    name, proof = secrets.token_hex(12), secrets.token_hex(12).encode()
    proof_file(name).write_bytes(proof)
    try:
        with urllib3.PoolManager(ca_certs=certifi.where(), retries=False, timeout=SECONDS) as pool:
            address = public_url(reverse("address-proof", args=[name]))
            reply = pool.request("GET", address, preload_content=False)
            if reply.read(len(proof)) == proof:
                return ""
    except NameResolutionError:
        return "Its host name is not known."
    except SSLError:
        return "Its HTTPS certificate is missing or not trusted."
    except HTTPError:
        return "Nothing answers there."
    finally:
        proof_file(name).unlink()
    if target := reply.get_redirect_location():
        if target == address:
            return "It redirects to itself. The proxy must send the header X-Forwarded-Proto."
        return f"It redirects to {target.removesuffix(f'address-check/{name}/')[:200]}."
    if reply.status >= 500:
        return f"A server answers there with error {reply.status}."
    return "Another site answers there, or another installation of goldstd."
