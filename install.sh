#!/bin/sh
# Installs nst for the current user. It needs no root, and can be run again to upgrade.
set -eu

usage="usage: ./install.sh [--demo | --uninstall]
Installs or upgrades nst for you alone. --demo then paints a sample. See docs/install.md."
source=$(cd "$(dirname "$0")" && pwd)
environment=${XDG_DATA_HOME:-$HOME/.local/share}/nst/environment
bin=$HOME/.local/bin
commands="nst nst-batch nst-watch"
bash_completions=${XDG_DATA_HOME:-$HOME/.local/share}/bash-completion/completions
fish_completions=${XDG_DATA_HOME:-$HOME/.local/share}/fish/vendor_completions.d
cpu_builds=${NST_TORCH_INDEX-https://download.pytorch.org/whl/cpu}

fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

is_ours() {
    [ "$(readlink "$bin/$1")" = "$environment/bin/$1" ]
}

find_python() {
    for python in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11}; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
    done
    fail "nst needs Python 3.11 or newer. Install it, or name it in PYTHON."
}

pip() {
    "$environment/bin/python" -m pip --disable-pip-version-check "$@"
}

install() {
    for command in $commands; do
        if [ -e "$bin/$command" ] && ! is_ours "$command"; then
            fail "$bin/$command belongs to another program. Move it, then run this again."
        fi
    done
    if ! pip --version >/dev/null 2>&1; then
        find_python
        "$python" -m venv --clear "$environment" ||
            fail "Python cannot make an environment. On Debian or Ubuntu, install python3-venv."
    fi

    echo "Installing nst and its libraries. The first time takes a few minutes."
    # PyPI's PyTorch for Linux brings several gigabytes of CUDA.
    if [ "$(uname)" = Linux ] && [ -n "$cpu_builds" ] && ! nvidia-smi -L >/dev/null 2>&1; then
        pip install --quiet --retries 0 --timeout 10 --index-url "$cpu_builds" torch 2>/dev/null ||
            echo "PyTorch's CPU builds cannot be reached, so the larger build is used."
    fi
    pip install "${source}[formats${NST_EXTRAS:+,$NST_EXTRAS}]"

    mkdir -p "$bin" "$bash_completions" "$fish_completions"
    for command in $commands; do
        ln -sf "$environment/bin/$command" "$bin/$command"
        "$bin/nst" completion bash >"$bash_completions/$command"
        "$bin/nst" completion fish >"$fish_completions/$command.fish"
    done
    "$bin/nst" download || echo "The built-in styles work without it."
    "$bin/nst" install-gimp || echo "The commands work without GIMP."
    echo "Installed in $bin: $commands."
}

next_steps() {
    echo
    case ":$PATH:" in
    *":$bin:"*) ;;
    *)
        echo "This terminal does not know the commands yet. Run:"
        # shellcheck disable=SC2016
        echo '    export PATH="$HOME/.local/bin:$PATH"'
        echo "If they are not found after your next login, add that line to ~/.bashrc or ~/.zshrc."
        ;;
    esac
    echo "To paint a folder: nst-batch photos/ -o out/ --style starry-night"
}

uninstall() {
    "$environment/bin/nst" service uninstall --all 2>/dev/null || true
    "$environment/bin/nst" install-gimp --uninstall 2>/dev/null || true
    for command in $commands; do
        if is_ours "$command"; then
            rm -f "$bin/$command" "$bash_completions/$command" "$fish_completions/$command.fish"
        fi
    done
    rm -rf "$environment" "${XDG_CACHE_HOME:-$HOME/.cache}/nst"
    echo "Removed nst. Your own styles, and the networks that were fetched, stay in $(dirname "$environment")."
}

case "$*" in
"")
    install
    next_steps
    ;;
--demo)
    install
    echo "Painting a sample: a rocket, photographed by SpaceX (public domain)."
    "$bin/nst-batch" "$source/core/nst/photos/rocket.jpg" --output "$HOME/nst-demo" --style starry-night
    echo "The painting is in $HOME/nst-demo."
    next_steps
    ;;
--uninstall) uninstall ;;
-h | --help) echo "$usage" ;;
*) fail "$usage" ;;
esac
