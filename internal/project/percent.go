package project

import (
	"errors"
	"strconv"
	"strings"

	"github.com/reconverge/reconverge/internal/yamltree"
)

// ParsePercent reads a percentage, with or without its sign.
func ParsePercent(text string) (float64, error) {
	value, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")), 64)
	if err == nil && value >= 0 && value <= 100 {
		return value, nil
	}
	return 0, errors.New("must be a percentage from 0 to 100, such as 80")
}

func percent(target *float64) reader {
	return func(n *yamltree.Node, name string) (err error) {
		if *target, err = ParsePercent(n.Text); err != nil {
			return n.Errorf("%s %w", name, err)
		}
		return nil
	}
}
