from django.urls import include, path

from goldstd.recruit.participant import api, screens
from goldstd.recruit.participant import views as participant
from goldstd.recruit.researcher import (
    link_views,
    pay_views,
    people_views,
    preview,
    prolific_views,
    task_views,
)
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
    path("address-check/<slug:secret>/", link_views.address_proof, name="address-proof"),
]
api_root = [
    path("assignments/", api.NextAssignment.as_view()),
    path("assignments/<int:pk>/answer/", api.AnswerAssignment.as_view(), name="assignment-answer"),
    *api.join_api.urls,
    *api.visit_api.urls,
    *task_views.task_api.urls,
    *link_views.link_api.urls,
    *pay_views.pay_api.urls,
    *prolific_views.prolific_api.urls,
    *people_views.people_api.urls,
]
study_pages = pages_in(task_views, people_views, link_views, pay_views, prolific_views, preview)
