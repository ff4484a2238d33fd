"""`goldstd` itself, before any of its commands."""

import pkgutil
import re
from importlib.metadata import version

from goldstd.management import commands


def test_help_lists_our_commands_and_djangos_go_on_working(command):
    listed = re.findall(r"^  (\w+)  ", command("--help").stdout, re.MULTILINE)
    ours = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    assert sorted(listed) == sorted([*ours, "changepassword"])
    assert "usage: goldstd flush" in command("flush", "--help").stdout


def test_the_version_is_ours(command):
    assert command("--version").stdout == f"{version('goldstd')}\n"


def test_redirected_output_is_utf_8_whatever_the_code_page(installation):
    installation.env["PYTHONIOENCODING"] = "cp1252"
    assert installation.python("print('\\u2217')") == "∗"
