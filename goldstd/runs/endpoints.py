"""What the browser and the API may have the server call or load (rule 17).

The command line is not bound by this: it asks from its own process, with its own key.
"""

from collections.abc import Mapping
from typing import Any

from django.conf import settings

from annotator._vlm import local
from annotator._vlm.questions import address
from goldstd.errors import Refusal
from goldstd.wording import listed


def allowed_endpoints() -> list[str]:
    try:
        return [address(typed) for typed in settings.GOLDSTD_ENDPOINTS]
    except ValueError as error:
        raise Refusal(f"This site's GOLDSTD_ENDPOINTS needs mending. {error}") from None


def check_allowed(parameters: Mapping[str, Any]) -> None:
    if where := parameters.get("endpoint"):
        if where not in allowed_endpoints():
            raise Refusal(
                f"This site may not call {where}. Whoever runs it can allow that address in "
                "GOLDSTD_ENDPOINTS, or run the system from the command line."
            )
    elif parameters.get("model") not in local.MODELS:
        raise Refusal(
            f"Without an endpoint, this site runs {listed(local.MODELS, 'or')}. "
            "Another model can be run from the command line."
        )
