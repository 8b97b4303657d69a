from subcommands import Subcommands

BENCHMARKS = {
    "hash": ("benchmarks.hashes.command", "Measure error rates beside the public hashes."),
    "door": ("benchmarks.door", "Measure a running door's start and memory."),
    "corridor": ("benchmarks.corridors.command", "Measure speed and refusals in front of real scenes."),
    "screens": ("benchmarks.screens", "Measure how well the lamp tells paper from a screen."),
    "office": ("benchmarks.office", "Time the office, from a roster to printed sheets."),
    "photos": ("benchmarks.photos", "Measure framing on tilted, cropped and distant faces."),
    "size": ("benchmarks.size", "Time the office at a very large site."),
    "console": ("benchmarks.console", "Time the console's pages and its API at a very large site."),
    "refusals": ("benchmarks.refusals", "Time the refusal of oversized inputs."),
    "cards": ("benchmarks.cards", "Compare the layouts, and test the check for duplicate photos."),
    "doctor": ("benchmarks.doctor", "Measure the doctor's diagnoses, and training on captures."),
    "live": ("benchmarks.mqtt.live", "Measure a live site: its delays, its memory, and what kills lose."),
    "links": ("benchmarks.mqtt.links", "Measure MQTT with commands alone, through a real Mosquitto."),
}

if __name__ == "__main__":
    Subcommands("Run one of the benchmarks in docs/measurements.", BENCHMARKS)(prog_name="tools/dev bench")
