package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// common are words that any report has. Masking one would ruin the report, and give the value away.
var common = strings.Fields(`true false null none auto enabled disabled always never default kube-system localhost
	trace debug info warn warning error fatal panic json yaml text console http https
	create update patch delete list watch created updated deleted ready unknown status spec metadata data name namespace`)

func isCommon(value string) bool {
	return len(value) < 16 && slices.Contains(common, strings.ToLower(value))
}

var (
	setting       = regexp.MustCompile(`^(-?\d{1,7}(\.\d+)?([KMG]i?|%)?|(\d{1,6}(ns|us|ms|s|m|h))+|v?\d{1,3}(\.\d{1,3}){1,2}|(https?://)?(127\.0\.0\.1|0\.0\.0\.0|localhost)?:?\d{0,5}/?)$`)
	credentialKey = regexp.MustCompile(
		`(?i)pass|pwd|secret|token|credential|private|licen[cs]e|auth($|[^o]|oriz)|key($|[^a-z])|(^|[^a-z])pin$`)
	referenceKey = regexp.MustCompile(`(?i)(name|namespace|ref|path|file|dir|type|mode|method)s?$`)
	userKey      = regexp.MustCompile(`(?i)user|login|account`)
	word         = regexp.MustCompile(`^([a-z]{1,20}|[A-Z]{1,12}|([a-z]{2,20}|[A-Z]{2,5})?([A-Z][a-z]{2,20})+)$`)
	numberedWord = regexp.MustCompile(`^([A-Za-z]*)\d{1,4}[a-z]?$`)
)

// isSetting reports whether a value is a small number, a duration, a version or a loopback address.
func isSetting(value string) bool { return setting.MatchString(value) }

func isCredentialKey(key string) bool {
	return credentialKey.MatchString(key) && !referenceKey.MatchString(key)
}

func isUserKey(key string) bool { return userKey.MatchString(key) }

// isWords reports whether a value reads like redis, RedisCluster or redis-operator, and unlike a token or hunter2.
func isWords(value string) bool { return consistsOf(value, word.MatchString) }

// isName is isWords for the names of things, which may be numbered, as redis-0 and s3 are.
func isName(value string) bool { return consistsOf(value, isNamePart) }

func isNamePart(part string) bool {
	if match := numberedWord.FindStringSubmatch(part); match != nil {
		return match[1] == "" || word.MatchString(match[1])
	}
	return word.MatchString(part)
}

func consistsOf(value string, isPart func(string) bool) bool {
	const longest = 63
	if len(value) > longest {
		return false
	}
	parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("-_./", r) })
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(part string) bool { return !isPart(part) })
}

// isOpaque reports whether some of a text looks random, so that it is in no other text by chance.
func isOpaque(text string) bool {
	return slices.ContainsFunc(alphanumerics(text), func(run string) bool {
		return len(run) >= shortWord && !isNamePart(run) && (len(run) >= minFragment || strings.Trim(run, "0123456789") != "")
	})
}

func alphanumerics(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func isPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) })
}
