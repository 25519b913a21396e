"""Helpers for driving the page in Chromium with a phone's viewport."""

from contextlib import contextmanager

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
TIMEOUT_MS = 180_000


@contextmanager
def open_page(browser, url, width=390, height=844):
    """Yield the page, and assert on exit that it had no errors or cross-origin requests."""
    context = browser.new_context(
        viewport={"width": width, "height": height},
        is_mobile=True,
        has_touch=True,
        ignore_https_errors=True,
    )
    context.set_default_timeout(TIMEOUT_MS)
    expect.set_options(timeout=TIMEOUT_MS)
    errors, page = [], context.new_page()
    page.on("pageerror", errors.append)
    page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
    page.on(
        "request",
        lambda request: request.url.startswith((url, "blob:")) or errors.append(request.url),
    )
    # Register the listener early: it starts asynchronously, and could miss the first dialog.
    page.on("filechooser", lambda chooser: None)
    try:
        page.goto(url)
        yield page
    finally:
        context.close()
    assert not errors


def get_button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def wait_for_result_row(page, action):
    with page.expect_response("**/measure") as response:
        action()
    expect(page.locator("#result h2").first).to_be_visible()
    return response.value.json()["row"]
