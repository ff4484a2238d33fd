"""The API of versions, releases, read-only links, exports and bundles.

A file is downloaded by one function, whether a page or a program asks for it.
"""

from io import BytesIO

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from goldstd.models import Job, ShareLink, Study, Version
from goldstd.publish import versions as stored
from goldstd.publish.exports.formats import ExportRequest
from goldstd.publish.exports.jobs import export_file, export_jobs, start_export
from goldstd.publish.freezing import NewVersion, start_freezing
from goldstd.publish.releases import jobs as releases
from goldstd.publish.releases.details import Details, NewLink
from goldstd.publish.restoring import BundleFile, restoring_jobs, start_restoring
from goldstd.results.showing import download
from goldstd.web.access import study_page
from goldstd.web.routes import JobSerializer, Routes


class VersionSerializer(serializers.ModelSerializer[Version]):
    """`sha256` is the checksum of its file."""

    class Meta:
        model = Version
        fields = ["name", "frozen", "sha256"]


class ShareLinkSerializer(serializers.ModelSerializer[ShareLink]):
    """`job` makes its pages, and its result has the warnings."""

    url = serializers.CharField(source="address")
    ready = serializers.SerializerMethodField()
    job = serializers.SerializerMethodField()

    class Meta:
        model = ShareLink
        fields = ["id", "name", "url", "ready", "details", "created", "job"]

    def get_ready(self, link: ShareLink) -> bool:
        return releases.is_ready(link)

    def get_job(self, link: ShareLink) -> int | None:
        return job.pk if (job := releases.last_job(link)) else None


class ExportSerializer(JobSerializer):
    """An export and its job. Once `state` is `done`, its file is at `exports/ID/file/`."""

    request = serializers.DictField(source="arguments")

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "request"]


versions = Routes("versions", VersionSerializer)
shares = Routes("versions", ShareLinkSerializer)
exports = Routes("exports", ExportSerializer)
bundles = Routes("imports", prefix="bundles/")


@versions("GET versions/")
def list_versions(study: Study) -> QuerySet[Version]:
    """The frozen versions, newest first."""
    return study.versions.defer("summary").order_by("-frozen", "-pk")


@versions("POST versions/")
def freeze_a_version(study: Study, given: NewVersion) -> Job:
    """Freeze the golds and scores as they are now."""
    return start_freezing(study, **vars(given))


@versions("GET versions/<str:name>/")
def get_version(study: Study, name: str) -> Version:
    """A frozen version."""
    return get_object_or_404(study.versions, name=name)


@versions("DELETE versions/<str:name>/")
def remove_version(study: Study, name: str) -> None:
    """Delete it, with its releases and their links."""
    stored.delete_version(get_version(study, name))


@versions("GET versions/<str:name>/file/", media="application/json")
@study_page("golds/versions/<str:name>/file/", "version-file")
def get_version_file(request: HttpRequest, study: Study, name: str) -> FileResponse:
    """The golds and scores, in the very bytes that the checksum is of."""
    version = get_version(study, name)
    file = BytesIO(stored.version_bytes(version))
    return FileResponse(file, as_attachment=True, filename=stored.file_name(version))


@versions("GET versions/<str:name>/<slug:gold>/files/<str:file>")
@study_page("golds/versions/<str:name>/<slug:gold>/files/<str:file>", "version-exhibit")
def get_version_exhibit(
    request: HttpRequest, study: Study, name: str, gold: str, file: str
) -> HttpResponse:
    """A frozen table, chart or methods paragraph, by the dashboard's name; or `all.zip`."""
    if not (report := stored.report_of(get_version(study, name), gold)):
        raise Http404("This version has no scores against that gold.")
    return download(report, file)


@versions("POST versions/<str:name>/releases/")
def make_a_release(study: Study, name: str, given: Details) -> Job:
    """Make a release. Once its job is done, the job's id leads to its zip."""
    return releases.start_release(get_version(study, name), given)


@versions("GET releases/<int:pk>/file/", media="application/zip")
@study_page("golds/releases/<int:pk>/file/", "release-file")
def get_release_file(request: HttpRequest, study: Study, pk: int) -> FileResponse:
    """The zip that this job made."""
    return releases.zip_to_serve(get_object_or_404(releases.release_jobs(study), pk=pk)).response()


@shares("GET versions/<str:name>/shares/")
def list_shares(study: Study, name: str) -> QuerySet[ShareLink]:
    """The version's read-only links."""
    return get_version(study, name).share_links.order_by("pk")


@shares("POST versions/<str:name>/shares/", status=202)
def share_a_version(study: Study, name: str, given: NewLink) -> ShareLink:
    """Make a link that anyone can read the version's release by."""
    return releases.start_sharing(get_version(study, name), given, given.name)[0]


@shares("GET versions/<str:name>/shares/<int:pk>/")
def get_share(study: Study, name: str, pk: int) -> ShareLink:
    """A read-only link."""
    return get_object_or_404(list_shares(study, name), pk=pk)


@shares("DELETE versions/<str:name>/shares/<int:pk>/")
def revoke_share(study: Study, name: str, pk: int) -> None:
    """Revoke it."""
    releases.revoke(get_share(study, name, pk))


@exports("GET exports/")
def list_exports(study: Study) -> QuerySet[Job]:
    """The study's exports, newest first. Only the newest of each kind keeps its file."""
    return export_jobs(study)


@exports("POST exports/")
def make_an_export(study: Study, given: ExportRequest) -> Job:
    """Make an export."""
    return start_export(study, given)


@exports("GET exports/<int:pk>/")
def get_export(study: Study, pk: int) -> Job:
    """How far an export has come."""
    return get_object_or_404(export_jobs(study), pk=pk)


@exports("GET exports/<int:pk>/file/")
@study_page("exchange/exports/<int:pk>/file/", "export-file")
def get_export_file(request: HttpRequest, study: Study, pk: int) -> FileResponse:
    """A finished export's file. A format of several files comes as a zip."""
    return export_file(get_export(study, pk)).response()


@bundles("POST")
def restore_a_bundle(user: User, given: BundleFile) -> Job:
    """Restore a study from a bundle. Follow the job at `bundles/ID/`."""
    return start_restoring(given.file, given.name, user)


@bundles("GET <int:pk>/")
def get_bundle_job(user: User, pk: int) -> Job:
    """How far your bundle has been restored. Once it is `done`, `result.study` is its name."""
    return get_object_or_404(restoring_jobs(user), pk=pk)
