"""Everything that is stored, one file per subject."""

from goldstd.models.accounts import ApiToken as ApiToken
from goldstd.models.accounts import FailedLogin as FailedLogin
from goldstd.models.accounts import SignUpLink as SignUpLink
from goldstd.models.answers import Answer as Answer
from goldstd.models.answers import Assignment as Assignment
from goldstd.models.answers import Participant as Participant
from goldstd.models.ballots import Ballot as Ballot
from goldstd.models.ballots import Promise as Promise
from goldstd.models.items import Item as Item
from goldstd.models.jobs import Job as Job
from goldstd.models.jobs import Worker as Worker
from goldstd.models.runs import Output as Output
from goldstd.models.runs import Round as Round
from goldstd.models.runs import Run as Run
from goldstd.models.runs import TrainedModel as TrainedModel
from goldstd.models.studies import Study as Study
from goldstd.models.vocabulary import CaptionMode as CaptionMode
from goldstd.models.vocabulary import Gold as Gold
from goldstd.models.vocabulary import Split as Split
from goldstd.models.vocabulary import Task as Task
