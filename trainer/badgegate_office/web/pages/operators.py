"""The operators and the tokens, which an administrator keeps."""

from badgegate_office.operations import operators
from badgegate_office.registry import operators as accounts
from badgegate_office.registry.operators import Role
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import FieldError, Reply, Visit

routes = Routes()


@routes.get("/settings/operators", Role.ADMINISTRATOR)
def everyone(visit: Visit, link: str = "", token: str = "") -> Reply:
    found = {"operators": accounts.all_operators(visit.site), "tokens": accounts.all_tokens(visit.site)}
    return visit.page("settings/operators", **found, roles=list(Role), link=link, token=token, days=operators.LINK_DAYS)


@routes.post("/settings/operators", Role.ADMINISTRATOR, everyone)
def invite(visit: Visit) -> Reply:
    name = visit.text("again") or visit.text("name")
    if (known := accounts.look_up(visit.site, operators.checked_name(name))) and not visit.text("again"):
        raise FieldError("name", f"there is an operator called {known.name} already")
    if known and known.name == visit.operator.name:
        raise FieldError("", "change your own password on your account's page")
    secret = operators.invite(visit.site, name, known.role if known else visit.option("role", Role))
    return everyone(visit, link=visit.console.link(secret))


@routes.post("/settings/operators/role", Role.ADMINISTRATOR, everyone)
def set_role(visit: Visit) -> Reply:
    role = None if visit.text("remove") else visit.option("role", Role)
    operators.set_role(visit.site, name := visit.text("operator"), role)
    return visit.done("/settings/operators", f"{name} {f'now has the role {role}' if role else 'has been removed'}.")


@routes.post("/settings/tokens", Role.ADMINISTRATOR, everyone)
def create_token(visit: Visit) -> Reply:
    return everyone(
        visit, token=operators.create_token(visit.site, visit.required("program", "a name"), visit.option("role", Role))
    )


@routes.post("/settings/tokens/revoke", Role.ADMINISTRATOR, everyone)
def revoke_token(visit: Visit) -> Reply:
    operators.revoke_token(visit.site, visit.text("token"))
    return visit.done("/settings/operators", f"The token {visit.text('token')} no longer works.")
