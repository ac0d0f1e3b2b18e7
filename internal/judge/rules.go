package judge

import (
	"slices"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Rule is a reason not to fail a run for something that it showed.
type Rule struct {
	Name, Reason string
	effect       effect
	// covers is nil for the rules that are about something other than a difference.
	covers func(comparison, state.Difference) bool
}

// effect is what becomes of the things that a rule covers.
type effect int

const (
	failed effect = iota
	noted
	ignored
)

// The rules that are applied by name.
const (
	// RuleSteadyRestart lets runs share their restarts.
	RuleSteadyRestart   = "steady-restart"
	ruleHeartbeat       = "heartbeat"
	ruleRandom          = "random"
	ruleHistory         = "history"
	ruleEditKept        = "edit-kept"
	ruleOpenlyRefused   = "openly-refused"
	ruleRace            = "race"
	ruleLateCRD         = "late-crd"
	ruleCachedLookup    = "cached-lookup"
	ruleStartUpPanic    = "start-up-panic"
	ruleRefusedWrite    = "refused-write"
	ruleShruggedOff     = "shrugged-off"
	ruleOwnerPermission = "owner-permission"
	ruleExactLabels     = "exact-labels"
	ruleNoEffect        = "no-effect"
	ruleDoubleCreate    = "double-create"
	ruleEarlyReady      = "early-ready"
	ruleLaterTrouble    = "later-trouble"
	ruleTimer           = "timer"
	ruleOverdue         = "overdue"
)

// rules is every exemption that the judge makes. The first that covers a difference decides.
var rules = []Rule{
	{"clock", "Both values are readings of their runs' clocks.", ignored, shows(state.Clock)},
	{"identity", "The values are the UIDs, generated names, Pod IPs or revision hashes of the same objects.", ignored, shows(state.Identity)},
	{"revision", "Both values are resourceVersions of their runs.", ignored, comparison.isRevision},
	{"list-order", "A list has the same items in another order.", ignored, shows(state.Order)},
	{"zero-value", "A field of an input's spec is absent or else false, 0 or empty, as a typed client's update leaves it.", ignored, comparison.isZeroValue},
	{"notation", "A quantity or a duration in an input's spec is the same in another notation, as a typed client's update leaves it.", ignored, comparison.isOtherNotation},
	{"message", "A message in a status is prose for people.", ignored, comparison.isProse},
	{ruleHeartbeat, "The field keeps changing by a timer, or is a record that each restart renews.", ignored, shows(state.Heartbeat)},
	{"ca-bundle", "Each start makes a new certificate for the controller's webhooks, and writes its authority.", ignored, comparison.isRenewedAuthority},
	{"timed", "Timers have changed it again and again while days passed, so it tells only when they last did.", ignored, comparison.isTimed},
	{ruleRandom, "The value differs between repeats of the same steps, and never comes back.", ignored, shows(state.Random)},
	{"follows-workload", "A Pod or its claim differs because its workload does, and that is judged.", ignored, shows(state.Follows)},
	{"retained-claim", "Kubernetes keeps the claims of the Pods that a StatefulSet no longer has.", ignored, comparison.isRetainedClaim},
	{"claim-template", "The size in a StatefulSet's claim template cannot be changed, and its claims have the right one.", ignored, comparison.isOutgrownTemplate},
	{ruleHistory, "A generation, a timestamp, a counter or a hash records what has happened, and has not stayed behind.", ignored, comparison.isHistory},
	{"final-condition", "An object has a condition that you have declared final, so the order of inputs may decide it.", ignored, comparison.followsFinalDecision},
	{ruleDoubleCreate, "A create whose reply was lost is rightly made again, under another generated name, and one of the two deleted.", ignored, nil},
	{RuleSteadyRestart, "Restarts in other runs have left this end state alone, so not every run that ends in it is restarted.", ignored, nil},

	{ruleLateCRD, "Many operators need their CRDs to be there when they start.", noted, comparison.followsLateCRD},
	{ruleCachedLookup, "A lookup in a synced cache rarely fails.", noted, comparison.followsCachedLookup},
	{"failed-job", "The controller may mean to report a Job that has failed, or to go on without it, and not to try again.", noted, comparison.followsFailedJob},
	{"forced-rollback", "Kubernetes does not replace a broken Pod of a StatefulSet when its template is put right. Someone has to delete it.", noted, comparison.awaitsForcedRollback},
	{ruleRace, "The same steps end now one way, now another. That is a race, which may be harmless.", noted, shows(state.Race)},
	{"reason", "Only the reason of a condition differs, and reasons may rightly tell of what happened last.", noted, comparison.isReasonAlone},
	{"record", "A counter, a leftover in a status, or something that only a change adds may rightly tell of the past.", noted, comparison.isRecordOfThePast},
	{"competitors", "Two objects have swapped places, as happens when they compete and the first to come wins.", noted, comparison.followsSwap},
	{ruleEditKept, "The controller may mean to leave edits of its objects alone.", noted, byHistory(comparison.followsEdit)},
	{"one-shot", "The controller may mean to run this only once.", noted, byHistory(comparison.followsOneShot)},
	{"in-use", "The finalizer may be protecting an object that another still refers to.", noted, byHistory(comparison.followsProtection)},
	{"adopted", "One of the inputs went away with another, so the two runs did not end with the same inputs.", noted, byHistory(comparison.followsCascade)},
	{ruleOpenlyRefused, "The change has brought a condition or a warning Event that turns it down, and a fresh create has no such thing.", noted, byEdit(comparison.isOpenlyRefused)},
	{"kept-data", "Claims, Secrets, Jobs and earlier revisions are often kept on purpose when a spec changes.", noted, byEdit(comparison.isKeptData)},
	{"unset-replicas", "A number of replicas that the spec no longer gives may be left to an autoscaler.", noted, byEdit(comparison.isUnsetReplicas)},
	{"last-good", "The controller may mean to keep its last good result when an input goes away or turns bad.", noted, byHistory(comparison.isLastGoodResult)},
	{ruleTimer, "The controller gets there by a timer of its own, and no deadline was given.", noted, nil},
	{ruleOverdue, "A time that the controller has recorded, and that nothing moves on, may be meant to pass.", noted, nil},
	{ruleEarlyReady, "The controller never waits for that child, so ready may mean only that its objects are applied.", noted, nil},
	{ruleLaterTrouble, "Ready may mean only that the last rollout has succeeded.", noted, nil},
	{ruleExactLabels, "Labels decide what selects an object, so the controller may mean to allow none but its own.", noted, nil},
	{ruleNoEffect, "A field may matter only beside others, with other values, after more time, or outside the cluster.", noted, nil},
	{ruleStartUpPanic, "Giving up at start-up while the API server fails is harmless, since the kubelet starts the process again.", noted, nil},
	{ruleRefusedWrite, "The end state is right, so the write may be needless.", noted, nil},
	{ruleShruggedOff, "The controller goes on without the permission and is healthy, so what it would do with it may be optional.", noted, nil},
	{ruleOwnerPermission, "Only clusters with OwnerReferencesPermissionEnforcement ask for this permission.", noted, nil},
}

// RuleNames lists the rules in the order in which they are tried.
func RuleNames() []string {
	names := make([]string, len(rules))
	for i, rule := range rules {
		names[i] = rule.Name
	}
	return names
}

// RuleNamed returns a rule, or the zero one.
func RuleNamed(name string) Rule {
	if i := slices.IndexFunc(rules, func(rule Rule) bool { return rule.Name == name }); i >= 0 {
		return rules[i]
	}
	return Rule{}
}

// ruling is what a rule says of one thing, with the user's switch applied. In the zero value no rule applies.
type ruling struct {
	name   string
	effect effect
}

func (r ruling) fails() bool { return r.effect == failed }

func (r Rule) under(compare scenario.Compare) ruling {
	switch compare.Rules[r.Name] {
	case scenario.RuleOff:
		return ruling{}
	case scenario.RuleFail:
		return ruling{r.Name, failed}
	}
	return ruling{r.Name, r.effect}
}

// Excuses reports whether the rule is in force.
func (r Rule) Excuses(compare scenario.Compare) bool { return !r.under(compare).fails() }

// Rare is the rule that makes a note of a failure that does not come back.
func Rare() Rule { return RuleNamed(ruleRace) }

func shows(sign state.Evidence) func(comparison, state.Difference) bool {
	return func(_ comparison, d state.Difference) bool { return d.Evidence.Has(sign) }
}
