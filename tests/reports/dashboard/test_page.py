import shutil
from pathlib import Path

import pytest


def test_the_page_in_chromium(isolated):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    scenario = Path(__file__).with_name("scenario.py")
    assert " passed" in isolated("-m", "pytest", "-p", "no:cacheprovider", scenario)
