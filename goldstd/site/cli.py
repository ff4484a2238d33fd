"""The `goldstd` command."""

import io
import os
import sys

import django
from django.core.management import execute_from_command_line, load_command_class

from goldstd import __version__

HELP = """\
usage: goldstd COMMAND [options]

Build gold standards for image keywords, and score automatic systems against them.

Start
  demo             build the sample studies and serve them
  serve            serve the site, with workers beside it

Run a study
  import_items     add photos, web pages or a data set, creating the study if it is new
  split_items      deal the items into train, dev and test
  run_systems      have the automatic systems, or your own, propose keywords
  runs             list the runs; rename, hide or delete some
  import_run       add keywords that a system proposed elsewhere
  judge            have a model tick the systems' words, as people would
  plan             print the images, people and money that a study needs
  open_task        open a task to people, and print its link
  prolific         make a draft on Prolific, read its statuses, add places and approve
  top_up           ask people about the words of systems that came later
  import_answers   add answers that were collected elsewhere
  undo_import      exclude the answers that an import added
  evaluate         print the scores and agreement

Publish
  freeze           fix a named version of the golds and scores
  release          write a version as a folder that others can browse, cite and score against
  share_version    make or revoke a read-only link to a version
  score            score a run against a release, with no study
  export           write golds, answers, runs or a whole study in another tool's format
  import_bundle    restore a whole study from its export

Other
  annotate         print the keywords of one page, with no study
  build_knowledge  index a corpus for the systems that measure how words relate
  jobs             list a study's jobs; finish, stop or keep one
  worker           do the jobs, apart from the web server
  backup           copy the whole installation into a zip
  restore          restore a backup into a new installation
  changepassword   reset a researcher's password

`goldstd COMMAND --help` gives a command's options, and `goldstd --version` the version.
"""


def use_our_settings() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "goldstd.site.settings")


def set_up_django() -> None:
    use_our_settings()
    django.setup()


def main() -> None:
    # Windows would write a redirected table in its own code page, which lacks our symbols.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        return print(HELP, end="")
    if sys.argv[1:] in (["--version"], ["version"]):
        return print(__version__)
    try:
        if sys.argv[1] == "score":  # Without our settings, which would make a home.
            score = load_command_class("goldstd", "score")
            return score.run_from_argv(["goldstd", *sys.argv[1:]])
        use_our_settings()
        execute_from_command_line(["goldstd", *sys.argv[1:]])
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:  # From the settings, which open the home.
        sys.exit(f"{error.filename or 'GOLDSTD_HOME'}: {error.strerror or error}")
