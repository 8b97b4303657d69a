"""Card keys, models, the passphrase and the face detector."""

from badgegate_office.formatting import count
from badgegate_office.operations import cards, keys, sites
from badgegate_office.operations.face_detector import install_face_detector
from badgegate_office.registry import keys as versions
from badgegate_office.registry.operators import Role
from badgegate_office.registry.site import Site
from badgegate_office.registry.vault import check_new_passphrase
from badgegate_office.service.jobs import Job, Outcome
from badgegate_office.web import wording
from badgegate_office.web.routes import Routes
from badgegate_office.web.visit import FieldError, Reply, Visit

_KEYS = "/settings/keys"
routes = Routes()


@routes.get(_KEYS, Role.ADMINISTRATOR)
def key_page(visit: Visit) -> Reply:
    return visit.page("settings/keys", versions=versions.versions(visit.site), weak=keys.weak_models(visit.site))


@routes.post(f"{_KEYS}/rotate", Role.ADMINISTRATOR, key_page)
def rotate(visit: Visit) -> Reply:
    rotation = keys.rotate_key(visit.site)
    return visit.done(_KEYS, f"New cards will use key {rotation.number} once every door has it.", rotation.delivery)


@routes.post(f"{_KEYS}/train", Role.ADMINISTRATOR, key_page)
def train(visit: Visit) -> Reply:
    def work(site: Site, job: Job) -> Outcome:
        rotation = keys.train_model(site, progress=job.progress).rotation
        message = f"New cards will use model {rotation.number} once every door has it."
        return Outcome(f"{message} {wording.of_delivery(rotation.delivery)[0]}", links={"Keys": _KEYS})

    visit.site.require_keys()
    return visit.start("Training a model", Role.ADMINISTRATOR, work)


@routes.post(f"{_KEYS}/switch", Role.ADMINISTRATOR, key_page)
def switch(visit: Visit) -> Reply:
    return visit.done(
        _KEYS, "New cards use the newest key and model from now on.", keys.switch_keys(visit.site).delivery
    )


@routes.post(f"{_KEYS}/retire", Role.ADMINISTRATOR, key_page)
def retire(visit: Visit) -> Reply:
    kind: versions.Kind = "key" if visit.text("kind") == "key" else "model"
    number = visit.number("number", 1, 255) or 0
    if (users := keys.stopped_by_retiring(visit.site, kind, number)) and not visit.text("anyway"):
        raise FieldError("", f"{count(len(users), 'working card')} would stop; replace them first, or tick the box")
    return visit.done(_KEYS, f"The {kind} is retired.", keys.retire(visit.site, kind, number).delivery)


@routes.post(f"{_KEYS}/reissue", Role.ADMINISTRATOR, key_page)
def reissue_outdated(visit: Visit) -> Reply:
    def work(site: Site, job: Job) -> Outcome:
        done = cards.reissue_many(site, cards.outdated_holders(site), job.progress)
        message = f"Issued {count(done.count, 'card')}. {wording.of_delivery(done.delivery)[0]}"
        problems = [f"{each.subject}: {wording.of_error(each.error)}" for each in done.problems]
        return Outcome(message, problems, links={"Print the cards": "/print"})

    visit.site.require_keys()
    return visit.start("Replacing cards", Role.ADMINISTRATOR, work)


@routes.post(f"{_KEYS}/passphrase", Role.ADMINISTRATOR, key_page)
def set_passphrase(visit: Visit) -> Reply:
    new = None if visit.text("remove") else visit.form.get("passphrase", "")
    if new is not None and new != visit.form.get("repeated"):
        raise FieldError("repeated", "the two do not match")
    visit.parsed("passphrase", check_new_passphrase)
    sites.set_passphrase(visit.site, new)
    return visit.done(_KEYS, "The passphrase is set. Nothing can recover it." if new else "The passphrase is removed.")


@routes.post("/settings/face-detector", Role.ADMINISTRATOR, key_page)
def fetch_face_detector(visit: Visit) -> Reply:
    install_face_detector(visit.site, visit.uploaded("detector"))
    return visit.done(_KEYS, "The face detector is installed.")
