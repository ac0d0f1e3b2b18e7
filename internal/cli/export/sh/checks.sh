# shellcheck shell=sh disable=SC2154,SC2016
# The checks that kuttl's asserts cannot make. A PATTERN matches Kind.group/namespace/name.

# within SECONDS CHECK... tries a check until it passes, or has been begun after the deadline and failed.
within() {
  last=$(($(date +%s) + $1))
  shift
  while began=$(date +%s) && ! ("$@") 2>"$state/miss"; do
    [ "$began" -lt "$last" ] || { failed && fail "$(cat "$state/miss")"; }
    sleep 0.5
  done
}

# count OPERATOR NUMBER RESOURCE PATTERN [LABELS] tests how many objects match.
count() {
  listed=$(kubectl get "$3" -A -l "${5:-}" -o 'go-template={{range .items}}{{.kind}}./{{or .metadata.namespace ""}}/{{println .metadata.name}}{{end}}') || exit
  found=$(printf '%s\n' "$listed" | grep -cxE "$4") || true
  test "$found" "$1" "$2" || fail "found $found $3, want $1 $2"
}

# record NAME writes down each field of what the case and the controller have created.
record() {
  discovered || true
  created
  with '$2 != "Event" && $2 != "Lease" && $2 != "CustomResourceDefinition"' get --ignore-not-found -o 'go-template=
    {{- define "value"}}{{$type := printf "%T" .}}
      {{- if eq $type "map[string]interface {}"}}{{range $key, $member := .}}{{printf "> .%s\n" $key}}{{template "value" $member}}{{println "<"}}{{end}}
      {{- else if eq $type "[]interface {}"}}{{range .}}> [{{if eq (printf "%T" .) "map[string]interface {}"}}{{or .type .name ""}}{{end}}{{println "]"}}{{template "value" .}}{{println "<"}}{{end}}
      {{- else}}{{printf "= %q\n" (print .)}}{{end}}
    {{- end}}
    {{- define "object"}}@ {{.kind}} {{.apiVersion}} /{{or .metadata.namespace ""}}/{{with .metadata.generateName}}{{println (print . "*")}}{{else}}{{println .metadata.name}}{{end}}{{template "value" .}}{{end}}
    {{- if .metadata.name}}{{template "object" .}}{{else}}{{range .items}}{{template "object" .}}{{end}}{{end}}' >"$state/tokens" || exit
  awk '
    /^@/ { group = $3; sub(/\/?[^\/]*$/, "", group); path[depth = 0] = $2 "." group $4 " "; print path[0] "\t" }
    /^>/ { path[depth + 1] = path[depth] substr($0, depth ? 3 : 4); depth++ }
    /^</ { depth-- }
    /^=/ && path[depth] !~ / metadata\.(name|uid|resourceVersion|generation|managedFields)|\.(uid|observedGeneration)$/ {
      gsub(/[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9][T ][0-9:.]+/, "TIME")
      print path[depth] "\t" $0
    }' "$state/tokens" | LC_ALL=C sort >"$state/$1"
}

# like_baseline ONLY IGNORE compares the cluster with the records first and second, leaving out what differs
# between those. The patterns match "Kind.group/namespace/name field". It prints no value.
like_baseline() {
  record last
  ONLY=$1 IGNORE=$2 awk -F '\t' '
    function kind(field) { return substr(field, 1, index(field, "/")) }
    function owner(field) { return substr(field, 1, index(field, " ")) }
    { value[run, $1] = value[run, $1] "\t" $2; fields[$1] }
    END {
      for (field in fields) if (field ~ / $/ && value[1, field] != value[2, field]) random[kind(field)]
      for (field in fields) {
        if (field !~ ENVIRON["ONLY"] || field ~ ENVIRON["IGNORE"] || value[1, field] != value[2, field] || value[1, field] == value[3, field]) continue
        if (value[1, owner(field)] == "" && kind(field) in random) continue
        if (field ~ / $/) print field (value[3, field] == "" ? "is missing, but the baseline has it" : "is there, but not in the baseline")
        else if (value[1, owner(field)] == value[3, owner(field)]) print field " differs from the baseline"
      }
    }' run=1 "$state/first" run=2 "$state/second" run=3 "$state/last" | LC_ALL=C sort >"$state/differences"
  [ ! -s "$state/differences" ] || fail "$(head -n 20 "$state/differences")"
}
