"""Everything that is stored, one file per subject."""

from goldstd.models.accounts import ApiToken as ApiToken
from goldstd.models.accounts import FailedLogin as FailedLogin
from goldstd.models.accounts import SignUpLink as SignUpLink
from goldstd.models.answers import Answer as Answer
from goldstd.models.answers import AnswerImport as AnswerImport
from goldstd.models.answers import Assignment as Assignment
from goldstd.models.answers import Erasure as Erasure
from goldstd.models.answers import Participant as Participant
from goldstd.models.ballots import Ballot as Ballot
from goldstd.models.ballots import Promise as Promise
from goldstd.models.enrolments import Enrolment as Enrolment
from goldstd.models.enrolments import Report as Report
from goldstd.models.enrolments import WithdrawalRequest as WithdrawalRequest
from goldstd.models.golds import GoldEdit as GoldEdit
from goldstd.models.golds import GoldRule as GoldRule
from goldstd.models.golds import TextGold as TextGold
from goldstd.models.golds import Version as Version
from goldstd.models.items import ImportNote as ImportNote
from goldstd.models.items import Item as Item
from goldstd.models.jobs import Derived
from goldstd.models.jobs import Job as Job
from goldstd.models.jobs import Worker as Worker
from goldstd.models.links import Briefing as Briefing
from goldstd.models.links import Consent as Consent
from goldstd.models.links import Invitation as Invitation
from goldstd.models.links import Link as Link
from goldstd.models.prolific import PaymentList as PaymentList
from goldstd.models.prolific import ProlificStudy as ProlificStudy
from goldstd.models.prolific import Submission as Submission
from goldstd.models.releases import FormerPicture as FormerPicture
from goldstd.models.releases import ShareLink as ShareLink
from goldstd.models.runs import Output as Output
from goldstd.models.runs import Reply as Reply
from goldstd.models.runs import Round as Round
from goldstd.models.runs import Run as Run
from goldstd.models.runs import TrainedModel as TrainedModel
from goldstd.models.studies import CaptionMode, Gold, Split, Task
from goldstd.models.studies import Study as Study
