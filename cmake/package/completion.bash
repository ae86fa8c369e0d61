# shellcheck shell=bash
# Bash completion for diorama and dioramad. It reads the program's own help, so it always has the commands of today.

# Prints the subcommands in a help text. Unlike them, a positional is in capitals and an example is under "Examples:".
# With a second argument, it prints their aliases too.
_diorama_commands() {
    awk -v aliases="${2-}" '/^[^ ]/ { listing = /:$/ && !/^Examples/ }
        listing && match($0, /^  [a-z][a-z-]*(, [a-z-]+)*(  |$)/) {
            count = split(substr($0, 3, RLENGTH - 2), names, /[, ]+/)
            for (at = 1; at <= (aliases ? count : 1); at++) if (names[at] != "") print names[at]
        }' <<<"$1"
}

# Prints a line for each option in a help text: its name, and then its type if it takes a value.
_diorama_options() {
    awk '/^ +-[a-z-]/ && match($0, /-/) < 8 {
        type = $0 ~ /^ +[^ ]+ [A-Z][^ ]*/ && $2 !~ /^(Needs|Excludes):|^REQUIRED/ ? $2 : ""
        gsub(/\{[^}]*\}/, "", $1)
        for (count = split($1, names, ","); count > 0; count--) if (names[count] ~ /^--/) print names[count], type
    }' <<<"$1"
}

_diorama() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 path=() help options word type choices=''
    COMPREPLY=()
    help=$("$program" --help 2>/dev/null) || return
    options=$(_diorama_options "$help")
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word != -- ]] || return 0
        if grep -qxF -e "$word" <<<"$(_diorama_commands "$help" aliases)"; then
            path+=("$word")
            help=$("$program" "${path[@]}" --help 2>/dev/null)
            options+=$'\n'$(_diorama_options "$help")
        fi
    done

    type=$(awk -v name="$previous" '$1 == name { print $2; exit }' <<<"$options")
    if [[ $type =~ \{(.*)\} ]]; then
        choices=${BASH_REMATCH[1]//,/ }
    elif [[ -n $type ]]; then
        return 0
    elif [[ $current == -* ]]; then
        choices=$(cut -d ' ' -f 1 <<<"$options" | sort -u)
    else
        choices=$(_diorama_commands "$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _diorama diorama dioramad
