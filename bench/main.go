//go:build linux

// Command bench runs the same orders with kuttl and with Reconverge, one after
// the other, and prints what each cost. Run it from the repository's root, after make build.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/reconverge/reconverge/internal/proc"
)

const (
	allOrders = 5040
	// searchOrders is how many are searched for the missing Secret watch.
	searchOrders = 16
)

func main() {
	orders := flag.Int("orders", 500, "how many orders Reconverge runs; kuttl runs the first of them")
	all := flag.Bool("all", false, "also simulate all 5,040 orders")
	baseline := flag.String("explore", "", "in place of orders, compare explorations with those of this `program`")
	findings := flag.String("findings", "", "in place of orders, compare the time to a finding and its replay with this `program`")
	cases := regexp.MustCompile("")
	flag.TextVar(cases, "cases", cases, "the explorations to compare, as a regular `expression`")
	flag.Parse()
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	switch {
	case *findings != "":
		err = compareFindings(ctx, os.Stdout, *findings)
	case *baseline != "":
		err = compareExplorations(ctx, os.Stdout, *baseline, cases)
	default:
		err = run(ctx, max(*orders, kuttlCasesMax), *all)
	}
	stop()
	proc.Cleanup()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, orders int, all bool) error {
	bench, err := newWorkbench(ctx)
	if err != nil {
		return err
	}
	contenders := []contender{
		{name: "kuttl, a control plane per order", race: bench.kuttlWithOwnPlanes, widths: kuttlWidths},
		{name: "kuttl, control planes reused", race: bench.kuttlWithReusedPlanes, widths: kuttlWidths},
		{name: "Reconverge, process", race: bench.process},
		{name: "Reconverge, simulation", race: bench.simulation},
	}
	var rows []row
	for _, c := range contenders {
		best, err := c.fastest(ctx, orders)
		if err == nil {
			best.firstFinding, err = c.search(ctx, best.width)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		rows = append(rows, best)
	}
	printTables(os.Stdout, rows)
	if !all {
		return nil
	}
	whole, err := contender{name: "Reconverge, simulation", race: bench.simulation}.fastest(ctx, allOrders)
	if err == nil {
		fmt.Println()
		printTables(os.Stdout, append(rows, whole))
	}
	return err
}
