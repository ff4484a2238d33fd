from django.contrib.auth.views import LogoutView
from django.urls import path

from goldstd.access import pages_in
from goldstd.studies import account_views, api, views

pages = [
    path("", views.studies, name="studies"),
    path("login/", account_views.Login.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("sign-up/<str:code>/", account_views.sign_up, name="sign-up"),
    path("account/", account_views.account, name="account"),
    path("account/tokens/<int:pk>/revoke/", account_views.revoke_token, name="token-revoke"),
]
study_pages = pages_in(views)
api_root = api.api.urls
