"""Using the library's pages in a browser."""

import re

FOR_A_TERMINAL = re.compile(r"(?<!\w)--[a-z]|`|\b(system|settings|capture|workload)\.[a-z]|\b[a-z]+_[a-z]+\b")


def names(tab):
    return tab.locator(".entry .name > :first-child").all_inner_texts()


def row(tab, name):
    return tab.locator(".entry", has=tab.get_by_text(name, exact=True)).first


def click(tab, name, role="button"):
    with tab.expect_navigation():
        tab.get_by_role(role, name=name, exact=True).click()


def click_twice(tab, name):
    """As a slow double click does: the form arrives twice, and the browser drops the first answer."""
    tab.get_by_role("button", name=name, exact=True).evaluate(
        """button => fetch(button.getAttribute("formaction") ?? button.form.getAttribute("action"), {
          method: "POST", body: new URLSearchParams(new FormData(button.form, button)), redirect: "manual",
        }).then(() => {})"""
    )
    click(tab, name)


def restart(tab, served):
    served.stop()
    served.start()
    tab.goto(f"{served.address}library")


def assert_plain(tab):
    assert not (found := FOR_A_TERMINAL.search(tab.locator("main").inner_text())), found
