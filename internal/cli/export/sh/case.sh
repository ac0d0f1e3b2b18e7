# shellcheck shell=sh
# What the cases need beyond kuttl's own steps. Each of their scripts reads this file, in the case's folder.
set -eu
suite=$(cd -P ../.. && pwd)
# kuttl is the parent of every script, and writes its kubeconfig to its working directory.
state=$(dirname "$KUBECONFIG")/.kuttl-$PPID
export KUBECACHEDIR="$state/cache"
[ -z "${KUBEBUILDER_ASSETS:-}" ] || PATH=$KUBEBUILDER_ASSETS:$PATH
# shellcheck source=/dev/null
for part in controller cluster checks; do . "$suite/lib/$part.sh"; done
# shellcheck source=/dev/null
[ ! -f "$state/settings" ] || . "$state/settings"

fail() {
  echo "$*" >&2
  exit 1
}

# patiently SECONDS COMMAND... repeats a command until it succeeds.
patiently() {
  deadline=$(($(date +%s) + $1))
  shift
  until "$@"; do
    [ "$(date +%s)" -le "$deadline" ] || return 1
    sleep 0.05
  done
}

# begin [NAME=VALUE...] gives the case a clean cluster with no controller, and notes its settings.
begin() {
  if [ -d "$state" ]; then
    stop KILL
    clean
  else
    mkdir -m 700 "$state"
    tidy_after_kuttl &
    # A cluster that makes service accounts is a real one, and not for these scripts to empty.
    [ -n "$(kubectl get serviceaccount default -n default --ignore-not-found -o name)" ] || : >"$state/bare"
    served
    objects >"$state/inventory"
  fi
  rm -f "$state/log" "$state/collecting"
  printf '%s\n' "$@" >"$state/settings"
}

tidy_after_kuttl() {
  # kuttl waits for all that holds a command's output.
  exec </dev/null >/dev/null 2>&1
  while alive "$PPID"; do sleep 0.5; done
  stop KILL
  rm -rf "$state"
}

# rest returns once the controller has dealt with all that came before, so that the next step reaches it alone.
rest() {
  still "${1:-${quiet:-0.1}}"
  while { [ -f "$state/collecting" ] && collect; } || { [ "${workloads:-}" = ready ] && ready; }; do
    still "${1:-${quiet:-0.1}}"
  done
}

# still SECONDS waits for that long a time in which nothing is written and the controller does no work.
still() {
  # On an overloaded machine a single round can take longer than the limit.
  limit=$(($(date +%s) + 30)) rounds=0
  watched=$(processes)
  written=$(revision)
  while [ $((rounds += 1)) -le 40 ] || [ "$(date +%s)" -le "$limit" ]; do
    before="$written $(work "$watched")"
    sleep "$1"
    worked=$(work "$watched")
    case $worked in *busy*) continue ;; esac
    written=$(revision)
    [ "$written $worked" != "$before" ] || return 0
  done
  fail "the controller did not come to rest in 30 s"
}

# failed shows what the controller last said, and stops it.
failed() {
  [ ! -f "$state/log" ] || tail -n 20 "$state/log"
  stop KILL
}
