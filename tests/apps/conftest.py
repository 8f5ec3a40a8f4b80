import pytest
from playwright.sync_api import sync_playwright
from support.needs import find_browser


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=find_browser(), args=["--disable-gpu"])
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """In a fresh profile, without a network. An error in a script fails the test."""
    profile, errors = browser.new_context(offline=True), []
    profile.on("weberror", lambda error: errors.append(error.error))
    yield profile.new_page()
    profile.close()
    assert not errors
