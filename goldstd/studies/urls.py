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
api_root = [
    path("studies/", api.StudyList.as_view()),
    path("deletions/", api.DeletionList.as_view()),
]
study_api = [
    path("", api.StudyDetail.as_view()),
    path("members/<str:username>/", api.Member.as_view()),
    path("member-links/", api.InvitationList.as_view()),
    path("member-links/<int:pk>/", api.InvitationDetail.as_view()),
]
