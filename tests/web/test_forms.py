from django import forms

from goldstd.web.forms import EditForm

OPENED = {"title": "Birds", "depth": 20, "notes": "a\n\nb", "shown": False}


class Settings(EditForm, forms.Form):
    title = forms.CharField()
    depth = forms.IntegerField()
    notes = forms.CharField(widget=forms.Textarea)
    shown = forms.BooleanField(required=False)


def sent(stored, **typed):
    page = {"title": "Birds", "depth": "20", "notes": "a\r\n\r\nb"}
    page["as_shown"] = Settings(initial=OPENED)["as_shown"].value()
    return Settings(page | typed, initial=stored)


def test_a_field_that_was_left_alone_keeps_a_colleagues_change():
    theirs = OPENED | {"depth": 30, "notes": "c", "shown": True}
    form = sent(theirs, title="Herons")
    assert form.is_valid()
    assert form.cleaned_data == theirs | {"title": "Herons"}


def test_a_field_that_both_changed_is_refused_once():
    theirs = OPENED | {"depth": 30}
    form = sent(theirs, depth="40")
    assert "someone changed this to “30”" in form.errors["depth"][0]
    again = sent(theirs, depth="40", as_shown=form["as_shown"].value())
    assert again.is_valid()
    assert again.cleaned_data["depth"] == 40


def test_the_same_change_twice_is_no_clash():
    assert sent(OPENED | {"depth": 40}, depth="40").is_valid()


def test_a_script_need_not_say_what_it_was_shown():
    form = Settings({"title": "Herons", "depth": "20", "notes": "x"}, initial=OPENED | {"depth": 9})
    assert form.is_valid()
    assert form.cleaned_data["depth"] == 20
