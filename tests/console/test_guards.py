"""Who may use the console, and what keeps everyone else out."""

import re
import ssl

import httpx
import pytest

from badgegate_office.issuing.request import Request
from badgegate_office.operations import cards, operators, sites
from badgegate_office.operations.backup import restore_backup, write_backup
from badgegate_office.registry import audit
from badgegate_office.registry.holders import find
from badgegate_office.registry.operators import Role
from badgegate_office.registry.site import Site
from served import PASSWORD, Client, joined, program, serving

LEAST_ROLES = {
    None: """GET /sign-in, POST /sign-in, GET /join/x, POST /join/x, GET /demo/x, GET /static/x,
        GET /api/openapi.json, GET /api/x, GET /api""",
    "viewer": """GET /, GET /changes, GET /account, POST /account, POST /sign-out, GET /people, GET /people/0,
        GET /people/0/portrait.jpg, GET /access, GET /access/ask, GET /doors, GET /doors/at/x, GET /events,
        GET /events.csv, GET /api/status, GET /api/people, GET /api/people/0, GET /api/events,
        GET /api/events/stream, GET /inside, GET /inside/screen, GET /api/inside""",
    "reception": """POST /lockdown, POST /acknowledge, POST /unlock, GET /visitors, POST /visitors, POST /preview,
        GET /photo.jpg, POST /uploads, GET /check, POST /check, GET /jobs, GET /jobs/0, GET /jobs/0/0,
        GET /people/0/card.png, POST /people/0/revoke, POST /people/0/print, POST /api/visitors,
        GET /api/people/0/card.png, POST /api/people/0/revoke, PUT /api/lockdown, POST /inside, POST /inside/0,
        POST /doors/at/x/unlock, POST /doors/at/x/lock, POST /api/doors/x/unlock, POST /api/doors/x/lock""",
    "office": """POST /lockdown/end, POST /clock, POST /differences, POST /demo, GET /people/new, POST /people/new,
        GET /people/0/edit, POST /people/0/edit, POST /people/0/leaving, POST /people/0/suspend,
        POST /people/0/resume, POST /people/0/groups, POST /people/0/pin, POST /people/0/reissue,
        POST /people/0/forget, GET /import, POST /import, GET /import/x, POST /import/x, GET /print, POST /print,
        POST /access, POST /access/file, POST /doors/bundles, POST /doors/reports, GET /audit, GET /audit.csv,
        POST /api/people, POST /api/people/0/reissue, PUT /api/people/0/leaving, PUT /api/people/0/suspension,
        DELETE /api/people/0/suspension, PUT /api/people/0/groups, DELETE /api/lockdown, GET /api/audit,
        POST /doors/at/x/hold, POST /api/doors/x/hold""",
}
"""Any route that is not listed is the administrator's alone."""


def every_route(app):
    found = {
        f"{method} {re.sub('{.*?}', 'x', re.sub('{[a-z]+:int}', '0', route.path))}"
        for route in app.routes
        for method in route.methods - {"OPTIONS", "HEAD"}
    }
    return sorted(found, key=lambda each: (each == "POST /sign-out", each))


@pytest.mark.parametrize("role", [None, *Role])
def test_every_route_admits_exactly_the_roles_that_it_should(listening, role, quick_training):
    console, routes = listening.console, every_route(listening.server.config.app)
    least = {each.strip(): needed for needed, listed in LEAST_ROLES.items() for each in listed.split(",")}
    assert set(least) <= set(routes) and len(routes) > 90
    pages, api = (joined(console, role), program(console, role)) if role else (Client(console), Client(console))
    pages.headers["Accept"] = api.headers["Accept"] = "*/*"
    wrong = {}
    for route in routes:
        (method, path), needed = route.split(), least.get(route, "administrator")
        allowed = needed is None or (role and role.includes(Role(needed)))
        if allowed and path == "/settings/face-detector":
            continue  # It would download.
        with (api if path.startswith("/api/") else pages).stream(method, path) as reply:
            refusal = (403 if role else 401) if not allowed else None
            if reply.status_code >= 500 or (reply.status_code if reply.status_code in (401, 403) else None) != refusal:
                wrong[route] = reply.status_code
    assert not wrong


def test_reception_gets_a_visitors_card_and_no_other(console, site, ann, portrait):
    visitor, client, api = (
        cards.issue_visitor(site, "Vi Guest", portrait(3)).holder,
        joined(console, "reception"),
        program(console, "reception"),
    )
    assert client.get(f"/people/{visitor.number}/card.png").content.startswith(b"\x89PNG")
    refused = [client.get(f"{ann}/card.png"), client.post(f"{ann}/print"), client.post(f"{ann}/revoke")]
    refused += [api.get(f"/api{ann}/card.png"), api.post(f"/api{ann}/revoke")]
    assert {each.status_code for each in refused} == {403} and "card.png" not in client.get(ann).text


def test_a_link_works_once_and_only_until_there_is_an_administrator(console):
    link, client = console.first_link(), Client(console)
    assert client.send_form(link, name="Amara", password="short").status_code == 400
    assert "Today" in client.send_form(link, name="Amara", password=PASSWORD).text
    assert Client(console).send_form(link, name="Eve", password=PASSWORD).status_code == 404
    assert console.first_link() is None


def test_signing_in_is_limited_whatever_address_a_request_claims(console):
    client, guess = Client(console), {"name": "Amara", "password": "guess"}
    tries = [client.post("/sign-in", data=guess, headers={"X-Forwarded-For": f"127.0.1.{n}"}) for n in range(11)]
    assert [each.status_code for each in tries] == [400] * 10 + [429]


def test_signing_in_leads_to_no_other_host(console, admin):
    fields = {"name": "our ADMINISTRATOR", "password": PASSWORD}
    places = [
        Client(console).post("/sign-in", data=fields | {"next": each}).headers["Location"]
        for each in ("/doors", "//x.invalid")
    ]
    assert places == ["/doors", "/"]


def test_a_form_from_elsewhere_and_a_strange_host_are_refused(admin, ann, site):
    assert admin.get("/", headers={"Host": "rebound.invalid"}).status_code == 400
    del admin.headers["x-csrftoken"]
    assert admin.post(f"{ann}/revoke").status_code == admin.post("/lockdown").status_code == 403
    assert admin.post(f"/api{ann}/revoke").status_code == 401 and not find(site, "ann").revoked


def test_access_ends_at_once_with_the_account_or_the_token(console, admin, site):
    viewer, api = joined(console, "viewer"), program(console, "viewer")
    assert viewer.get("/").status_code == api.get("/api/status").status_code == 200
    admin.send_form("/settings/operators/role", operator="Our viewer", remove="1")
    admin.send_form("/settings/tokens/revoke", token="A program as viewer")
    assert (viewer.get("/").status_code, api.get("/api/status").status_code) == (303, 401)
    assert (
        "only administrator"
        in admin.send_form("/settings/operators/role", operator="Our administrator", role="viewer").text
    )


def test_a_restore_brings_back_no_password_and_no_token(admin, site, tmp_path, quick_encryption):
    token = operators.create_token(site, "script", Role.OFFICE)
    write_backup(site, tmp_path / "backup", PASSWORD)
    restore_backup(tmp_path / "backup", tmp_path / "restored", PASSWORD)
    with Site.open(tmp_path / "restored") as restored:
        assert operators.bearer_of(restored, token) is None and operators.first_link(restored)


def test_uploads_are_capped_and_stay_in_their_folder(admin, site):
    query = {"batch": "0" * 16, "name": "../../../escaped.txt"}
    assert admin.post("/uploads", params=query, content=b"x").status_code == 201
    assert [each.relative_to(site.path).parts[0] for each in site.path.parent.rglob("escaped.txt")] == ["uploads"]
    assert admin.post("/uploads", params=query | {"batch": ".."}, content=b"x").status_code == 400
    assert admin.post("/people/new", data={"name": "x" * 2_200_000}).status_code == 413


def test_what_people_type_stays_text(admin, site, portrait):
    name = '=1+1<script>alert("x")</script>'
    number = cards.issue(site, Request("<b>", name, portrait(3), role="<i>")).holder.number
    for address in (
        "/",
        "/people",
        f"/people/{number}",
        f"/people/{number}/edit",
        "/print",
        "/audit",
        f"/people?q={name}",
    ):
        reply = admin.get(address)
        assert "&lt;script&gt;" in reply.text or address == "/"
        assert "<script>alert" not in reply.text and "default-src 'self'" in reply.headers["Content-Security-Policy"]
    assert "\"'=1+1" in admin.get("/audit.csv").text


def test_a_site_with_a_passphrase_is_unlocked_in_the_browser(site, ann, admin, quick_encryption):
    sites.set_passphrase(site, PASSWORD)
    assert "passphrase" in admin.send_form(f"{ann}/suspend").text and not find(site, "ann").suspended
    assert admin.send_form("/unlock", unlock="wrong").status_code == 400
    admin.send_form("/unlock", unlock=PASSWORD)
    admin.send_form(f"{ann}/suspend")
    assert find(site, "ann").suspended and audit.latest(site, audit.Selection(), 1)[0].author == "Our administrator"


def test_beyond_loopback_it_speaks_only_tls(site, monkeypatch):
    # The socket is on loopback all the same.
    monkeypatch.setattr("ipaddress.IPv4Address.is_loopback", False)
    with serving(site.path) as listening:
        address, trusted = listening.console.address, ssl.create_default_context(cafile=site.path / "console.crt")
        reply = httpx.get(f"{address}/sign-in", verify=trusted, trust_env=False)
        assert address.startswith("https:") and "Secure" in reply.headers["Set-Cookie"]
        with pytest.raises(httpx.TransportError):
            httpx.get(address.replace("https", "http"), trust_env=False)
