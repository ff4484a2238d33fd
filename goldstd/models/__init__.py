"""Everything that is stored, one file per subject."""

# ruff: noqa: F401
# mypy: implicit-reexport
from goldstd.models.accounts import ApiToken, FailedLogin, SignUpLink
from goldstd.models.answers import Answer, AnswerImport, Assignment, Erasure, Participant
from goldstd.models.ballots import Ballot, Promise
from goldstd.models.enrolments import Enrolment, Question, QuestionReply, Report, WithdrawalRequest
from goldstd.models.golds import GoldEdit, GoldRule, TextGold, Version
from goldstd.models.items import ImportNote, Item
from goldstd.models.jobs import Derived, Job, Worker
from goldstd.models.links import Briefing, Consent, Invitation, Link
from goldstd.models.prolific import PaymentList, ProlificStudy, Submission
from goldstd.models.releases import FormerPicture, ShareLink
from goldstd.models.runs import Endpoint, Judge, Judgement, Output, Reply, Round, Run, TrainedModel
from goldstd.models.studies import CaptionMode, Gold, Split, Study, Task
