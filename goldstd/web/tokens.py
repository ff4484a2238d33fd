"""What DRF loads before its own views: researchers' tokens, and that every reply is JSON."""

import hashlib
import secrets
from typing import Any

from django.contrib.auth.models import User
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request

from goldstd.models import ApiToken


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def issue_token(user: User, name: str) -> str:
    """A new token, which can be shown only now."""
    token = f"gs_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(user=user, name=name, sha256=_hashed(token))
    return token


class ResearcherToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        tokens = ApiToken.objects.select_related("user").filter(user__is_active=True)
        if token := tokens.filter(sha256=_hashed(key)).first():
            return token.user, token
        raise AuthenticationFailed("This token is unknown, or was revoked.")


class AlwaysJson(DefaultContentNegotiation):
    """JSON is all that the API renders, so reading the Accept header would only cost time."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type
