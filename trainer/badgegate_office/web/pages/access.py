"""Who may pass which door and when: the rules, the effect of a change, and the answer for one person."""

from datetime import datetime

from badgegate_office.config.calendar import check_year
from badgegate_office.config.policy_file import PolicyFile, time_zones
from badgegate_office.operations import access, people, policy, policy_edits, policy_effects
from badgegate_office.registry import directory, groups
from badgegate_office.registry.doors import names_in_service
from badgegate_office.registry.operators import Role
from badgegate_office.web.pages.policy_form import draft_of, policy_of, typed_draft
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import FieldError, Reply, Visit

routes = Routes()


@routes.get("/access", Role.VIEWER)
def rules(visit: Visit, review: PolicyFile | None = None) -> Reply:
    site, editing = visit.site, "rules" in visit.form
    draft = typed_draft(visit) if editing else draft_of(site.policy, names_in_service(site))
    bits, members = groups.group_bits(site), directory.count_by_groups(site)
    names = dict.fromkeys([*bits, *site.policy.all_groups, *draft["groups"]])
    return visit.page(
        "access",
        draft=draft,
        version=visit.text("version") if editing and not review else policy_edits.version_of(site),
        overtaken=editing and visit.text("version") != policy_edits.version_of(site),
        groups={name: sum(people for mask, people in members.items() if mask & bits.get(name, 0)) for name in names},
        doors=names_in_service(site),
        time_zones=time_zones(),
        file_edits=policy_edits.unapplied_edits(site),
        effects=policy_effects.effects_of(site, review) if review else None,
        others=policy_effects.other_changes(site, review) if review else None,
        edits=policy_edits.edits_for(site, review) if review else None,
    )


@routes.post("/access", Role.OFFICE, rules)
def change_rules(visit: Visit) -> Reply:
    if visit.text("do") not in ("review", "apply"):
        return rules(visit)
    wanted = policy_of(typed_draft(visit))
    # A change that was made after the review is reviewed again.
    shown = visit.text("reviewed"), visit.text("version")
    present = repr(policy_edits.edits_for(visit.site, wanted)), policy_edits.version_of(visit.site)
    if visit.text("do") == "review" or shown != present:
        return rules(visit, review=wanted)
    change = policy.save_policy(visit.site, wanted, visit.text("version"))
    return visit.done("/access", "The rules have been applied.", change.delivery)


@routes.post("/access/file", Role.OFFICE, rules)
def settle_file(visit: Visit) -> Reply:
    if visit.text("do") == "apply":
        if visit.text("seen") != repr(policy_edits.unapplied_edits(visit.site)):
            raise FieldError("", "policy.toml has changed again; look at its edits once more")
        return visit.done(
            "/access", "policy.toml has been applied.", policy.apply_policy(visit.site, anyway=True).delivery
        )
    policy_edits.discard_edits(visit.site)
    return visit.done("/access", "policy.toml has the rules in force again. Its edits are in a file beside it.")


@routes.get("/access/ask", Role.VIEWER)
def ask(visit: Visit) -> Reply:
    site, holder, answer = visit.site, None, None
    with visit.errors_shown():
        moment = visit.parsed("when", datetime.fromisoformat, "a date and a time") or site.local(site.clock())
        if holder := visit.parsed("who", lambda text: people.only_match(site, text)):
            check_year(moment.date())
            answer = access.may_pass(site, holder.id, visit.text("door"), moment.replace(tzinfo=site.zone).timestamp())
    return visit.page("ask", holder=holder, answer=answer, doors=names_in_service(site))
