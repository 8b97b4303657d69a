"""The registry's tables, as one migration after another. Times are Unix seconds."""

from badgegate_office.registry.schema import access, colour, console, enrolment, live, records, released, restores

SCHEMA = [
    released.STATEMENTS,
    access.STATEMENTS + records.STATEMENTS,
    colour.STATEMENTS,
    enrolment.STATEMENTS,
    console.STATEMENTS,
    live.STATEMENTS,
    restores.STATEMENTS,
]
