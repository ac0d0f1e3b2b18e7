package execute

import (
	"context"
	"errors"

	"github.com/reconverge/reconverge/harness/scenario"
)

func (r *run) experiment(context.Context, scenario.Step) error { return errors.ErrUnsupported }
