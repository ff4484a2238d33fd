import subprocess
import sys

from goldstd.files.scratch import scratch_folder

KILLED = """
import os, pathlib, sys
from goldstd.files.scratch import scratch_folder
with scratch_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "half").write_text("of an export")
    os._exit(1)
"""


def test_a_killed_processs_folder_is_cleared_and_a_living_ones_is_not(tmp_path):
    with scratch_folder(tmp_path) as living:
        subprocess.run([sys.executable, "-c", KILLED, tmp_path])
        assert len(list(tmp_path.glob("*/half"))) == 1
        with scratch_folder(tmp_path):
            assert (list(tmp_path.glob("*/half")), living.is_dir()) == ([], True)
    assert list(tmp_path.iterdir()) == []
