from django.urls import URLPattern, URLResolver, include, path, register_converter
from django.urls.converters import StringConverter

from goldstd.collect.participants import exclude
from goldstd.models import Link, Task
from goldstd.recruit.endings import confirm_withdrawal, restore
from goldstd.recruit.participant import api as taking_part
from goldstd.recruit.participant import images, join_views
from goldstd.recruit.participant import views as participant
from goldstd.recruit.researcher import (
    address_views,
    downloads,
    link_api,
    link_views,
    participant_api,
    participant_views,
    prolific_api,
    prolific_views,
    report_api,
    report_views,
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
    path("address-check/<slug:secret>/", address_views.proof, name="address-proof"),
]
api_root = [
    path("assignments/", taking_part.NextAssignment.as_view()),
    path(
        "assignments/<int:pk>/answer/",
        taking_part.AnswerAssignment.as_view(),
        name="assignment-answer",
    ),
    path("assignments/<int:pk>/report/", taking_part.ReportAssignment.as_view()),
    path("join/<slug:code>/", taking_part.Join.as_view()),
    path("participation/", taking_part.Participation.as_view()),
    path("participation/withdraw/", taking_part.Withdrawal.as_view()),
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
    path("partial-pay/", link_views.download, {"make": downloads.partial_pay}, "link-partial-pay"),
    path("payments/<int:number>/", link_views.mark_paid, name="link-paid"),
    path("prolific/draft/", prolific_views.draft, name="prolific-draft"),
    path("prolific/sync/", prolific_views.sync, name="prolific-sync"),
    path("prolific/export/", prolific_views.upload_export, name="prolific-export"),
    path("prolific/places/", prolific_views.add_places, name="prolific-places"),
    path("prolific/approve/", prolific_views.approve, name="prolific-approve"),
    path("qr.png", address_views.qr_code, name="link-qr"),
    path("invite/<int:invitation>/qr.png", address_views.qr_code, name="invitation-qr"),
    path("invite/", link_views.invite, name="link-invite"),
    path("invite/<int:invitation>/revoke/", link_views.revoke_invitation, name="invitation-revoke"),
]
_person_pages = [
    path("", participant_views.participant, name="participant"),
    *(
        path(f"{verb}/", participant_views.change, {"act": act, "to": to}, f"participant-{verb}")
        for verb, act, to in [
            ("exclude", exclude, "excluded"),
            ("restore", restore, "counted"),
            ("withdraw", confirm_withdrawal, "withdrawn"),
        ]
    ),
    path("erase/", participant_views.erase, name="participant-erase"),
]
_collect_pages: list[URLPattern | URLResolver] = [
    path("", task_views.collect, name="collect"),
    path("plan/", task_views.planning, name="plan"),
    path("address/", address_views.check, name="address-check"),
    path("consent/", task_views.consent, name="consent"),
    path("reports/", report_views.reports, name="reports"),
    path("reports/<int:pk>/hold-back/", report_views.hold_back_reported, name="report-hold-back"),
    path("held-back/<int:pk>/release/", report_views.release_item, name="held-back-release"),
    path("participants/", participant_views.participants, name="participants"),
    path("participants/find/", participant_views.find, name="participant-find"),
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
    path("address/", address_views.AddressCheck.as_view()),
    path("costs/", task_api.Costs.as_view()),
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
    path("links/<int:pk>/partial-pay/", link_api.PartialPay.as_view()),
    path("links/<int:pk>/qr/", address_views.QrCode.as_view()),
    path("links/<int:pk>/prolific/", prolific_api.Overview.as_view()),
    path("links/<int:pk>/prolific/draft/", prolific_api.Draft.as_view()),
    path("links/<int:pk>/prolific/sync/", prolific_api.Sync.as_view()),
    path("links/<int:pk>/prolific/export/", prolific_api.Export.as_view()),
    path("links/<int:pk>/prolific/places/", prolific_api.Places.as_view()),
    path("links/<int:pk>/prolific/approve/", prolific_api.Approve.as_view()),
    path("participants/", participant_api.ParticipantList.as_view()),
    path("participants/find/", participant_api.FindParticipant.as_view()),
    path("participants/<str:pseudonym>/", participant_api.ParticipantDetail.as_view()),
    path("participants/<str:pseudonym>/exclude/", participant_api.Exclude.as_view()),
    path("participants/<str:pseudonym>/restore/", participant_api.Restore.as_view()),
    path("participants/<str:pseudonym>/withdraw/", participant_api.Withdraw.as_view()),
    path("reports/", report_api.ReportList.as_view()),
    path("reports/<int:pk>/hold-back/", report_api.HoldBack.as_view()),
]
