package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

func (t *judged) looped() []*Failure {
	if t.Loop == nil {
		return nil
	}
	first := t.Loop.Objects[0]
	f := &Failure{
		Class: result.HotLoop, Trigger: ownWrites, Object: first, cause: cause{broad: true},
		Hint: "Write only when something of meaning changed, and keep clock readings, counters and the order of maps out of what is written.",
	}
	var kinds []string
	for _, key := range t.Loop.Objects {
		kinds = append(kinds, key.Kind)
	}
	slices.Sort(kinds)
	kinds = slices.Compact(kinds)
	for _, kind := range kinds {
		f.names = append(f.names, "loop "+kind)
	}
	what, others := "is created and deleted", ""
	if fields := strings.Join(t.Loop.Fields, ", "); fields != "" {
		what = "has " + fields + " rewritten"
	}
	if more := len(t.Loop.Objects) - 1; more > 0 {
		others = ", as have " + spelling.Count(more, "other object")
	}
	f.Effect = kinds[0] + " is rewritten without end"
	f.Story = fmt.Sprintf("%s %s without end%s%s", first, what, others, t.proofOfLoop())
	if by := t.Loop.By; !by.IsBuiltIn() {
		f.Story = sentences(strings.Replace(f.Story, "the controller's", string(by)+"'s", 1), "The writes are those of "+string(by)+".")
	}
	if fight := t.Loop.Fight; fight != nil {
		t.tellFight(f, *fight)
	}
	f.Story = sentences(f.Story, t.timeStory(t.End.At))
	return []*Failure{f}
}

func (t *judged) tellFight(f *Failure, fight Fight) {
	what := fmt.Sprintf("undo each other's writes to %s of %s", fight.Field, fight.Object)
	if fight.Field == "" {
		what = fmt.Sprintf("delete and create %s in turn", fight.Object)
	}
	f.Trigger.Text, f.Effect = "Fight with "+string(fight.With), fight.Object.Kind+" is rewritten without end"
	f.Story = fmt.Sprintf("The controller and %s %s, without end%s", fight.With, what, t.proofOfLoop())
	f.Hint = "Write only the fields that the controller owns: merge labels and annotations into those that are there, or use server-side apply."
}

// proofOfLoop ends a sentence.
func (t *judged) proofOfLoop() string {
	pace := fmt.Sprintf(": %.3g writes a second in all. ", t.Loop.PerSecond)
	switch {
	case t.Loop.Unpaced:
		return ", as fast as the server allows. The writes go on while the controller's clock stands still, so no timer is what wakes it."
	case t.Untapped:
		return pace + "That is too fast for a timer, so most likely the controller's own writes are what wakes it."
	}
	return pace + "The writes stop while the controller's watch events are held back, so its own writes are what wakes it."
}
