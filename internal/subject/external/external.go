// Package external runs a scenario's stand-ins for systems outside the cluster.
package external

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
)

const (
	startLimit  = 2 * time.Minute
	callLimit   = 30 * time.Second
	maxDocument = 16 << 20
)

// System is a running stand-in.
type System struct {
	spec    scenario.External
	address string
	child   *proc.Process
}

// Start starts a stand-in, and returns once it accepts connections.
func Start(ctx context.Context, spec scenario.External, keeper *subject.Timekeeper) (*System, error) {
	port, err := proc.FreePort()
	if err != nil {
		return nil, err
	}
	var command []string
	for _, arg := range spec.Command {
		command = append(command, strings.ReplaceAll(arg, "{port}", strconv.Itoa(port)))
	}
	child, err := proc.Start(proc.Spec{Command: command, Env: subject.Environment(os.DevNull), Host: keeper.Host()})
	if err != nil {
		return nil, spec.Source.Errorf("cannot start the external system %s: %w", spec.Name, err)
	}
	s := &System{spec, net.JoinHostPort("127.0.0.1", strconv.Itoa(port)), child}
	if err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, startLimit, true, s.listens); err != nil {
		s.Stop()
		return nil, fmt.Errorf("the external system %s never listened on its {port}: %w\n%s", spec.Name, err, child.Tail())
	}
	return s, nil
}

func (s *System) listens(context.Context) (bool, error) {
	select {
	case <-s.child.Done():
		return false, fmt.Errorf("it ended with %s", s.child.State())
	default:
	}
	conn, err := net.Dial("tcp", s.address)
	if err != nil {
		return false, nil
	}
	return true, conn.Close()
}

// URL is where the system itself listens, behind no fault.
func (s *System) URL() string { return "http://" + s.address }

// Stop ends the system.
func (s *System) Stop() { s.child.Stop(0) }

// Call makes a step's request, which has to succeed.
func (s *System) Call(ctx context.Context, call scenario.Call) error {
	status, _, err := s.do(ctx, call)
	if err == nil && status >= http.StatusBadRequest {
		return s.refusal(call, status)
	}
	return err
}

// Read returns the JSON document at a path.
func (s *System) Read(ctx context.Context, path string) (document any, found bool, err error) {
	call := scenario.Call{Path: path}
	status, body, err := s.do(ctx, call)
	switch {
	case err != nil || status == http.StatusNotFound:
		return nil, false, err
	case status != http.StatusOK:
		return nil, false, s.refusal(call, status)
	}
	if err := utiljson.Unmarshal(body, &document); err != nil {
		return nil, false, fmt.Errorf("the external system %s does not answer GET %s with JSON: %w", s.spec.Name, path, err)
	}
	return document, true, nil
}

func (s *System) refusal(call scenario.Call, status int) error {
	return fmt.Errorf("the external system %s answers %s %s with status %d", s.spec.Name, cmp.Or(call.Method, http.MethodGet), call.Path, status)
}

func (s *System) do(ctx context.Context, call scenario.Call) (status int, body []byte, err error) {
	var content []byte
	if call.Body != nil {
		if content, err = json.Marshal(call.Body); err != nil {
			return 0, nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, call.Method, s.URL()+"/"+strings.TrimPrefix(call.Path, "/"), bytes.NewReader(content))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	// The transport alone follows no redirect, so a request never leaves the stand-in.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return 0, nil, fmt.Errorf("calling the external system %s: %w", s.spec.Name, err)
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxDocument))
	return response.StatusCode, body, err
}
