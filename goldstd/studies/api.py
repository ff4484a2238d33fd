from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from rest_framework import serializers

from goldstd.models import Job, SignUpLink, Study
from goldstd.models.studies import check_cutoffs
from goldstd.recruit.texts import is_translated
from goldstd.studies import changes, tasks
from goldstd.web.routes import Routes


class StudySerializer(serializers.ModelSerializer[Study]):
    """`translated` is false if participants' pages will be in English for lack of a translation."""

    language = serializers.CharField(
        source="language_tag", max_length=35, required=False, help_text="A BCP 47 tag."
    )
    translated = serializers.SerializerMethodField()
    cutoffs = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=100),
        required=False,
        validators=[check_cutoffs],
    )
    owner = serializers.CharField(source="owner.username", read_only=True)
    members = serializers.SlugRelatedField[Any]("username", many=True, read_only=True)

    class Meta:
        model = Study
        fields = ["name", *(name.removesuffix("_tag") for name in changes.SETTINGS)]
        fields += ["translated", "simulated", "owner", "members", "created"]
        read_only_fields = ["name", "created"]

    def get_translated(self, study: Study) -> bool:
        return is_translated(study.language)


class MemberLinkSerializer(serializers.ModelSerializer[SignUpLink]):
    class Meta:
        model = SignUpLink
        fields = read_only_fields = ["id", "url", "expires"]


class DeletionSerializer(serializers.ModelSerializer[Job]):
    title = serializers.CharField(source="study.title", read_only=True)

    class Meta:
        model = Job
        fields = ["title", "state", "error", "created"]


api = Routes("studies", gives=StudySerializer)


@api("GET /studies/")
def list_studies(user: User) -> QuerySet[Study]:
    """The studies that you own or were added to."""
    return Study.objects.visible_to(user).prefetch_related("owner", "members").order_by("pk")


@api("POST /studies/", takes=StudySerializer, status=201)
def add_study(user: User, given: dict[str, Any]) -> Study:
    """Create a study. Its name comes from its title."""
    return changes.new_study(owner=user, **given)


@api("GET")
def get_study(study: Study) -> Study:
    """A study's settings."""
    return study


@api("PATCH", takes=StudySerializer)
def change_study(study: Study, given: dict[str, Any]) -> Study:
    """Change the settings given, and no others. 409 for one that answers depend on.

    A wider `annotated` starts a job that adds the new items to the open tasks.
    """
    changes.change_settings(study, given)
    return study


@api("GET /deletions/", gives=DeletionSerializer)
def list_deletions(user: User) -> QuerySet[Job]:
    """The studies that you deleted and that are not yet wholly erased."""
    return tasks.unfinished_deletions(user)


api("DELETE")(tasks.delete_study)
api("PUT members/<str:username>/")(changes.add_member)
api("DELETE members/<str:username>/")(changes.remove_member)
api("GET member-links/", gives=MemberLinkSerializer)(changes.open_invitations)
api("POST member-links/", gives=MemberLinkSerializer, status=201)(changes.invite_researcher)
api("DELETE member-links/<int:pk>/")(changes.revoke_member_link)
