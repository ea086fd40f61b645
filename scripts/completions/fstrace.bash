# Completion of fstrace for bash. Commands and options are read from its --help.

# Sets `options`, and `values` for those that take one, from the help on stdin.
_fstrace_read_options() {
    local line pattern='^  (-.)?,? +(--[a-z-]+)( ([^ ]+))?'
    while IFS= read -r line; do
        [[ $line =~ $pattern ]] || continue
        options+=("${BASH_REMATCH[2]}")
        values[${BASH_REMATCH[2]}]=${BASH_REMATCH[4]}
        values[${BASH_REMATCH[1]:-none}]=${BASH_REMATCH[4]}
    done
}

_fstrace_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
    ((${#COMPREPLY[@]} > 0)) || compopt +o default 2>/dev/null
}

# With no reply, bash completes file names.
_fstrace_offer_value() {
    case $1 in
    FILE | PATH | *GLOB) ;;
    DIR) compopt +o default -o dirnames 2>/dev/null ;;
    CMD) _fstrace_offer -c ;;
    K,*) _fstrace_offer -W 'probe read list write delete exec watch lock connect' ;;
    VIEW) _fstrace_offer -W 'path dir mount process' ;;
    NAME) _fstrace_offer -W 'auto ptrace' ;;
    *) _fstrace_offer -W '' ;;
    esac
}

# The words from index $1 on are the traced command's.
_fstrace_offer_command() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif ((COMP_CWORD == $1)); then
        _fstrace_offer -c
    fi
}

_fstrace() {
    local program=${1/#\~/$HOME} word=$2 command=record index=1 value='' options=()
    local -A values=()
    COMPREPLY=()
    if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
        _fstrace_offer -W "$("$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')"
        return
    fi
    [[ ${COMP_WORDS[1]} == -* ]] || command=${COMP_WORDS[index++]}
    _fstrace_read_options < <("$program" help "$command" 2>/dev/null)
    ((COMP_CWORD > 1)) || options+=(--version)

    # Bash makes words of their own of the = in --option=value and the : in read:GLOB.
    for (( ; index < COMP_CWORD; index++)); do
        local each=${COMP_WORDS[index]}
        if [[ $each == [=:] ]]; then
            value=${value:-GLOB}
        elif [[ $value ]]; then
            value=
        elif [[ $command == record && ($each == -- || $each != -*) ]]; then
            [[ $each != -- ]] || index=$((index + 1))
            _fstrace_offer_command "$index"
            return
        else
            value=${values[$each]-}
        fi
    done

    if [[ $value ]]; then
        _fstrace_offer_value "$value"
    elif [[ $word == -* ]]; then
        _fstrace_offer -W "${options[*]}"
    elif [[ $command == record && ${COMP_WORDS[COMP_CWORD]} != : ]]; then
        _fstrace_offer_command "$COMP_CWORD"
    fi
}

complete -o default -F _fstrace fstrace
