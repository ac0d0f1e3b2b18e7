// Genschema writes docs/scenario.schema.json from the scenario types and their comments, and the names of the rules from their table.
package main

//go:generate go run . ../..

import (
	"log"
	"os"
	"path/filepath"
)

const schemaFile = "docs/scenario.schema.json"

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: genschema REPOSITORY")
	}
	data, err := generate(os.Args[1])
	if err == nil {
		err = os.WriteFile(filepath.Join(os.Args[1], schemaFile), data, 0o644)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(os.Args[1], rulesFile), ruleNames(), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
