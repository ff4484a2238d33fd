"""Who may open a study, and finding or making one by name."""

from collections.abc import Callable
from functools import wraps
from inspect import isfunction
from types import ModuleType
from typing import Any, Concatenate, TypeVar

from django.contrib import messages
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from goldstd.core.errors import Conflict, Refusal, check_storable
from goldstd.models import Study

View = Callable[..., HttpResponseBase]
StudyView = Callable[Concatenate[HttpRequest, Study, ...], HttpResponseBase]
S = TypeVar("S", bound=StudyView)


def researchers_only(view: View) -> View:
    """Django's `login_required` would lead on to a form's address, which may be no page."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if request.user.is_authenticated:
            return view(request, **arguments)
        query = {"next": request.get_full_path()}
        if request.method == "POST":
            query = {"next": _page_of_form(request), "unsent": "1"}
        return redirect(reverse("login", query=query))

    return guarded


def _page_of_form(request: HttpRequest) -> str:
    page = request.headers.get("Referer", "")
    return page if url_has_allowed_host_and_scheme(page, {request.get_host()}) else ""


def study_view(view: StudyView) -> View:
    """Turn the address's `<study>` into a study that the logged-in researcher may open.

    Anyone else's is "not found". A refused POST goes back to its page, with the reason.
    """

    @wraps(view)
    def guarded(request: HttpRequest, study: str, **arguments: Any) -> HttpResponseBase:
        found = get_object_or_404(Study.objects.visible_to(request.user), name=study)
        try:
            response = view(request, found, **arguments)
        except Refusal as refusal:
            if request.method != "POST":
                context = {"study": found, "reason": refusal}
                return render(request, "refused.html", context, status=400)
            messages.error(request, str(refusal))
            return redirect(_page_of_form(request) or found)
        response.headers.setdefault("Cache-Control", "private, no-store")
        return response

    return researchers_only(guarded)


def study_page(address: str, name: str, *, post: bool = False, **fixed: Any) -> Callable[[S], S]:
    """Declare a `study_view` under `studies/<study>/`. With `post`, it is only a button's.

    `fixed` are further arguments, for a view with several addresses.
    """

    def declare(view: Any) -> Any:
        guarded = require_POST(study_view(view)) if post else study_view(view)
        view.urls = [path(address, guarded, fixed, name), *getattr(view, "urls", [])]
        return view

    return declare


def pages_in(*modules: ModuleType) -> list[URLPattern]:
    """Their addresses, which are tried in the order that they were declared."""
    views = [each for module in modules for each in vars(module).values() if isfunction(each)]
    return [url for view in dict.fromkeys(views) for url in getattr(view, "urls", [])]


def researcher(request: HttpRequest) -> User:
    """The user behind a request that has passed the login check."""
    assert isinstance(request.user, User)
    return request.user


def administrator() -> User | None:
    """The site's first account."""
    return User.objects.order_by("pk").first()


def study_name(title: str) -> str:
    return _cut_short(title).rstrip("-_")


def _cut_short(title: str) -> str:
    return slugify(title, allow_unicode=True)[:60]


def study_called(name_or_title: str) -> Study | None:
    # A stored name may end in "-" or "_", where a long title was cut.
    names = [_cut_short(name_or_title), study_name(name_or_title)]
    if name_or_title.endswith(("-", "_")):
        names.insert(0, name_or_title.lower())
    found = Study.objects.in_use().in_bulk(names, field_name="name")
    return next((found[name] for name in names if name in found), None)


def find_study(name: str) -> Study:
    """For the command line, which may open every study."""
    if study := study_called(name):
        return study
    known = ", ".join(Study.objects.in_use().order_by("name").values_list("name", flat=True))
    hint = f"The studies here are: {known}." if known else "`import_items` creates one."
    raise Refusal(f"There is no study called “{name}”. {hint}")


def find_researcher(username: str) -> User:
    if user := User.objects.filter(username__iexact=username).first():
        return user
    raise Refusal(f"There is no researcher called “{username}”.")


def create_study(title: str, owner: User | None = None, **settings: Any) -> Study:
    """With no owner, it goes to the installation's first researcher, once there is one."""
    if not (name := settings.pop("name", None)):
        namesake = study_called(title)
        name = namesake.name if namesake else study_name(title)
    if not name:
        raise Refusal("A study's name needs at least one letter or digit.")
    if len(title) > 200:
        raise Refusal("A study's title can have 200 characters at most.")
    check_storable(title, "The title")
    owner = owner or administrator()
    try:
        with transaction.atomic():
            return Study.objects.create(name=name, title=title, owner=owner, **settings)
    except IntegrityError:
        raise Conflict(f"The name “{name}” is taken. Choose another.") from None
