from subcommands import Subcommands

RUNS = {
    "door": ("stress.door", "Kill a real door at random moments."),
    "histories": ("stress.histories.command", "Check random histories of a site against a model of who may enter."),
    "office": ("stress.office", "Run the office's commands at once, and kill half of them."),
    "parsers": ("stress.parsers", "Fuzz the parsers of codes and bundles. This needs atheris."),
}

if __name__ == "__main__":
    Subcommands("Run one of the stress tests.", RUNS)(prog_name="tools/dev stress")
