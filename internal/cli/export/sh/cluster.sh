# shellcheck shell=sh disable=SC2154,SC2016
# Does what a bare API server leaves undone: it has no garbage collector, namespace controller or kubelet.

revision() {
  kubectl get --raw '/api/v1/namespaces?limit=1' | grep -o '"resourceVersion":"[0-9]*"' | head -n 1
}

# served waits until discovery shows every CRD. A controller that starts earlier looks again only after 10 s.
served() {
  kubectl get crd -o 'go-template={{range $crd := .items}}{{range .spec.versions}}{{if .served}}{{println $crd.metadata.name}}{{end}}{{end}}{{end}}' >"$state/crds"
  patiently 30 discovered || fail "not served: $(grep -vxFf "$state/resources" "$state/crds")"
}

discovered() {
  kubectl api-resources --verbs=list,delete -o name >"$state/resources" && ! grep -qvxFf "$state/resources" "$state/crds"
}

# objects prints a line for each object: uid, kind, whether it has finalizers, whether it is
# being deleted, its owners' uids, and enough of a manifest to name it.
objects() {
  kinds=$(grep -vE '^(apiservices\.|events\.events\.|ipaddresses\.|servicecidrs\.)|\.flowcontrol\.apiserver\.k8s\.io$' "$state/resources" | paste -sd, -)
  kubectl get "$kinds" -A -l '!kubernetes.io/bootstrapping' -o 'go-template={{range .items}}{{$o := .}}{{with .metadata -}}
    {{.uid}} {{$o.kind}} {{if .finalizers}}held{{else}}-{{end}} {{if .deletionTimestamp}}going{{else}}-{{end}} ,{{range .ownerReferences}}{{.uid}},{{end -}}
    {{printf " {\"apiVersion\":%q,\"kind\":%q,\"metadata\":{\"namespace\":%q,\"name\":%q}}\n" $o.apiVersion $o.kind (or .namespace "") .name}}
    {{- end}}{{end}}' 2>"$state/errors" || fail "$(cat "$state/errors")"
}

# created lists the objects that were not there before the first case.
created() {
  objects >"$state/all"
  awk 'NR == FNR { old[$1]; next } !($1 in old)' "$state/inventory" "$state/all" >"$state/created"
}

# with CONDITION ARGUMENT... runs kubectl on the created objects that meet an awk condition.
with() {
  awk "$1"' { sub(/^[^{]*/, ""); print }' "$state/created" >"$state/chosen.json"
  shift
  [ ! -s "$state/chosen.json" ] || kubectl "$@" -f "$state/chosen.json"
}

# clean removes what earlier cases left. On a real cluster it only waits for what kuttl has deleted.
clean() {
  discovered || true
  if [ -f "$state/bare" ]; then
    patiently 120 emptied || fail "cannot remove: $(cut -d ' ' -f 6- "$state/created")"
  else
    created
    with '$4 == "going"' wait --for=delete --timeout=120s >/dev/null
  fi
}

emptied() {
  created
  [ -s "$state/created" ] || return 0
  gone=true
  with '$3 == "held" && $2 != "CustomResourceDefinition"' patch --type merge -p '{"metadata":{"finalizers":null}}' >/dev/null 2>&1 || gone=false
  with 1 delete --wait=false --ignore-not-found >/dev/null 2>&1 || gone=false
  # shellcheck disable=SC2013
  for name in $(awk -F '"' '/^[^ ]* Namespace / { print $(NF - 1) }' "$state/created"); do
    printf '{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"%s"}}' "$name" |
      kubectl replace --validate=false --raw "/api/v1/namespaces/$name/finalize" -f - >/dev/null 2>&1 || gone=false
  done
  # A CRD takes its time to go, and a controller that these scripts have not stopped may put things back.
  if grep -q '^[^ ]* CustomResourceDefinition ' "$state/created"; then
    kubectl wait --for=delete -f "$state/chosen.json" >/dev/null 2>&1
    served
    return 1
  fi
  $gone && [ -f "$state/log" ]
}

# deleting has every later rest collect garbage.
deleting() {
  [ ! -f "$state/bare" ] || : >"$state/collecting"
}

# collect deletes the objects whose owners are all gone, and fails if there are none.
collect() {
  objects >"$state/all"
  awk 'NR == FNR { there[$1]; next }
    $4 == "-" && $5 != "," { n = split($5, owners, ","); for (i = 2; i < n; i++) if (owners[i] in there) next; print }' \
    "$state/all" "$state/all" >"$state/created"
  [ -s "$state/created" ] && with 1 delete --wait=false --ignore-not-found
}

# ready [PATTERN [LABELS]] writes the ready status of the workloads that lack it, and fails if there are none.
ready() {
  [ -f "$state/bare" ] || return 1
  kubectl get deployments.apps,statefulsets.apps,daemonsets.apps,jobs.batch -A -l "${2:-}" -o 'go-template={{range .items}}{{if not .metadata.deletionTimestamp}}
    {{- if eq .kind "Job"}}{{if not (or .spec.suspend .status.conditions)}}Job.batch/{{.metadata.namespace}}/{{.metadata.name}} 0 {{println (or .spec.completions 1)}}{{end}}
    {{- else if ne (print .status.observedGeneration) (print .metadata.generation)}}{{.kind}}.apps/{{.metadata.namespace}}/{{.metadata.name}} {{.metadata.generation}} {{println (or .spec.replicas 0)}}{{end}}
    {{- end}}{{end}}' | grep -E "^${1:-[^ ]*} " >"$state/unready" || return 1
  now=$(date -u +%Y-%m-%dT%H:%M:%SZ)
  while IFS='/ ' read -r kind namespace name generation n; do
    status="observedGeneration: $generation, replicas: $n, updatedReplicas: $n, readyReplicas: $n, availableReplicas: $n"
    case $kind in
    Deployment.*) status="$status, conditions: [$(holds Available MinimumReplicasAvailable), $(holds Progressing NewReplicaSetAvailable)]" ;;
    StatefulSet.*) status="$status, currentReplicas: $n, currentRevision: $name-ready, updateRevision: $name-ready" ;;
    DaemonSet.*) status="observedGeneration: $generation, desiredNumberScheduled: 1, currentNumberScheduled: 1, updatedNumberScheduled: 1, numberReady: 1, numberAvailable: 1" ;;
    Job.*) status="startTime: '$now', completionTime: '$now', succeeded: $n, conditions: [$(holds SuccessCriteriaMet CompletionsReached), $(holds Complete CompletionsReached)]" ;;
    esac
    kubectl patch "$kind" "$name" -n "$namespace" --subresource status --type merge -p "status: {$status}" || exit
  done <"$state/unready"
}

holds() {
  echo "{type: $1, status: 'True', reason: $2, lastTransitionTime: '$now'}"
}
