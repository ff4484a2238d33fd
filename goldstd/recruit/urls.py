from django.urls import include, path

from goldstd.models import Link
from goldstd.recruit.participant import api as taking_part
from goldstd.recruit.participant import screens
from goldstd.recruit.participant import views as participant
from goldstd.recruit.payments import ApprovalList, BonusList, PartialPayList
from goldstd.recruit.researcher import api, link_views, preview, views
from goldstd.web.access import pages_in

_taking_part = [
    path("", participant.next_step, name="take-part"),
    path("answer/<int:pk>/", participant.answer),
    path("report/<int:pk>/", participant.report),
    path("check/<int:number>/", participant.check),
    path("instructions/", participant.instructions),
    path("questions/", participant.reply),
    path("example/", participant.example),
    path("finish/", participant.finish),
    path("more/", participant.more),
    path("withdraw/", participant.withdraw),
]
pages = [
    path("take-part/<slug:token>/", include(_taking_part)),
    path("image/<int:pk>/<slug:secret>/", screens.assignment_image, name="assignment-image"),
    path("join/<slug:code>/", participant.join, name="join"),
    path("address-check/<slug:secret>/", views.address_proof, name="address-proof"),
]
api_root = [
    path("assignments/", taking_part.NextAssignment.as_view()),
    path(
        "assignments/<int:pk>/answer/",
        taking_part.AnswerAssignment.as_view(),
        name="assignment-answer",
    ),
    *taking_part.join_api.urls,
    *taking_part.visit_api.urls,
    *api.urls,
]

# Views that serve several addresses.
_LINK, _PERSON = "collect/links/<int:pk>", "collect/participants/<str:pseudonym>"
_STATES = {"pause": Link.State.PAUSED, "resume": Link.State.ACTIVE, "revoke": Link.State.REVOKED}
_LISTS = {"approvals": ApprovalList, "bonuses": BonusList, "partial-pay": PartialPayList}
study_pages = [
    *pages_in(views, link_views, preview),
    *(
        path(f"{_LINK}/{verb}/", link_views.set_state, {"state": state}, f"link-{verb}")
        for verb, state in _STATES.items()
    ),
    *(
        path(f"{_LINK}/{name}/", link_views.download, {"kind": kind}, f"link-{name}")
        for name, kind in _LISTS.items()
    ),
    *(
        path(f"{_PERSON}/{verb}/", views.change, {"verb": verb}, f"participant-{verb}")
        for verb in views.CHANGES
    ),
]
