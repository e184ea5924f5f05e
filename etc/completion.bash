# shellcheck shell=bash
# Bash completion for mpiexec, mpirun, mpictl and smpd. The words come from the programs themselves.

# The names in the first column of a program's help. With "takes", only those that take a value, once for each value.
_tessera_names() {
  "$1" --help 2>/dev/null | awk -v takes="${2:-}" -F '  +' '/^  [^ ]/ {
    count = split($2, words, /,? /)
    for (names = 1; names < count && words[names + 1] ~ /^-/; names++) {}
    for (i = 1; i <= names; i++) for (n = takes ? count - names : 1; n > 0; n--) print words[i]
  }'
}

_tessera_info() {
  local program
  program=$(dirname "$(type -P "$1")")/mpictl
  "$program" info --json 2>/dev/null | grep -o "{$2\"name\":\"[^\"]*" | sed 's/.*"//'
}

_tessera_offer() {
  mapfile -t COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}")
}

# Whether this section's program has been named, so that the words from here on are its own.
_tessera_is_past_program() {
  local valued word i is_past=1
  valued=$(_tessera_names "$1" takes)
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [ "$word" = : ]; then
      is_past=1
    elif [[ $word != -* ]]; then
      is_past=0
    elif [ $is_past = 1 ]; then
      ((i += $(grep -cxF -- "${word/#--/-}" <<<"$valued")))
    fi
  done
  return $is_past
}

# An empty answer leaves the word to bash, which completes file names.
_tessera() {
  local program=$1 word=$2 previous=${3/#--/-} before=""
  COMPREPLY=()
  [[ ${program##*/} =~ ^mpi(exec|run)$ ]] && _tessera_is_past_program "$program" && return
  ((COMP_CWORD < 2)) || before=${COMP_WORDS[COMP_CWORD - 2]/#--/-}

  case "$before $previous" in
    *" -mca" | *" -gmca") _tessera_offer -W "$(_tessera_info "$program" "")" ;;
    "-mca transport" | *" -channel") _tessera_offer -W "$(_tessera_info "$program" '"kind":"transport",')" ;;
    *" -bind-to") _tessera_offer -W "hwthread core l2cache l3cache numa socket none" ;;
    *" -map-by") _tessera_offer -W "hwthread core l2cache l3cache numa socket node" ;;
    *" -launcher") _tessera_offer -W "smpd ssh slurm" ;;
    *" -host" | *" -hosts" | *" -H" | *" -status") _tessera_offer -A hostname ;;
    *" -user") _tessera_offer -A user ;;
    *" -wdir" | *" -path") _tessera_offer -A directory ;;
    *)
      if [[ $word == --* ]]; then
        _tessera_offer -W "$(_tessera_names "$program" | sed -n 's/^--*/--/p')"
      elif [[ $word == -* || ! ${program##*/} =~ ^mpi(exec|run)$ ]]; then
        _tessera_offer -W "$(_tessera_names "$program")"
      fi
      ;;
  esac
}

complete -o default -o bashdefault -F _tessera mpiexec mpirun mpictl smpd
