package reports

import (
	"html"
	"strings"

	"github.com/reconverge/reconverge/internal/result"
)

func renderHTML(r *result.Report, dir string) ([]byte, error) {
	var text strings.Builder
	Print(&text, r, dir)
	return []byte("<!doctype html><meta charset=utf-8><title>Reconverge</title><pre>" + html.EscapeString(text.String())), nil
}
