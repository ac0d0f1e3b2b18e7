//go:build linux

package main

import (
	"fmt"
	"io"
	"time"
)

// printTables writes Markdown. The first two rows are the baselines.
func printTables(w io.Writer, rows []row) {
	fmt.Fprintln(w, "| | Runs | Time | Runs a minute | × kuttl, own planes | × kuttl, reused | First finding | Peak memory | Of that, harness |")
	fmt.Fprintln(w, "|---|---|---|---|---|---|---|---|---|")
	for _, r := range rows {
		finding := "not measured"
		if r.firstFinding > 0 {
			finding = r.firstFinding.Round(time.Second).String()
		}
		fmt.Fprintf(w, "| %s | %d | %s | %.1f | %.1f | %.1f | %s | %d MB | %d MB |\n", r.label(), r.runs, r.wall.Round(time.Second),
			r.perMinute(), r.perMinute()/rows[0].perMinute(), r.perMinute()/rows[1].perMinute(), finding, r.peakMemory/1e6, r.harnessMemory/1e6)
	}
	fmt.Fprintln(w, "\n| CPU seconds a run | All | kube-apiserver | etcd process | Harness process | Controller, kubectl and the rest |")
	fmt.Fprintln(w, "|---|---|---|---|---|---|")
	for _, r := range rows {
		runs := float64(r.runs)
		all := r.cpu.Seconds() / runs
		server := r.cpuOf(func(program string) bool { return program == "kube-apiserver" }) / runs
		etcd := r.cpuOf(func(program string) bool { return program == "etcd" }) / runs
		harness := r.cpuOf(func(program string) bool { return harnesses[program] }) / runs
		fmt.Fprintf(w, "| %s | %.2f | %.2f | %.2f | %.2f | %.2f |\n", r.label(), all, server, etcd, harness, max(0, all-server-etcd-harness))
	}
}

func (r row) label() string {
	if r.width == 0 {
		return r.name
	}
	return fmt.Sprintf("%s, %d at once", r.name, r.width)
}
