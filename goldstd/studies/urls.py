from django.contrib.auth.views import LogoutView
from django.urls import path

from goldstd.studies import accounts, api, sizing, views
from goldstd.web.access import pages_in

pages = [
    path("", views.studies, name="studies"),
    path("login/", accounts.Login.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("sign-up/<str:code>/", accounts.sign_up, name="sign-up"),
    path("account/", accounts.account, name="account"),
    path("account/tokens/<int:pk>/revoke/", accounts.revoke_token, name="token-revoke"),
]
study_pages = pages_in(views, sizing)
api_root = [*api.api.urls, *sizing.route.urls]
