package project

import (
	"errors"
	"regexp"

	"github.com/reconverge/reconverge/internal/input/yamltree"
)

var versionPattern = regexp.MustCompile(`^v?(1\.\d{1,3}(?:\.\d{1,3})?)(?:\.x)?$`)

// ParseKubernetesVersion returns a release or a series of them, as 1.33.4 or 1.33.
func ParseKubernetesVersion(text string) (string, error) {
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return "", errors.New("must be a version of Kubernetes, such as 1.33 or 1.33.4")
	}
	return match[1], nil
}

func kubernetesVersion(target *string) reader {
	return func(n *yamltree.Node, name string) (err error) {
		if *target, err = ParseKubernetesVersion(n.Text); err != nil {
			return n.Errorf("%s %w", name, err)
		}
		return nil
	}
}
