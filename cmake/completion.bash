# Bash completion for percep. It asks the command's own help, so it knows every option.
_percep() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$1" --help | awk '/^  [a-z]/ && $1 != "percep" { print $1 }')"
    elif [[ $word == -* ]]; then
        choices=$("$1" help "${COMP_WORDS[1]}" 2>/dev/null | awk '/^  --/ { print $1 }')
    elif [[ $previous == --* ]]; then
        # Words in lower case, as in "last|average|best", are choices; capitals are placeholders.
        choices=$("$1" help "${COMP_WORDS[1]}" 2>/dev/null |
            awk -v option="$previous" '/^  --/ && $1 == option && $2 ~ /\|/ { print $2 }' |
            tr '|' '\n' | grep -v '[[:upper:]]')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _percep percep
