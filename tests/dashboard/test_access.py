import logging
import re
import socket
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from driver import serving
from synthetic import planted_session

from spikelens import InputError
from spikelens.dashboard import server
from spikelens.dashboard.access import Access
from spikelens.dashboard.controller.catalog import Catalog

TOKEN = "a-token-for-the-tests-only"


@pytest.fixture(scope="module")
def closed():
    return server.guarded_app(Catalog([planted_session()]), Access(TOKEN))


@pytest.fixture(scope="module")
def local():
    return server.guarded_app(Catalog([planted_session()]), Access()).test_client()


def signed_in(app):
    client = app.test_client()
    client.get(f"/?token={TOKEN}")
    return client


def test_without_the_token_no_route_but_health_answers(closed):
    client = closed.test_client()
    assert client.get("/health").text == "ok\n"
    client.set_cookie("spikelens-80", "forged")
    routes = [(re.sub("<.*?>", "x", rule.rule), rule.methods) for rule in closed.url_map.iter_rules()]
    assert len(routes) > 10
    for path, methods in [*routes, ("/assets/theme.css", ["GET"]), ("/health/../_dash-layout", ["GET"])]:
        for method in methods:
            for query, headers in [("", {}), ("?token=wröng", {"Authorization": "Bearer wrong"})]:
                answer = client.open(path + query, method=method, headers=headers)
                assert answer.status_code == 401, (method, path)


def test_the_token_is_exchanged_for_a_cookie_and_leaves_the_address_and_the_log(closed, caplog):
    client = closed.test_client()
    with caplog.at_level(logging.DEBUG, "spikelens"):
        answer = client.get(f"/psth?label=a+b&token={TOKEN}", headers={"X-Forwarded-Proto": "https"})
    assert (answer.status_code, answer.location) == (303, "./psth?label=a+b")
    cookie = answer.headers["Set-Cookie"]
    assert all(part in cookie for part in ("HttpOnly", "SameSite=Lax", "Secure"))
    assert "Signed in" in caplog.text
    assert TOKEN not in cookie + caplog.text
    assert client.get("/_dash-layout").status_code == 200


def test_the_form_and_a_bearer_header_work_too(closed):
    assert closed.test_client().get("/", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
    client = closed.test_client()
    assert "not the access token" in client.post("/", data={"token": "wrong"}).text
    assert client.post("/", data={"token": f" {TOKEN} "}, follow_redirects=True).status_code == 200


@pytest.mark.parametrize(
    ("host", "token", "prefix", "needed"),
    [
        ("127.0.0.1", False, "/", False),
        ("::1", False, "", False),
        ("0.0.0.0", False, "/", True),
        ("", False, "/", True),
        ("lab.example.org", False, "/", True),
        ("127.0.0.1", True, "/", True),
        ("127.0.0.1", False, "lab", True),
    ],
)
def test_when_a_token_is_required(host, token, prefix, needed):
    assert (server.access_for(host, token, prefix).token is not None) == needed


def test_a_given_token_is_used_but_never_printed_and_a_short_one_is_refused(monkeypatch, capsys):
    monkeypatch.setenv("SPIKELENS_TOKEN", TOKEN)
    access = server.access_for("127.0.0.1", False, "/")
    server._greet("http://localhost/", access, demos=False)
    assert access.token == TOKEN
    assert TOKEN not in capsys.readouterr().out
    for short in ("", "secret"):
        monkeypatch.setenv("SPIKELENS_TOKEN", short)
        with pytest.raises(InputError, match="SPIKELENS_TOKEN"):
            server.access_for("127.0.0.1", False, "/")


@pytest.mark.parametrize(
    "options",
    [
        {"headers": {"Host": "lab.example.org"}},
        {"headers": {"Host": "localhost.example.org:8050"}},
        {"headers": {"X-Forwarded-For": "192.0.2.1"}},
        {"headers": {"Origin": "https://lab.example.org"}},
        {"environ_overrides": {"SERVER_PROTOCOL": "HTTP/1.0"}},
    ],
)
def test_a_server_without_a_token_refuses_other_names_and_proxies(local, options):
    assert local.get("/", headers={"Host": "[::1]:8050"}).status_code == 200
    assert local.get("/", **options).status_code == 403


@pytest.mark.parametrize(
    ("headers", "refused"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, True),
        ({"Sec-Fetch-Site": "same-site"}, True),
        ({"Origin": "http://localhost:9999"}, True),
        ({"Origin": "null"}, True),
        ({"Origin": "http://localhost"}, False),
        ({"Origin": "https://lab.example.org", "X-Forwarded-Host": "lab.example.org"}, False),
    ],
)
def test_other_sites_cannot_post_even_with_the_cookie(closed, headers, refused):
    for method in ("POST", "PUT", "DELETE"):
        assert (signed_in(closed).open("/x", method=method, headers=headers).status_code == 403) == refused


def test_bundles_are_kept_and_pages_are_not(local):
    page = local.get("/")
    assert page.headers["Cache-Control"] == "no-store"
    assert re.match("default-src 'self'.*frame-ancestors 'none'", page.headers["Content-Security-Policy"])
    bundles = re.findall(r'(?:src|href)="(/[^"]+\.(?:js|css)[^"]*)"', page.text)
    assert len(bundles) > 5
    assert [name for name in bundles if "immutable" not in local.get(name).headers["Cache-Control"]] == []


def test_a_busy_port_is_replaced_only_if_none_was_asked_for(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        monkeypatch.setattr(server, "USUAL_PORT", port)
        with server._bound("127.0.0.1", None) as other:
            assert other.getsockname()[1] != port
        with pytest.raises(InputError, match="--port"):
            server._bound("127.0.0.1", port)


def test_a_real_server_sees_proxies_and_refuses_a_large_body_by_its_length(monkeypatch):
    monkeypatch.setenv("SPIKELENS_MAX_UPLOAD_MB", "30")
    with serving() as (address, _):

        def status(method, **headers):
            connection = HTTPConnection(urlsplit(address).netloc, timeout=30)
            connection.request(method, "/", headers={k.replace("_", "-"): v for k, v in headers.items()})
            return connection.getresponse().status

        assert status("GET") == 200
        assert status("GET", X_Forwarded_For="192.0.2.1") == 403
        assert status("PUT", Content_Length="30000001") == 413


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "spikelens", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert "batch" in done.stdout
    assert not imported & {"numpy", "pandas", "scipy", "numba", "sklearn", "pyarrow", "dash", "plotly"}
