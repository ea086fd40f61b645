# complete.zsh SCRIPT WORD...: has a real zsh complete the last word, and prints its offers.
zmodload zsh/zpty
export ZDOTDIR=$(mktemp -d) FUNCTIONS=${1:h} TYPED="${*[2,-1]}"
cat >$ZDOTDIR/.zshrc <<'END'
fpath=($FUNCTIONS $fpath)
autoload -U compinit && compinit -u -D
unsetopt auto_list
compadd() {
    local -a found
    (( ${@[(I)-[ODA]]} )) || builtin compadd -O found "$@"
    print -rl -- $found >>$ZDOTDIR/offers
    builtin compadd "$@"
}
zle-line-init() {
    LBUFFER=$TYPED
    zle complete-word
    BUFFER=exit
    zle accept-line
}
zle -N zle-line-init
END
touch $ZDOTDIR/offers
zpty shell zsh --no-globalrcs -i
zpty -r shell >/dev/null
cat $ZDOTDIR/offers
rm -r $ZDOTDIR
