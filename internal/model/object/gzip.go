package object

import (
	"compress/gzip"
	"io"
)

// maxUnpacked is the size up to which gzip is opened.
const maxUnpacked = 32 << 20

// Gunzip returns what is in a value that is in gzip, and whether it is.
func Gunzip(value io.Reader) (string, bool) {
	reader, err := gzip.NewReader(value)
	if err != nil {
		return "", false
	}
	content, err := io.ReadAll(io.LimitReader(reader, maxUnpacked+1))
	return string(content), err == nil && len(content) <= maxUnpacked
}
