"""Every string that a participant can see is marked, translated and compiled."""

import ast
import gettext
import io
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from django.core.management import call_command
from django.template.base import Lexer, TokenType
from selectolax.lexbor import LexborHTMLParser

from goldstd.recruit.texts import TRANSLATIONS
from tests.outside import missing

ROOT = Path(__file__).parents[2]
FOLDERS = sorted(folder.name for folder in (ROOT / "goldstd/locale").glob("*/"))
PYTHON = [
    *(ROOT / "goldstd/recruit/participant").glob("*.py"),
    *(ROOT / f"goldstd/recruit/{name}.py" for name in ("joining", "steps", "visits")),
    ROOT / "goldstd/collect/answers.py",
]


def tool(*arguments, **how):
    if not shutil.which(arguments[0]):
        missing("needs gettext")
    return subprocess.run(arguments, check=True, capture_output=True, **how).stdout


def messages(compiled):
    """By the English string, or by that and the number of a plural form."""
    found = gettext.GNUTranslations(io.BytesIO(compiled))._catalog
    return {key: text for key, text in found.items() if key}


def catalogue(folder, ending="mo"):
    return ROOT / f"goldstd/locale/{folder}/LC_MESSAGES/django.{ending}"


def english(key):
    return key if isinstance(key, str) else key[0]


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """What Django's own `makemessages` finds in the source."""
    tool("xgettext", "--version")
    copy = tmp_path_factory.mktemp("source")
    for folder in ("goldstd", "templates"):
        left_out = shutil.ignore_patterns("locale", "__pycache__")
        shutil.copytree(ROOT / folder, copy / folder, ignore=left_out)
    (copy / "locale").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(copy)
        patch.setattr("django.conf.settings.LOCALE_PATHS", [])
        call_command("makemessages", locale=["en"], verbosity=0)
    filled = tool("msgen", copy / "locale/en/LC_MESSAGES/django.po")
    return set(map(english, messages(tool("msgfmt", "-f", "-o", "-", "-", input=filled))))


def test_the_eleven_languages_are_there():
    assert {"es", "de", "fr", "it", "pt", "pl", "ru", "tr", "ar", "zh-hans", "ja"} <= {
        *TRANSLATIONS
    }


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_marked_string_is_translated_and_compiled(marked, folder):
    committed = messages(catalogue(folder).read_bytes())
    # This leaves out what is empty or fuzzy, and checks the number of plural forms.
    assert committed == messages(tool("msgfmt", "-c", "-o", "-", catalogue(folder, "po")))
    assert set(map(english, committed)) == marked
    assert all(text and text != english(key) for key, text in committed.items())


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_translation_has_the_placeholders_and_markup_of_its_english(folder):
    def marks(text):  # Templates do not escape a translation, and put some in attributes.
        return sorted(re.findall(r'%\(\w+\)s|%|\{\w+\}|</?\w*>?|"|\n|&', text))

    for key, text in messages(catalogue(folder).read_bytes()).items():
        wanted = marks(english(key))
        if folder == "ar" and key[1] in (1, 2):  # The noun's own form says "one" or "two".
            wanted.remove("%(number)s")
        assert marks(text) == wanted, text


@pytest.mark.parametrize(
    "template", sorted((ROOT / "templates/recruit/participant").iterdir()), ids=lambda p: p.name
)
def test_no_template_has_unmarked_words(template):
    source = re.sub(r"{% blocktranslate.*?endblocktranslate %}", "", template.read_text())
    tokens = Lexer(source.replace("{% block layout %}task", "")).tokenize()
    page = LexborHTMLParser("".join(t.contents for t in tokens if t.token_type is TokenType.TEXT))
    said = [page.root.text()]
    for node in page.css("*"):
        names = ("alt", "title", "placeholder", "aria-label")
        said += [node.attributes.get(name) or "" for name in names]
    assert not re.findall("[A-Za-z]+", " ".join(said))
    tags = " ".join(t.contents for t in tokens if t.token_type is not TokenType.TEXT)
    assert not re.findall(r"""(?:=|default:)["'][A-Z].*?["']""", tags)


def test_the_script_has_no_words_of_its_own():
    script = re.sub(r"// .*", "", (ROOT / "static/take-part.js").read_text())
    assert not re.findall(r"""(?:say\(|textContent ?[=:] ?)["'][^"']""", script)
    assert not re.findall(r"""["`][^"`\n]*\b[A-Z][a-z]+ [a-z]+\b""", script)


@pytest.mark.parametrize("path", PYTHON, ids=lambda path: path.name)
def test_no_refusal_or_notice_is_unmarked(path):
    def unmarked(node):
        if isinstance(node, ast.Constant):
            is_sentence = isinstance(node.value, str) and re.search(r"[A-Z][a-z]+ \w", node.value)
            return [node.value] if is_sentence else []
        called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        # The last of these describe the API to programmers.
        if is_docstring or re.fullmatch(r"_|n?gettext\w*|option|extend_schema|\w+Field", called):
            return []
        return [text for child in ast.iter_child_nodes(node) for text in unmarked(child)]

    # With no link there is no language, and the other is in the API's description.
    allowed = {"There is no such link.", "The token from joining."}
    assert set(unmarked(ast.parse(path.read_text()))) <= allowed
