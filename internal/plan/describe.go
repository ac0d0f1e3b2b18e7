package plan

import "github.com/reconverge/reconverge/harness/scenario"

// DescribeSpec returns a line for each step of a spec.
func DescribeSpec(spec scenario.Spec) []string { return Describe(spec.Steps) }
