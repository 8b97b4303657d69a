#!/usr/bin/env bash
# What tools/system/check-installer does inside its virtual machine: one stage at each boot, named on the kernel's command line.
set -euo pipefail

readonly firmware=/check/checkout/firmware_config door=/var/lib/badgegate/door sticks=/run/badgegate-sticks
readonly service=badgegate-door.service
readonly patience_seconds=480

# expect WHAT COMMAND...
expect() {
    "${@:2}" || {
        echo "FAILED: $1"
        exit 1
    }
    echo "ok: $1"
}

soon() {
    local deadline=$((SECONDS + patience_seconds))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 5
    done
}

not() {
    ! "$@"
}

# On a fresh line, since the port echoed the monitor's greeting back to it before stty took effect.
qemu() {
    printf '\n%s\n' "$*" >&"$monitor"
}

plug() {
    qemu "drive_add 0 if=none,id=$1,format=raw,file=$1.img"
    qemu "device_add usb-storage,id=$1,drive=$1"
}

pid() {
    systemctl show --property MainPID --value "$service"
}

as_the_door_sees() {
    nsenter --target "$(pid)" --mount --net "$@"
}

# said TIMES PATTERN, since this boot
said() {
    (($(journalctl --unit "$service" --output cat | grep -cE "$2") >= $1))
}

logged() {
    python3 -c 'import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchone())' \
        "$door/log.db" "SELECT count(*) FROM events WHERE kind = '$1'"
}

holds_keypad() {
    [[ $(find "/proc/$(pid)/fd" -lname "$(realpath /dev/input/badgegate-keypad)") ]]
}

no_sticks() {
    [[ ! $(ls -A "$sticks") ]] && ! grep -q "$sticks/" "/proc/$(pid)/mounts"
}

# at_broker mosquitto_pub|mosquitto_sub OPTIONS...
at_broker() {
    "$@" --host 127.0.0.1 --port 8883 --cafile /check/broker/broker.crt --username check --pw check
}

linked() {
    local login
    login=$(grep -oE '^main-[0-9a-f]{16}' /check/broker/passwords)
    expect "Mosquitto runs from the site's files" systemctl start mosquitto
    expect "a linked door unlocks in its sandbox" soon said 1 ' unlock'
    expect "and reports to the broker" at_broker mosquitto_sub -t "badgegate/$login/report" -C 1 -W "$patience_seconds" -F %t
    expect "it lacks the latest bundle" not cmp -s "$door/bundle.cbor" /check/by-broker/main.cbor
    at_broker mosquitto_pub -t "badgegate/$login/bundle" --retain --file /check/by-broker/main.cbor
    expect "and takes it from the broker" soon cmp -s "$door/bundle.cbor" /check/by-broker/main.cbor
    expect "the installer takes the link away again" "$firmware/install" /check/stale
    systemctl --quiet disable --now mosquitto
}

commissioning() {
    local table running
    linked
    table=$(sfdisk --dump /dev/vda)
    expect "make-partition asks first" not "$firmware/make-partition" <<<no
    expect "and then changes nothing" test "$(sfdisk --dump /dev/vda)" = "$table"
    expect "the root is not made read-only without a partition" not badgegate-read-only on
    expect "make-partition, confirmed" "$firmware/make-partition" <<<yes
    expect "the state is on the new partition" test "$(findmnt -n -o SOURCE /var/lib/badgegate)" = /dev/vda3
    expect "with its log" test "$(logged unlock)" -ge 1
    expect "the door starts again" systemctl start "$service"
    running=$(pid)
    expect "the installer runs" "$firmware/install"
    expect "and leaves the door running" test "$(pid)" = "$running"
}

service() {
    expect "the root is an overlay" test "$(findmnt -n -o FSTYPE /)" = overlay
    expect "over a card that is read-only" findmnt --source /dev/vda2 --options ro -n -o TARGET
    expect "the door unlocks in its sandbox" soon said 1 ' unlock'
    expect "the installer refuses to write in vain" not "$firmware/install"
    expect "the hardware watchdog runs" grep -qx active /sys/class/watchdog/watchdog0/state
    expect "the door has a network of its own" not test "/proc/$(pid)/ns/net" -ef /proc/1/ns/net
    expect "and cannot write in /etc" not as_the_door_sees test -w /etc
    touch /forgotten

    plug fat
    expect "a FAT stick's bundle is installed" soon cmp -s "$door/bundle.cbor" /check/fat/main.cbor
    expect "and the stick gets a report" soon test -s "$sticks/sda1/main.report"
    qemu device_del fat
    expect "unplugged, it is gone" soon no_sticks
    plug exfat
    expect "an exFAT stick is mounted" soon mountpoint -q "$sticks/sda"
    cp /check/exfat/main.cbor "$sticks/sda"
    qemu "device_add usb-kbd,id=keypad"
    expect "the door takes the keypad" soon holds_keypad

    kill -STOP "$(pid)"
    expect "a door that hangs is killed" soon said 1 'Watchdog timeout'
    expect "relay-off runs" soon said 1 'pins opened for relay-off'
    expect "the door comes back" soon said 2 ' unlock'
    expect "and has the bundle of the stick that was left in" soon cmp -s "$door/bundle.cbor" /check/exfat/main.cbor
    qemu device_del exfat
    expect "unplugged, that is gone too" soon no_sticks
    expect "no unit has failed" not grep . <(systemctl --failed --no-legend)
    logged unlock | dd of=/boot/firmware/unlocks conv=fsync status=none
    echo "passed: service"
    qemu quit
    sleep infinity
}

after_power_cut() {
    expect "the root has forgotten" not test -e /forgotten
    expect "the bundle is still the stick's" cmp "$door/bundle.cbor" /check/exfat/main.cbor
    expect "the log has every unlock" test "$(logged unlock)" -ge "$(</boot/firmware/unlocks)"
    expect "the door unlocks" soon said 1 ' unlock'
    expect "the root can be made writable" badgegate-read-only off
    expect "as cmdline.txt shows" not grep overlayroot /boot/firmware/cmdline.txt
    systemd-analyze security "$service" | tail -n 1
}

finish() {
    (($? == 0)) || journalctl --no-pager --lines 60
    systemctl poweroff
}

trap finish EXIT
exec {monitor}<>/dev/ttyS1
stty raw -echo <&"$monitor"
grep --text --line-buffered Error <&"$monitor" &
stage=$(sed -E 's/.*stage=(\w+).*/\1/' /proc/cmdline)
"$stage"
echo "passed: $stage"
