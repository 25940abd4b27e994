# shellcheck shell=bash
# Completion for bash, and for zsh after `autoload bashcompinit; bashcompinit`. It asks husk for its
# commands and options.

_husk() {
    local husk=${COMP_WORDS[0]} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]}
    local before=${COMP_WORDS[COMP_CWORD - 1]} kind=() choice

    if ((COMP_CWORD == 1)); then
        kind=(-W "$("$husk" --help | sed -n 's/^  \([a-z]*\) .*/\1/p') --help --version")
    elif [[ $word == -* ]]; then
        kind=(-W "$("$husk" "$command" --help 2>/dev/null | grep -E '^ +-' | grep -oE -- '--[a-z-]+')")
    elif [[ $before == --values ]]; then
        kind=(-W "all stats none")
    elif [[ $before == --format ]]; then
        kind=(-W "report trace repro perfetto npz")
    elif [[ $command != record && $command != run && $before != -o && $before != --output ]]; then
        kind=(-o plusdirs -f -X '!*.husk')
        compopt -o filenames 2>/dev/null
    else
        return 0
    fi

    COMPREPLY=()
    while read -r choice; do
        COMPREPLY+=("$choice")
    done < <(compgen "${kind[@]}" -- "$word")
}

complete -o default -F _husk husk
