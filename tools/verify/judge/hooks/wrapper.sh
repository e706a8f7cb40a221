# Stands in front of one program on a check's PATH, and starts it so that its tests give their names.
# The lines above this one name that program, and this file's folder.

# What follows must find the real program, also where a version manager searches PATH again.
leave_path() {
  PATH=:$PATH:
  while [ "${PATH#*":$clawcrew_folder:"}" != "$PATH" ]; do
    PATH=${PATH%%":$clawcrew_folder:"*}:${PATH#*":$clawcrew_folder:"}
  done
  PATH=${PATH#:}
  PATH=${PATH%:}
}

# put_back NAME VALUE OURS SEPARATOR puts our setting first in a variable that the project may have replaced.
put_back() {
  case $2 in
  "$3"*) ;;
  *) export "$1=$3${2:+$4$2}" ;;
  esac
}

# hide_from_make NAME VALUE OURS PATTERN takes our setting out of a variable, if a Makefile has a line like NAME PATTERN.
# Make treats a variable from the environment differently: ?= leaves it alone, and any new value is exported.
hide_from_make() {
  if [ -z "$3" ] || ! grep -qs "$1$4" GNUmakefile makefile Makefile ./*.mk ./*/Makefile ./*/*.mk; then
    return
  fi
  case $2 in
  "$3") unset "$1" ;;
  "$3"?*) export "$1=${2#"$3"?}" ;;
  esac
}

is_cargo_test() {
  while :; do
    case $1 in
    --color | --config | -C | -Z) shift $(($# > 1 ? 2 : 1)) ;;
    -* | +*) shift ;;
    test | t) return 0 ;;
    *) return 1 ;;
    esac
  done
}

leave_path
case $clawcrew_program in
go)
  put_back GOFLAGS "$GOFLAGS" "$CLAWCREW_GOFLAGS" " "
  ;;
node)
  put_back NODE_OPTIONS "$NODE_OPTIONS" "$CLAWCREW_NODE_OPTIONS" " "
  ;;
python | python3 | pytest)
  put_back PYTHONPATH "$PYTHONPATH" "$CLAWCREW_PYTHONPATH" :
  ;;
make)
  hide_from_make GOFLAGS "$GOFLAGS" "$CLAWCREW_GOFLAGS" ""
  hide_from_make NODE_OPTIONS "$NODE_OPTIONS" "$CLAWCREW_NODE_OPTIONS" "[[:blank:]]*?="
  hide_from_make PYTHONPATH "$PYTHONPATH" "$CLAWCREW_PYTHONPATH" "[[:blank:]]*?="
  ;;
cargo)
  # A quiet cargo test prints dots and no names, and no setting overrides the option.
  if is_cargo_test "$@"; then
    export CARGO_TERM_QUIET=false
    for clawcrew_word; do
      shift
      case $clawcrew_word in
      -q | --quiet) ;;
      *) set -- "$@" "$clawcrew_word" ;;
      esac
    done
  fi
  ;;
esac
exec "$clawcrew_program" "$@"
