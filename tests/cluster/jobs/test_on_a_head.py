from pathlib import Path


def test_the_scenario_passes_on_a_real_head(isolated):
    scenario = Path(__file__).with_name("scenario.py")
    output = isolated("-m", "pytest", "-p", "no:cacheprovider", scenario)
    assert "passed" in output and "skipped" not in output
