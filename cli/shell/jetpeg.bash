# Completion for bash. Commands, options and their values all come from the program itself.
# shellcheck shell=bash

# Asked for an option without its value, the program lists the choices as "a, b or c".
_jetpeg_values() {
    case $3 in
    --device) echo auto && "$1" devices 2>/dev/null | awk 'NR > 1 { print $1 }' ;;
    --*) "$1" "$2" --help "$3" 2>&1 >/dev/null |
        sed -nE '/ needs ([^ ]+, )*[^ ]+ or [^ ]+$/ { s/.* needs //; s/, | or / /g; p; }' ;;
    esac
}

_jetpeg() {
    local program=${1/#\~/$HOME} command=${COMP_WORDS[1]} word=$2 words
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$program" --help | sed -nE 's/^  jetpeg ([a-z]+) .*/\1/p' | sort -u)"
    elif [[ $command == run ]]; then
        ((COMP_CWORD > 2)) || words=$(compgen -c -- "$word" | sort -u)
    elif [[ $word == -* ]]; then
        words=$("$program" --help | sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p')
    else
        words=$(_jetpeg_values "$program" "$command" "$3")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _jetpeg jetpeg
