package edits

import (
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
)

// wording is the values that suit the fields with some names, or of some format. {token} stands for a text of the field's own.
type wording struct {
	name   *regexp.Regexp
	format string
	values []string
}

func named(pattern string, values ...string) wording {
	return wording{name: regexp.MustCompile(pattern), values: values}
}

func (w wording) formatted(format string) wording {
	w.format = format
	return w
}

// wordings are tried in their order.
var wordings = []wording{
	named(`(?i)pullPolicy$`, "Always", "Never"),
	named(`^dnsPolicy$`, "Default", "ClusterFirstWithHostNet"),
	named(`^podManagementPolicy$`, "Parallel", "OrderedReady"),
	named(`^(in|ex)ternalTrafficPolicy$`, "Local", "Cluster"),
	named(`^when(Deleted|Scaled)$`, "Delete", "Retain"),
	named(`^ipFamilyPolicy$`, "PreferDualStack", "SingleStack"),
	named(`^ipFamilies$`, "IPv4"),
	named(`^sessionAffinity$`, "ClientIP", "None"),
	named(`^terminationMessagePolicy$`, "FallbackToLogsOnError", "File"),
	named(`^concurrencyPolicy$`, "Forbid", "Replace"),
	named(`(?i)service\.?type$`, "NodePort", "ClusterIP"),
	named(`^accessModes$`, "ReadWriteOnce"),
	named(`^protocol$`, "TCP"),
	named(`(?i)level$`, "debug", "error"),
	named(`(?i)log\.?format$`, "json", "text"),
	named(`(?i)image$`, "registry.invalid/{token}:1.0"),
	named(`(?i)(repository|registry)$`, "registry.invalid/{token}"),
	named(`(?i)(schedule|cron)$`, "0 3 * * *", "30 4 * * 0"),
	named(`(?i)time_?zone$`, "Europe/Berlin", "Asia/Tokyo"),
	named(`(?i)(timeout|interval|period|duration|ttl|delay|retention|age|before|after)$`, "2h", "3h", "90m", "150m").formatted("duration"),
	named(`(?i)cpu`, "200m", "300m"),
	named(`(?i)(memory|size|storage|capacity|quota)$`, "2Gi", "3Gi"),
	named(`(?i)(url|uri|endpoint|issuer)s?$`, "https://{token}.invalid").formatted("uri"),
	named(`(?i)(host|hostname|domain|fqdn|dnsName)s?$`, "{token}.invalid").formatted("hostname"),
	named(`(?i)(cidr|range)s?$`, "192.0.2.0/25", "192.0.2.128/25", "198.51.100.0/25", "198.51.100.128/25").formatted("cidr"),
	named(`(^ip|IP|^nameserver)s?$`, "192.0.2.1", "192.0.2.2", "192.0.2.3", "192.0.2.4").formatted("ipv4"),
	named(`(?i)(address|addr)(es)?$`, "{token}.invalid:8080"),
	named(`(?i)e-?mail`, "{token}@mail.invalid").formatted("email"),
	named(`(?i)(path|dir|directory)s?$`, "/{token}"),
	named(`(?i)(args|flags|arguments)$`, "--{token}"),
	named(`(?i)port$`, "18081", "18082"),
	named(`(?i)(version|tag)$`, "1.2.3", "1.2.4"),
	named(`(?i)(time|At)$`, "2040-01-02T03:04:05Z", "2041-01-02T03:04:05Z").formatted("date-time"),
	named(`(?i)date$`, "2040-01-02", "2041-01-02").formatted("date"),
	named(`(?i)uu?id$`, "00000000-0000-4000-8000-000000000001", "00000000-0000-4000-8000-000000000002").formatted("uuid"),
}

var (
	// isKeyword matches the fields that take one of a few words, which the schema may not list.
	isKeyword     = regexp.MustCompile(`(?i)(policy|type|mode|strategy|format|protocol|scheme|operator|effect|algorithm|provider)$`)
	quoted        = regexp.MustCompile("[\"`']([A-Za-z][A-Za-z0-9-]+)[\"`']")
	isCPU         = regexp.MustCompile(`(?i)cpu`)
	wholeQuantity = regexp.MustCompile(`^(\d{1,6})(m|[MGT]i)?$`)
	lastDigit     = regexp.MustCompile(`\d+(\D*)$`)
)

func isQuantity(path Path, s schema) bool {
	return strings.Contains(s.text("pattern"), "KMGTPE") || path.name(1) == "requests" || path.name(1) == "limits"
}

// text returns the first candidate that fits the schema, or nil.
func (i *inventor) text(path Path, s schema, c choice) any {
	pattern, _ := regexp.Compile(s.text("pattern"))
	fits := func(text string) bool {
		return text != "" && len(text) >= s.count("minLength", 0) && len(text) <= s.count("maxLength", len(text)) && (pattern == nil || pattern.MatchString(text))
	}
	candidates := i.likeliest(path, s, c)
	for at, candidate := range candidates {
		candidates[at] = i.unreachable(candidate, path, c)
	}
	if !slices.ContainsFunc(candidates, fits) && (s["pattern"] != nil || len(candidates) > 0) {
		for _, w := range wordings {
			candidates = append(candidates, i.worded(w, path, c))
		}
		candidates = append(candidates, i.unreachable(matching(s.text("pattern"), c.nth()), path, c))
	}
	at := slices.IndexFunc(candidates, fits)
	if at < 0 {
		return nil
	}
	if other := inSmallerUnit(candidates[at], isQuantity(path, s) || isCPU.MatchString(path.name(0))); c.variant == 1 && fits(other) {
		return other
	}
	return candidates[at]
}

// inSmallerUnit writes a quantity as the server would not, to catch a controller that compares the texts. It returns "" for anything else.
func inSmallerUnit(text string, mayBeBare bool) string {
	parts := wholeQuantity.FindStringSubmatch(text)
	if parts == nil {
		return ""
	}
	number, _ := strconv.Atoi(parts[1])
	switch unit := parts[2]; {
	case strings.HasSuffix(unit, "i"):
		return fmt.Sprint(1024*number, map[string]string{"Ti": "Gi", "Gi": "Mi", "Mi": "Ki"}[unit])
	case !mayBeBare:
		return ""
	case unit == "m":
		return strconv.FormatFloat(float64(number)/1000, 'f', -1, 64)
	}
	return fmt.Sprint(1000*number, "m")
}

func (i *inventor) likeliest(path Path, s schema, c choice) (candidates []string) {
	name, token := path.name(0), i.token(path, c.nth())
	if reference := i.reference(referredKind(name), c.variant+c.entry); reference != "" {
		return []string{reference}
	}
	usual, _ := c.own.(string)
	if usual == "" {
		usual, _ = s["default"].(string)
	}
	candidates = []string{bumped(usual, c.variant+1)}
	for _, w := range wordings {
		if w.format != "" && w.format == s.text("format") {
			return append(candidates, i.worded(w, path, c))
		}
	}
	for _, w := range wordings {
		if w.name.MatchString(name) || w.name.MatchString(path.name(1)+"."+name) {
			return append(candidates, i.worded(w, path, c), token)
		}
	}
	switch {
	case s.text("format") == "byte":
		return []string{base64.StdEncoding.EncodeToString([]byte(token))}
	case strings.Contains(usual, "\n"):
		// A word in place of a document would test validation, not the update.
		return []string{usual + strings.Repeat("\n", c.variant+1)}
	case isQuantity(path, s):
		return append(candidates, fmt.Sprintf("%dGi", 2+c.nth()))
	case isKeyword.MatchString(name):
		return i.keyword(s, c)
	}
	return append(candidates, token, fmt.Sprintf("x%d", c.nth()+1))
}

// keyword takes the words that a description quotes for the choices.
func (i *inventor) keyword(s schema, c choice) []string {
	var words []any
	for _, match := range quoted.FindAllStringSubmatch(s.text("description"), -1) {
		if !slices.Contains(words, any(match[1])) {
			words = append(words, match[1])
		}
	}
	if word, found := i.oneOf(words, s, c).(string); found {
		return []string{word}
	}
	return nil
}

func (i *inventor) worded(w wording, path Path, c choice) string {
	nth := c.variant + c.entry
	if len(w.values) > 2 {
		nth = c.nth()
	}
	return strings.ReplaceAll(w.values[nth%len(w.values)], "{token}", i.token(path, c.nth()))
}

// bumped returns a text with its last number raised, as in the next version or a greater size, or "" if it has none to speak of.
func bumped(text string, by int) string {
	at := lastDigit.FindStringSubmatchIndex(text)
	if at == nil || strings.ContainsAny(text, "\n ") || at[2]-at[0] > 6 {
		return ""
	}
	number, _ := strconv.Atoi(text[at[0]:at[2]])
	return fmt.Sprintf("%s%d%s", text[:at[0]], number+by, text[at[2]:])
}

// matching returns a short text that a pattern is likely to match.
func matching(pattern string, nth int) string {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return ""
	}
	var write func(*syntax.Regexp) string
	write = func(r *syntax.Regexp) (text string) {
		switch r.Op {
		case syntax.OpLiteral:
			return string(r.Rune)
		case syntax.OpCharClass:
			return memberOf(r.Rune, nth)
		case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
			return string(rune('a' + nth))
		case syntax.OpAlternate:
			return write(r.Sub[nth%len(r.Sub)])
		case syntax.OpRepeat:
			return strings.Repeat(write(r.Sub[0]), r.Min)
		case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
			for _, sub := range r.Sub {
				text += write(sub)
			}
		}
		return text
	}
	return write(parsed)
}

// memberOf prefers the letters and digits among some ranges of runes.
func memberOf(ranges []rune, nth int) string {
	var members []rune
	for _, r := range "abcd1234ABCD" {
		for pair := range slices.Chunk(ranges, 2) {
			if pair[0] <= r && r <= pair[1] {
				members = append(members, r)
			}
		}
	}
	if len(members) == 0 {
		members = ranges
	}
	if len(members) == 0 {
		return ""
	}
	return string(members[nth%len(members)])
}

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }
