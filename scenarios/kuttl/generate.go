// Package kuttl holds a suite that is exported from a scenario, and one that is written for kuttl alone.
package kuttl

//go:generate go run ../../cmd/reconverge export kuttl ../apikey/secret-late.yaml --out exported -- ../../bin/apikey-controller
