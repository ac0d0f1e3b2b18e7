package edits

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// inventor thinks of values that a person might write.
type inventor struct {
	Options
	sample *Sample
	// words has one for each path, and taken all of them.
	words map[string]string
	taken map[string]bool
}

// choice picks one of a field's values.
type choice struct {
	// entry tells the entries of a collection apart. Two variants have the same entries with other content.
	entry, variant int
	// own is the sample's value, if any.
	own any
}

func (c choice) inner() choice { return choice{entry: c.entry, variant: c.variant} }

// nth counts through entries and variants alike, for values that have no name apart from their content.
func (c choice) nth() int { return 2*c.variant + c.entry }

var (
	wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notInWord = regexp.MustCompile(`[^a-z0-9]+`)
)

// word returns a DNS label that no other field has. Wherever it turns up in a child, this field has put it.
func (i *inventor) word(path Path) string {
	const maxWord = 28
	text := path.String()
	if i.words[text] == "" {
		names := path.name(0)
		if parent := path.name(1); parent != "spec" && parent != "" {
			names = parent + "-" + names
		}
		stem := notInWord.ReplaceAllString(strings.ToLower(wordBreak.ReplaceAllString(names, "$1-$2")), "-")
		if len(stem) > maxWord {
			stem = stem[len(stem)-maxWord:]
			stem = stem[strings.Index(stem, "-")+1:]
		}
		word := strings.Trim("x-"+strings.Trim(stem, "-"), "-")
		if i.taken[word] {
			// IDs are made of keys that hold the word, so it must not depend on how many other fields there are.
			word = fmt.Sprintf("%s-%04x", word, checksum(text)&0xffff)
		}
		i.words[text], i.taken[word] = word, true
	}
	return i.words[text]
}

// invent returns nil if it knows no value.
func (i *inventor) invent(path Path, s schema, c choice) any {
	if shape := shapeOf(path, s); shape != nil {
		return i.shaped(shape, path, s, c)
	}
	switch {
	case len(path) > maxDepth:
		return nil
	case s.enum() != nil:
		return i.oneOf(s.enum(), s, c)
	case s["example"] != nil && c.variant+c.entry == 0 && c.own == nil:
		return i.withoutHosts(s["example"], path, c)
	case s.is("boolean"):
		isOn := c.own == true || c.own == nil && s["default"] == true
		return isOn == (c.variant == 1)
	case s.is("integer"), s.is("number"), s.isIntOrString() && !isQuantity(path, s):
		return i.number(path, s, c)
	case s.is("string"), s.isIntOrString():
		return i.text(path, s, c)
	case s.is("array"):
		return i.list(path, s, c)
	case s.entries() != nil:
		return i.dictionary(path, s, c)
	}
	return i.record(path, s, c)
}

// oneOf puts last the choice that is in force anyway.
func (i *inventor) oneOf(choices []any, s schema, c choice) any {
	usual := c.own
	if usual == nil {
		usual = s["default"]
	}
	others := slices.DeleteFunc(slices.Clone(choices), func(choice any) bool { return choice == nil || choice == "" || equalTo(usual)(choice) })
	if len(others) > maxValues {
		others = others[i.draw(len(others)-maxValues+1):]
	}
	if usual != nil {
		others = append(others, usual)
	}
	if len(others) == 0 {
		return nil
	}
	return others[(c.variant+c.entry)%len(others)]
}

// draw returns a number below n that the seed decides.
func (i *inventor) draw(n int) int { return int(uint64(i.Seed-1) % uint64(n)) }

var (
	isPort = regexp.MustCompile(`^port$|[a-z]Port$`)
	// isCount matches the numbers of which each unit costs a Pod, or the like.
	isCount = regexp.MustCompile(`(?i)replica|instances|size$|count$|shards|nodes|members|workers|^m(ax|in)(Un)?(available|Surge)`)
)

// number goes up from the usual value, and then down if it can.
func (i *inventor) number(path Path, s schema, c choice) any {
	low, high := bounds(s)
	usual, known := schema{"own": c.own}.number("own")
	if !known {
		usual, known = s.number("default")
	}
	name, step := path.name(0), float64(1+c.nth()/2+c.entry)
	switch {
	case known && c.variant > 0 && usual-1 >= max(low, 1):
		step = -1
	case known:
	case strings.HasSuffix(name, "odePort"):
		usual = float64(31000 + 4*(len(i.word(path))+i.draw(100)))
	case isPort.MatchString(name):
		usual, step = float64(18000+4*int(checksum(path.String())%2000)), float64(c.nth())
	case isCount.MatchString(name), high < 20:
		usual = max(low, 1)
	default:
		usual = max(low, float64(10+i.draw(5)))
	}
	value := usual + step
	if value > high {
		value = min(usual, high) - step
	}
	if multiple, found := s.number("multipleOf"); found && multiple > 0 {
		value = (math.Floor(usual/multiple) + step) * multiple
	}
	switch {
	case value < low || value > high:
		return nil
	case value == math.Trunc(value):
		return int64(value)
	}
	return value
}

func bounds(s schema) (low, high float64) {
	low, _ = s.number("minimum")
	high, bounded := s.number("maximum")
	if !bounded {
		high = 1 << 53
	}
	if s["exclusiveMinimum"] == true {
		low++
	}
	if s["exclusiveMaximum"] == true {
		high--
	}
	return low, high
}

func (i *inventor) list(path Path, s schema, c choice) any {
	const maxEntries = 8
	var items []any
	for entry := range min(max(2, s.count("minItems", 0)), s.count("maxItems", maxEntries), maxEntries) {
		item := i.invent(path.with(entry), s.items(), choice{entry: entry, variant: c.variant})
		if item != nil && !slices.ContainsFunc(items, equalTo(item)) {
			items = append(items, item)
		}
	}
	if items == nil {
		return nil
	}
	return items
}

var (
	isMetadata  = regexp.MustCompile(`(?i)(label|annotation|selector)s?$`)
	isVariables = regexp.MustCompile(`(?i)env`)
)

func (i *inventor) dictionary(path Path, s schema, c choice) any {
	name, members := path.name(0), map[string]any{}
	switch {
	case strings.HasSuffix(strings.ToLower(name), "nodeselector"):
		// No other label is sure to be on a node.
		return map[string]any{"kubernetes.io/os": "linux"}
	case name == "requests", name == "limits":
		return i.shaped(&shape{value: `{"memory": "{memory}"}`}, path, s, c)
	}
	for entry := range min(2, s.count("maxProperties", 2)) {
		key := fmt.Sprintf("%s-%c", i.word(path), 'a'+entry)
		value := i.invent(path.with(key), s.entries(), choice{entry: entry, variant: c.variant})
		switch {
		case isMetadata.MatchString(name) && s.entries().is("string"):
			key, value = "example.com/"+key, i.token(path, c.variant)
		case isVariables.MatchString(name):
			key = variable(key)
		}
		if value == nil {
			return nil
		}
		members[key] = value
	}
	return members
}

// record has what an object needs and, if that is little, its first few scalars.
func (i *inventor) record(path Path, s schema, c choice) any {
	const enough = 2
	members := map[string]any{}
	for _, name := range s.properties() {
		if s.needs(name) || name == "name" {
			if members[name] = i.member(path, name, s, c); members[name] == nil {
				return nil
			}
		}
	}
	for _, name := range s.properties() {
		if property := s.property(name); len(members) < enough && members[name] == nil && property["properties"] == nil && !property.is("array") && !slices.Contains(unfit, name) {
			if value := i.member(path, name, s, c); value != nil {
				members[name] = value
			}
		}
	}
	if len(members) == 0 && s["properties"] == nil {
		return nil
	}
	return members
}

// member gives an entry the same name in every variant.
func (i *inventor) member(path Path, name string, s schema, c choice) any {
	if name == "name" {
		c.variant = 0
	}
	return i.invent(path.with(name), s.property(name), c.inner())
}

// token is a text of this field alone.
func (i *inventor) token(path Path, nth int) string {
	return fmt.Sprintf("%s-%d", i.word(path), nth+1+10*i.draw(100))
}

func variable(word string) string { return strings.ToUpper(strings.ReplaceAll(word, "-", "_")) }
