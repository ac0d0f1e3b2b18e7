package project

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/reconverge/reconverge/internal/input/yamltree"
)

// ParsePercent reads a percentage, with or without its sign.
func ParsePercent(text string) (float64, error) {
	value, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")), 64)
	switch {
	case err != nil || math.IsNaN(value) || value < 0 || value > 100:
		return 0, errors.New("must be a percentage from 0 to 100, such as 80")
	case value > 0 && value < 1 && !strings.HasSuffix(text, "%"):
		// Read as a percentage, a fraction would let nearly anything pass.
		return 0, fmt.Errorf("is a percentage, not a fraction; write %.6g, or %g%% if you mean so little", 100*value, value)
	}
	return value, nil
}

func percent(target **float64) reader {
	return func(n *yamltree.Node, name string) error {
		value, err := ParsePercent(n.Text)
		if err != nil {
			return n.Errorf("%s %w", name, err)
		}
		*target = &value
		return nil
	}
}
