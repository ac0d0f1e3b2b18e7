//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/proc"
)

var (
	announced = regexp.MustCompile(`^Found ` + string(result.LostTrigger))
	replayAt  = regexp.MustCompile(`Replay file: (\S+)`)
)

// compareFindings times, for a baseline and today's program, the way to a bug's first report and the replay of that.
func compareFindings(ctx context.Context, w io.Writer, baseline string) error {
	fmt.Fprintln(w, "| Exploration | Program | First finding | × baseline | Failing replay | × baseline |")
	fmt.Fprintln(w, "|---|---|---|---|---|---|")
	for _, e := range explorations {
		var first, replay []time.Duration
		for _, program := range []string{baseline, today} {
			if !e.faulty {
				break
			}
			found, replayed, err := e.findAndReplay(ctx, program)
			if err != nil {
				return err
			}
			first, replay = append(first, found), append(replay, replayed)
			fmt.Fprintf(w, "| %s | %s | %.1fs | %.2f | %.1fs | %.2f |\n", e.name, filepath.Dir(program),
				found.Seconds(), found.Seconds()/first[0].Seconds(), replayed.Seconds(), replayed.Seconds()/replay[0].Seconds())
		}
	}
	return nil
}

func (e exploration) findAndReplay(ctx context.Context, program string) (found, replayed time.Duration, err error) {
	out, err := proc.TempDir("bench")
	if err != nil {
		return 0, 0, err
	}
	controller := append([]string{"--"}, strings.Fields(e.arguments)...)
	explore := command{args: slices.Concat([]string{program, "explore", "--out", out}, strings.Fields(e.inputs), controller)}
	searching, end := context.WithCancelCause(ctx)
	defer end(nil)
	began, file := time.Now(), ""
	_, err = measure(searching, [][]command{{explore}}, func(line string) {
		if found == 0 && announced.MatchString(line) {
			found = time.Since(began)
		}
		if path := replayAt.FindStringSubmatch(line); path != nil && file == "" {
			file = path[1]
			end(errFound)
		}
	})
	if file == "" {
		return 0, 0, fmt.Errorf("%s reported no replay file: %w", program, err)
	}
	replay := command{args: slices.Concat([]string{program, "run", file}, controller), status: result.ExitFindings}
	spent, err := measure(ctx, [][]command{{replay}}, nil)
	return found, spent.wall, err
}
