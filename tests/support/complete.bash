# complete.bash SCRIPT WORD...: prints what SCRIPT offers for the last word.
# shellcheck source=../../scripts/completions/fstrace.bash
source "$1"
shift
COMP_WORDS=("$@")
COMP_CWORD=$(($# - 1))
_fstrace "$1" "${COMP_WORDS[-1]}"
printf '%s\n' "${COMPREPLY[@]}"
