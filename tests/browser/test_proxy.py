import threading
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from driver import Tab, serving


@pytest.fixture(scope="module")
def behind():
    with serving("--prefix", "/lab/lens") as (address, process):
        yield urlsplit(address), process


@pytest.fixture(params=["", "/lab/lens"], ids=["passing the prefix", "stripping it"])
def proxy(request, behind):
    """Like a bare nginx, it replaces Host and serves nothing outside the prefix."""

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith("/lab/lens"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            with closing(HTTPConnection(behind[0].netloc)) as upstream:
                upstream.request(self.command, self.path.removeprefix(request.param), body, headers)
                answer = upstream.getresponse()
                self.send_response_only(answer.status)
                for header in answer.getheaders():
                    self.send_header(*header)
                self.end_headers()
                return self.wfile.write(answer.read())

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/lab/lens/"
        server.shutdown()


def test_a_link_survives_signing_in_and_pages_work_under_a_prefix(browser, proxy, behind):
    token = behind[0].query.removeprefix("token=")
    tab = Tab(browser, proxy)
    with tab.page.context:
        assert tab.page.goto(proxy + "psth?data=demo-v1").status == 401
        tab.problems.clear()
        tab.page.get_by_label("access token").fill(token)
        tab.page.get_by_role("button", name="Sign in").click()
        assert tab.settle().titles()
        assert tab.page.url.startswith(proxy + "psth?data=demo-v1")
        tab.page.locator("#rail [data-page=overview]").click()
        assert tab.settle().page.url.startswith(proxy + "overview")
        assert (tab.messages(), tab.problems, tab.page.evaluate("document.cookie")) == ([], [], "")
    assert behind[1].log().count(token) == 1  # where it is printed at the start


def test_pickers_saving_and_exports_say_when_the_token_is_no_longer_accepted(browser, behind):
    tab, sentence = Tab(browser, behind[0].geturl()), "The server asks for its token again"
    with tab.page.context as context:
        tab.open("").page.evaluate("spikelens.go('psth?data=demo-v1')")
        tab.settle()
        context.clear_cookies()
        tab.page.get_by_label("Export").first.click()
        tab.page.get_by_role("dialog").get_by_text(sentence).wait_for()
        tab.page.keyboard.press("Escape")
        tab.page.get_by_role("button", name="Save", exact=True).first.click()
        tab.page.get_by_text(sentence).locator("visible=true").first.wait_for()
        tab.page.keyboard.press("Escape")
        tab.page.evaluate("spikelens.act({type: 'set', name: 'bin_ms', value: 50})")
        tab.page.locator("#progress").get_by_text(sentence).wait_for()
        context.request.get(behind[0].geturl())  # signing in from another tab
        tab.page.locator("[data-action=resume]").click()
        assert tab.settle().titles() and not tab.page.locator("#progress").is_visible()
