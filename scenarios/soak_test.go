package scenarios_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/proc"
)

const soakOut = "out/soak"

var soakTable = table{
	header: []string{"MACHINE", "SUBJECT", "SCENARIO", "WANTED", "AS WANTED", "TWIN PASSED"},
	footer: "Reports of the rounds that went wrong are in " + soakOut,
}

// soakPart is the cases that are repeated equally often. Its name is also a label.
type soakPart struct {
	name string
	// variable is the environment variable that replaces rounds.
	variable, rounds string
	// faulty chooses the cases that must give a finding, or else those that must not.
	faulty bool
}

var soakParts = []soakPart{
	{name: "specimens", variable: "SOAK_SPECIMEN_ROUNDS", rounds: "20", faulty: true},
	{name: "reference", variable: "SOAK_REFERENCE_ROUNDS", rounds: "3"},
}

var _ = Describe("Soak:", Label("soak"), func() {
	for _, machine := range []string{"quiet", "busy"} {
		for _, part := range soakParts {
			Describe("on a "+machine+" machine,", Label(machine, part.name), Ordered, ContinueOnFailure, func() { part.soak(machine) })
		}
	}
})

func (p soakPart) soak(machine string) {
	out := filepath.Join(soakOut, machine, p.name)
	rounds, err := strconv.Atoi(cmp.Or(os.Getenv(p.variable), p.rounds))
	var jobs []*job
	BeforeAll(func() {
		Expect(err).NotTo(HaveOccurred(), p.variable)
		Expect(rounds).To(BeNumerically(">", 0), p.variable)
		Expect(os.RemoveAll(out)).To(Succeed())
		if machine == "busy" {
			startBusyLoop()
			startBusyLoop()
		}
		start(jobs)
	})
	for i, c := range cases {
		if p.faulty != (c.class != "") || !selected("soak", machine, p.name, c.part, c.subject.name) {
			continue
		}
		// A replay file holds the same steps, so it would only repeat the round.
		c.replay = false
		var own []*job
		for round := range rounds {
			own = append(own, newJob(c, filepath.Join(out, fmt.Sprintf("case-%d-round-%d", i+1, round+1))))
		}
		jobs = append(jobs, own...)
		It(c.String()+" always "+c.requirement(), Label(c.part, c.subject.name), func(ctx SpecContext) { tally(ctx, machine, c, own) })
	}
}

func tally(ctx SpecContext, machine string, c testCase, rounds []*job) {
	var right, twinsPassed int
	var surprises []error
	for _, j := range rounds {
		o := j.wait(ctx)
		if o.subject.surprise == nil {
			right++
		}
		if o.twin != nil && o.twin.surprise == nil {
			twinsPassed++
		}
		if err := o.surprises(); err != nil {
			surprises = append(surprises, err)
		} else {
			Expect(os.RemoveAll(j.out)).To(Succeed())
		}
	}
	twin := "-"
	if c.twin != nil {
		twin = fmt.Sprintf("%d/%d", twinsPassed, len(rounds))
	}
	soakTable.add(machine, c.subject.name, c.scenario, cmp.Or(string(c.class), "pass"), fmt.Sprintf("%d/%d", right, len(rounds)), twin)
	if len(surprises) > 0 {
		Fail(errors.Join(surprises...).Error())
	}
}

func startBusyLoop() {
	loop, err := proc.Start(proc.Spec{Command: []string{"sh", "-c", "while :; do :; done"}})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { loop.Stop(0) })
}
