# shellcheck shell=sh disable=SC2154
# Starts, watches and stops the controller.

# start runs $CONTROLLER, or else the suite's own command if it has one, and waits for its watches.
start() {
  if [ -n "${CONTROLLER:-}" ]; then
    set -- -c "$CONTROLLER"
  elif [ -f "$suite/lib/command.sh" ]; then
    set -- "$suite/lib/command.sh" "$suite"
  else
    rest
    return
  fi
  cp "$KUBECONFIG" "$state/kubeconfig"
  if [ -n "${account:-}" ]; then
    user=$(kubectl config view --minify -o 'jsonpath={.users[0].name}')
    kubectl --kubeconfig "$state/kubeconfig" config set "users.$user.act-as" "system:serviceaccount:$account" >/dev/null
  fi
  rm -rf "$state/tmp"
  mkdir "$state/tmp"
  others=$(watches)
  (
    exec </dev/null >>"$state/log" 2>&1
    cd "$(dirname "$KUBECONFIG")" || exit
    KUBECONFIG=$state/kubeconfig TMPDIR=$state/tmp exec sh "$@"
  ) &
  echo "$!" >"$state/pid"
  patiently 120 watching || { failed && fail "the controller opened no watch in 2 minutes"; }
  # Its caches are polled every 0.1 s before the first pass begins.
  still 0.25
  [ -z "${quiet:-}${workloads:-}" ] && [ ! -f "$state/collecting" ] || rest
}

watching() {
  alive "$(cat "$state/pid")" || { failed && fail "the controller ended as it started"; }
  case $(work "$(processes)") in *busy*) return 1 ;; esac
  [ "$(watches)" -gt "$others" ]
}

watches() {
  kubectl get --raw /metrics | awk '/^apiserver_longrunning_requests.*verb="WATCH"/ { n += $NF } END { print n + 0 }'
}

# stop SIGNAL ends the controller, and kills it if that takes more than 10 s.
stop() {
  [ -f "$state/pid" ] || return 0
  ending=$(processes)
  signal "$1"
  signal CONT
  # shellcheck disable=SC2086
  patiently 10 ended $ending || kill -s KILL $ending 2>/dev/null || true
  rm -f "$state/pid"
}

# release spares the next controller the wait for a dead leader's lease.
release() {
  [ ! -f "$state/bare" ] || kubectl delete leases -A -l '!apiserver.kubernetes.io/identity' --wait=false >/dev/null
}

signal() {
  # shellcheck disable=SC2046
  kill -s "$1" $(processes) 2>/dev/null || true
}

alive() {
  ps -o stat= -p "$1" | grep -qv Z
}

ended() {
  for process; do
    if alive "$process"; then return 1; fi
  done
}

# processes prints the controller's process and its descendants.
processes() {
  [ -f "$state/pid" ] || return 0
  ps -A -o pid= -o ppid= | awk -v root="$(cat "$state/pid")" '
    { parent[$1] = $2 }
    END { for (p in parent) for (q = p; q > 1; q = (q in parent) ? parent[q] : 0) if (q == root) print p }'
}

# work PROCESSES prints the CPU time that they have used, with "busy" if one is waiting for more.
work() {
  for process in $1; do
    if [ -d "/proc/$process/task" ]; then
      cat "/proc/$process"/task/*/stat 2>/dev/null |
        awk '{ sub(/.*\) /, ""); ticks += $12 + $13 } /^[RD]/ { print "busy" } END { print ticks }'
    else
      ps -o stat= -o time= -p "$process" | sed 's/^ *[RU]/busy/'
    fi
  done
}
