from django.urls import include, path

from goldstd.recruit.participant import api as participant_api
from goldstd.recruit.participant import images, join_views
from goldstd.recruit.participant import views as participant

_taking_part = [
    path("", participant.next_step, name="take-part"),
    path("answer/<int:pk>/", participant.answer),
    path("report/<int:pk>/", participant.report),
    path("check/<int:number>/", participant.check),
    path("instructions/", participant.instructions),
    path("example/", participant.example),
    path("finish/", participant.finish),
    path("more/", participant.more),
    path("withdraw/", participant.withdraw),
]
pages = [
    path("take-part/<slug:token>/", include(_taking_part)),
    path("image/<int:pk>/<slug:secret>/", images.assignment_image, name="assignment-image"),
    path("join/<slug:code>/", join_views.join, name="join"),
]
api_root = [
    path("assignments/", participant_api.NextAssignment.as_view()),
    path(
        "assignments/<int:pk>/answer/",
        participant_api.AnswerAssignment.as_view(),
        name="assignment-answer",
    ),
    path("assignments/<int:pk>/report/", participant_api.ReportAssignment.as_view()),
    path("join/<slug:code>/", participant_api.Join.as_view()),
    path("participation/", participant_api.Participation.as_view()),
    path("participation/withdraw/", participant_api.Withdrawal.as_view()),
]
