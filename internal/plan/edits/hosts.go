package edits

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// A controller may call any host that it is given, and without a sandbox the call goes out.
// So invented values have only names under .invalid, which never resolve, and addresses that are not routed.

var (
	// hostIn finds the host of a URL, and then that of a bare name or address, which must have a dot.
	hostIn = []*regexp.Regexp{
		regexp.MustCompile(`://(?:[^/\s]*@)?(\[[^]\s]*\]|[^/:?#,\s]+)`),
		regexp.MustCompile(`(?:^|,)(?:[^/\s,]*@)?((?:[\w*-]+\.)+[A-Za-z]{2,}\.?|\d+(?:\.\d+){3})(?::\d+|/\S*|$)`),
	}
	taggedImage = regexp.MustCompile(`^[^/\s]+/[\w./-]+:[\w.-]+$`)
	isImageName = regexp.MustCompile(`(?i)images?$`)
	// forExamples are the ranges that are set aside for documentation.
	forExamples = []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("198.51.100.0/24")}
)

// unreachable replaces each host in a text that a controller could reach.
func (i *inventor) unreachable(text string, path Path, c choice) string {
	own, _ := c.own.(string)
	registry, _, _ := strings.Cut(own, "/")
	isImage := taggedImage.MatchString(text) || isImageName.MatchString(path.name(0))
	_, notRange := netip.ParsePrefix(text)
	// Another tag of the sample's image, a range and the sample's own document name no new host.
	if isImage && strings.HasPrefix(text, registry+"/") || notRange == nil || strings.Contains(text, "\n") {
		return text
	}
	if address, err := netip.ParseAddr(text); err == nil && address.Is6() {
		return fmt.Sprintf("2001:db8::%d", c.nth()+1)
	}
	for _, pattern := range hostIn {
		for _, at := range slices.Backward(pattern.FindAllStringSubmatchIndex(text, -1)) {
			text = text[:at[2]] + i.inPlaceOf(text[at[2]:at[3]], path, c) + text[at[3]:]
		}
	}
	return text
}

func (i *inventor) inPlaceOf(host string, path Path, c choice) string {
	address, err := netip.ParseAddr(host)
	isForExamples := slices.ContainsFunc(forExamples, func(p netip.Prefix) bool { return p.Contains(address) })
	switch {
	case strings.HasSuffix(host, ".invalid"), isForExamples, address.IsUnspecified():
		return host
	case err == nil:
		return fmt.Sprintf("192.0.2.%d", c.nth()+1)
	}
	return i.token(path, c.nth()) + ".invalid"
}

// withoutHosts is unreachable for every text in a value.
func (i *inventor) withoutHosts(value any, path Path, c choice) any {
	switch value := value.(type) {
	case string:
		return i.unreachable(value, path, c)
	case []any:
		items := make([]any, len(value))
		for at, item := range value {
			items[at] = i.withoutHosts(item, path, choice{entry: at})
		}
		return items
	case map[string]any:
		members := map[string]any{}
		for name, member := range value {
			members[name] = i.withoutHosts(member, path.with(name), c)
		}
		return members
	}
	return value
}
