import pytest
from argon2 import PasswordHasher

from badgegate_office.operations import operators
from badgegate_office.registry.holders import find
from served import joined, serving


@pytest.fixture(autouse=True)
def quick_passwords(monkeypatch):
    monkeypatch.setattr(operators, "HASHER", PasswordHasher(1, 8, 1))


@pytest.fixture
def listening(site):
    with serving(site.path) as listening:
        yield listening


@pytest.fixture
def console(listening):
    return listening.console


@pytest.fixture
def admin(console):
    return joined(console, "administrator")


@pytest.fixture
def ann(site):
    """The address of Ann's page."""
    return f"/people/{find(site, 'ann').number}"
