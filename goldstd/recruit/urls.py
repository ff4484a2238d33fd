from django.urls import URLPattern, URLResolver, include, path, register_converter
from django.urls.converters import StringConverter

from goldstd.collect.participants import exclude
from goldstd.models import Link, Task
from goldstd.recruit.endings import confirm_withdrawal
from goldstd.recruit.participant import api as participant_api
from goldstd.recruit.participant import images, join_views
from goldstd.recruit.participant import views as participant
from goldstd.recruit.people import restore
from goldstd.recruit.researcher import (
    downloads,
    link_api,
    link_views,
    people_api,
    people_views,
    task_api,
    task_views,
)
from goldstd.recruit.researcher.preview import preview


class TaskConverter(StringConverter):
    regex = "|".join(Task.values)


register_converter(TaskConverter, "task")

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

_STATES = {"pause": Link.State.PAUSED, "resume": Link.State.ACTIVE, "revoke": Link.State.REVOKED}
_link_pages = [
    path("", link_views.link, name="link"),
    path("edit/", link_views.edit_link, name="link-edit"),
    *(
        path(f"{verb}/", link_views.set_state, {"state": state}, name=f"link-{verb}")
        for verb, state in _STATES.items()
    ),
    path("approvals/", link_views.download, {"make": downloads.approvals}, name="link-approvals"),
    path("bonuses/", link_views.download, {"make": downloads.bonuses}, name="link-bonuses"),
    path("everyone/", link_views.download, {"make": downloads.everyone}, name="link-everyone"),
    path("invite/", link_views.invite, name="link-invite"),
    path("invite/<int:invitation>/revoke/", link_views.revoke_invitation, name="invitation-revoke"),
]
_person_pages = [
    path("", people_views.participant, name="participant"),
    path("exclude/", people_views.change, {"act": exclude}, name="participant-exclude"),
    path("restore/", people_views.change, {"act": restore}, name="participant-restore"),
    path(
        "withdraw/", people_views.change, {"act": confirm_withdrawal}, name="participant-withdraw"
    ),
    path("erase/", people_views.erase, name="participant-erase"),
]
_collect_pages: list[URLPattern | URLResolver] = [
    path("", task_views.collect, name="collect"),
    path("plan/", task_views.planning, name="plan"),
    path("consent/", task_views.consent, name="consent"),
    path("reports/", people_views.reports, name="reports"),
    path("reports/<int:pk>/hold-back/", people_views.hold_back_reported, name="report-hold-back"),
    path("participants/", people_views.participants, name="participants"),
    path("participants/find/", people_views.find, name="participant-find"),
    path("participants/<str:pseudonym>/", include(_person_pages)),
    path("links/<int:pk>/", include(_link_pages)),
    path("preview/<slug:of>/", preview, name="preview"),
    path("preview/<slug:of>/<slug:step>/", preview, name="preview"),
    path("preview/<slug:of>/<slug:step>/<int:number>/", preview),
    path("<task:task>/", task_views.progress, name="task-progress"),
    path("<task:task>/open/", task_views.open_task, name="task-open"),
    path("<task:task>/close/", task_views.close, name="task-close"),
    path("<task:task>/instructions/", task_views.briefing, name="briefing"),
    path("<task:task>/new-link/", link_views.new_link, name="link-new"),
]
study_pages = [path("collect/", include(_collect_pages))]
study_api = [
    path("tasks/<task:task>/", task_api.TaskDetail.as_view()),
    path("tasks/<task:task>/open/", task_api.TaskOpen.as_view()),
    path("tasks/<task:task>/close/", task_api.TaskClose.as_view()),
    path("tasks/<task:task>/plan/", task_api.TaskPlan.as_view()),
    path("tasks/<task:task>/ballots/", task_api.BallotList.as_view()),
    path("tasks/<task:task>/instructions/", task_api.Instructions.as_view()),
    path("consents/", task_api.ConsentList.as_view()),
    path("links/", link_api.LinkList.as_view()),
    path("links/<int:pk>/", link_api.LinkDetail.as_view()),
    *(
        path(f"links/<int:pk>/{verb}/", link_api.LinkState.as_view(), {"state": state})
        for verb, state in _STATES.items()
    ),
    path("links/<int:pk>/invitations/", link_api.InvitationList.as_view()),
    path("links/<int:pk>/invitations/<int:invitation>/", link_api.InvitationDetail.as_view()),
    path("links/<int:pk>/approvals/", link_api.Approvals.as_view()),
    path("links/<int:pk>/bonuses/", link_api.Bonuses.as_view()),
    path("links/<int:pk>/everyone/", link_api.Everyone.as_view()),
    path("participants/", people_api.ParticipantList.as_view()),
    path("participants/find/", people_api.FindParticipant.as_view()),
    path("participants/<str:pseudonym>/", people_api.ParticipantDetail.as_view()),
    path("participants/<str:pseudonym>/exclude/", people_api.Exclude.as_view()),
    path("participants/<str:pseudonym>/restore/", people_api.Restore.as_view()),
    path("participants/<str:pseudonym>/withdraw/", people_api.Withdraw.as_view()),
    path("reports/", people_api.ReportList.as_view()),
    path("reports/<int:pk>/hold-back/", people_api.HoldBack.as_view()),
]
