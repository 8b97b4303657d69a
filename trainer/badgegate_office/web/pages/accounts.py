"""Setting a site up, joining it, and signing in and out."""

import secrets

from litestar.exceptions import NotFoundException
from litestar.middleware.rate_limit import RateLimitConfig

from badgegate_office.config.policy_file import time_zones
from badgegate_office.operations import operators
from badgegate_office.registry import operators as accounts
from badgegate_office.registry.operators import Role
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import FieldError, Reply, Visit

TRIES_A_MINUTE = 10
_LIMITED = [RateLimitConfig(("minute", TRIES_A_MINUTE)).middleware]
routes = Routes()


@routes.get("/sign-in", None)
def sign_in_form(visit: Visit) -> Reply:
    return visit.page("sign_in")


@routes.post("/sign-in", None, sign_in_form, middleware=_LIMITED)
def sign_in(visit: Visit) -> Reply:
    visit.sign_in(operators.sign_in(visit.console.site, visit.text("name"), visit.form.get("password", "")))
    return visit.go_back()


@routes.post("/sign-out", Role.VIEWER)
def sign_out(visit: Visit) -> Reply:
    operators.sign_out(visit.site, visit.operator.name)
    visit.request.clear_session()
    return visit.done("/sign-in")


@routes.get("/join/{secret:str}", None)
def join_form(visit: Visit) -> Reply:
    secret = visit.request.path_params["secret"]
    if visit.console.is_setup_secret(secret):
        return visit.page("join", name="", time_zones=time_zones())
    return visit.page("join", name=operators.invited(visit.console.site, secret), time_zones=None)


@routes.post("/join/{secret:str}", None, join_form, middleware=_LIMITED)
def join(visit: Visit) -> Reply:
    secret, password = visit.request.path_params["secret"], visit.form.get("password", "")
    if visit.console.is_setup_secret(secret):
        organisation = visit.required("organisation", "the name that cards are to show")
        operators.checked_name(visit.text("name"))
        operators.checked_password(password)
        if visit.text("timezone") not in time_zones():
            raise FieldError("timezone", "choose a time zone")
        secret = visit.console.set_up(secret, organisation, visit.text("timezone"))
    visit.sign_in(operators.join(visit.console.site, secret, visit.text("name"), password))
    return visit.done("/")


@routes.get("/demo/{secret:str}", None)
def enter_demo(visit: Visit) -> Reply:
    demo, secret = visit.console.demonstration, visit.request.path_params["secret"]
    genuine = demo and secrets.compare_digest(secret.encode(errors="replace"), demo.secret.encode())
    if not (demo and genuine and (operator := accounts.look_up(visit.console.site, demo.operator))):
        raise NotFoundException("This link is not that of a running demo.")
    visit.sign_in(operator)
    return visit.done("/")


@routes.get("/account", Role.VIEWER)
def own_account(visit: Visit) -> Reply:
    return visit.page("account")


@routes.post("/account", Role.VIEWER, own_account, middleware=_LIMITED)
def change_password(visit: Visit) -> Reply:
    present, new = visit.form.get("present", ""), visit.form.get("password", "")
    visit.sign_in(operators.change_password(visit.site, visit.operator.name, present, new))
    return visit.done("/account", "Your password has been changed.")
