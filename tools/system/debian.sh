# shellcheck shell=bash
# What the checks that need a Debian system share. Each sets $folder, and $root within it, and then sources this.
#
# DEBIAN_SUITE and DEBIAN_MIRROR choose the system, and BADGEGATE_DEMO names an earlier `badgegate demo --out` to
# reuse. apt inherits the proxy variables, and every wheel is fetched by this machine's own pip, so its settings apply.

: "${folder:?}" "${root:?}"
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
readonly checkout
readonly pins=$checkout/firmware_config/requirements.txt
readonly suite=${DEBIAN_SUITE:-trixie}

# Mounts made in a private namespace end with it, however the script ends.
isolated=(unshare --mount)
inside=(
    "${isolated[@]}" --root="$root" --mount-proc
    env --ignore-environment HOME=/root LC_ALL=C.UTF-8 PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
    DEBIAN_FRONTEND=noninteractive "http_proxy=${http_proxy:-}" "https_proxy=${https_proxy:-}"
)

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

step() {
    echo "== $*" >&2
}

require() {
    ((EUID == 0)) || fail "debootstrap and chroot need root: run this with sudo"
    local program
    for program in debootstrap unshare python3 "$@"; do
        command -v "$program" >/dev/null || fail "$program is missing: install it and try again"
    done
    # This is root writing a whole system, so never into a folder that is something else.
    local marker=$folder/.badgegate-${0##*/}-$suite
    [[ -e $marker || ! -e $folder || -z $(ls -A "$folder") ]] || fail "$folder holds other files: name a new folder"
    [[ ! -e $folder || -O $folder ]] || fail "$folder belongs to another user: name a new folder"
    mkdir -p "$folder"
    touch "$marker"
}

# bootstrap [DEBOOTSTRAP OPTIONS]
bootstrap() {
    step "Installing Debian $suite into $root"
    rm -rf --one-file-system "$root"
    "${isolated[@]}" debootstrap --variant=minbase "$@" "$suite" "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >/dev/null
}

apt_install() {
    "${inside[@]}" apt-get install --yes -qq -o Dpkg::Use-Pty=0 --no-install-recommends "$@" >/dev/null
}

# download_wheels FOLDER [PIP OPTIONS AND REQUIREMENTS], for the Python of $root
download_wheels() {
    local wheels=$1 python
    shift
    python=$(readlink "$root/usr/bin/python3")
    python3 -m pip download -qq --dest "$wheels" --find-links "$wheels" --only-binary :all: \
        --python-version "${python#python}" "$@"
}

# download_pinned FOLDER [PIP OPTIONS]
download_pinned() {
    # sdnotify is pure Python, but is published only as source.
    python3 -m pip wheel -qq --no-deps --wheel-dir "$1" --find-links "$1" --constraint "$pins" sdnotify
    download_wheels "$@" --no-deps --requirement "$pins"
}

# workstation COMMAND...: one of this checkout's commands, run on this machine
workstation() {
    if command -v badgegate >/dev/null; then "$@"; else "$checkout/tools/dev" run "$@"; fi
}

# make_demo FOLDER, which also gets the first frame, of a genuine card, as `card`
make_demo() {
    step "Making a door and filming a card"
    rm -rf "$1"
    if [[ -n ${BADGEGATE_DEMO:-} ]]; then
        cp -a "$BADGEGATE_DEMO/." "$1"
    else
        workstation badgegate demo --out "$1" >/dev/null
    fi
    local LC_COLLATE=C
    local frames=("$1"/frames/*)
    cp "${frames[0]}" "$1/card"
}
