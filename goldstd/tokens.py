"""The tokens with which a researcher's scripts use the API."""

import hashlib
import secrets

from django.contrib.auth.models import User
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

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
