package scenario

import (
	"fmt"
	"time"
)

// The limits of one scenario. Those of one file are in package yamltree.
const (
	MaxObjects       = 20_000
	maxSteps         = 10_000
	maxStepDepth     = 20
	maxAnyOrderItems = 200
	maxTries         = 1000
	maxMaxOrders     = 100_000
	// maxPlannedSteps bounds the steps of all orders together, which are held in memory.
	maxPlannedSteps = 2_000_000
	maxReplicas     = 20
	maxControllers  = 20
	maxExperiment   = time.Hour
)

// ErrTooManyObjects says that a scenario has more than MaxObjects.
var ErrTooManyObjects = fmt.Errorf("there are more objects than the limit of %d", MaxObjects)
