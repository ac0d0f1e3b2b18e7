package campaign

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/reports"
)

// telltale is the length from which a part of a random value gives it away.
const telltale = 12

func randomSecret(random *rand.Rand) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	alphabet := []rune(letters + []string{"", "-_.", `/+=@:%&?#<>"'\ é`}[random.IntN(3)])
	value := []rune("Zq7")
	for range []int{10, 40, 200, 400}[random.IntN(4)] {
		value = append(value, alphabet[random.IntN(len(alphabet))])
	}
	return string(value) + "x"
}

func inJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// wrappings are ways in which a value is a part of what the user gives.
var wrappings = []func(string) string{
	func(s string) string { return s },
	func(s string) string { return s + "\n" },
	func(s string) string { return inJSON(map[string]any{"db": map[string]string{"host": "db", "x": s}}) },
	func(s string) string { return "host: db\npassword: " + strconv.Quote(s) + "\n" },
	func(s string) string { return "postgres://" + url.UserPassword("me", s).String() + "@db/shop" },
}

// spellings are ways in which a controller prints a value.
var spellings = []func(string) string{
	func(s string) string { return s },
	strconv.Quote, url.QueryEscape, url.PathEscape,
	func(s string) string {
		return inJSON(fmt.Sprintf("Get %q", "http://"+url.UserPassword("me", s).String()+"@db"))
	},
	func(s string) string { return base64.StdEncoding.EncodeToString([]byte("me:" + s)) },
	func(s string) string { return fmt.Sprintf("%x", s) },
	func(s string) string { return string([]rune(s)[:len([]rune(s))*9/10]) + "..." },
}

// givings are ways in which a value enters a run.
var givings = []func(string, *scenario.Spec, *subject.Command){
	func(s string, _ *scenario.Spec, command *subject.Command) { command.Env = []string{"SETTING=" + s} },
	func(s string, spec *scenario.Spec, _ *subject.Command) { spec.Given = secretWith("stringData", s) },
	func(s string, spec *scenario.Spec, _ *subject.Command) {
		spec.Steps = []scenario.Step{{Apply: secretWith("data", base64.StdEncoding.EncodeToString([]byte(s)))}}
	},
	func(s string, spec *scenario.Spec, _ *subject.Command) {
		merge := map[string]any{"stringData": map[string]any{"k": s}}
		spec.Steps = []scenario.Step{{Patch: &scenario.Patch{Object: scenario.Ref{Kind: "Secret", Name: "db"}, Merge: merge}}}
	},
}

func secretWith(field, value string) scenario.Objects {
	return scenario.Objects{{Unstructured: &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "db"}, field: map[string]any{"k": value},
	}}}}
}

// fill puts the text in every string of a result, present or future, but for those that the harness makes up itself.
func fill(v reflect.Value, text string) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(text)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), text)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), text)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("redact") != "keep" {
				fill(value, text)
			}
		}
	}
}

// leaked returns a telltale part of a value that is in a text, or "".
func leaked(text string, values ...string) string {
	parts := map[string]bool{}
	for _, value := range values {
		for i := 0; i+telltale <= len(value); i++ {
			parts[value[i:i+telltale]] = true
		}
	}
	for i := 0; i+telltale <= len(text); i++ {
		if parts[text[i:i+telltale]] {
			return text[max(0, i-40):min(len(text), i+60)]
		}
	}
	return ""
}

// transcript writes down all that it is told.
type transcript struct{ *strings.Builder }

func (transcript) Planned(int)              {}
func (t transcript) Phase(text string)      { t.WriteString(text) }
func (t transcript) Finished(r result.Run)  { fmt.Fprint(t, r) }
func (t transcript) Found(f result.Finding) { fmt.Fprint(t, f) }

var _ = Describe("What leaves a campaign", func() {
	It("holds no secret, whole or cut, however it was given and printed", func() {
		random, dir := rand.New(rand.NewPCG(29, 30)), GinkgoT().TempDir()
		for trial := range len(wrappings) * len(spellings) * len(givings) {
			value, spec, command := randomSecret(random), scenario.Spec{}, subject.Command{Args: []string{"manager"}}
			givings[trial%len(givings)](wrappings[trial/len(givings)%len(wrappings)](value), &spec, &command)
			spelt := spellings[trial/len(givings)/len(wrappings)](value)
			// The padding moves the value across the places where long texts are cut.
			text := strings.Repeat("- ", random.IntN(100)) + "got " + spelt + strings.Repeat(" -", random.IntN(100))
			spec.Expect = []scenario.Expectation{{Object: &scenario.Ref{Kind: "Widget"}, Fields: map[string]any{"spec": map[string]any{"x": value}}}}
			replay, err := scenariofile.Marshal(&scenario.Scenario{Metadata: scenario.Metadata{Description: text}, Spec: spec})
			Expect(err).NotTo(HaveOccurred())
			report := &result.Report{}
			fill(reflect.ValueOf(report).Elem(), text)
			report.Findings[0].Replay, report.Findings[0].ReplayFile = "replay.yaml", replay

			s := newSecrets(Options{Launcher: command})
			s.learn(spec)
			out := transcript{&strings.Builder{}}
			progress := s.progress(out)
			progress.Phase(text)
			progress.Finished(report.Runs[0])
			progress.Found(report.Findings[0])
			fmt.Fprint(out, s.Error(errors.New(text)))
			masked := s.report(report)
			Expect(reports.Write(dir, masked)).To(Succeed())
			reports.Print(out, masked, dir)
			for _, name := range []string{"report.json", "report.html", "junit.xml"} {
				content, err := os.ReadFile(filepath.Join(dir, name))
				Expect(err).NotTo(HaveOccurred())
				out.Write(content)
			}
			// Some spellings have text of their own around the value.
			own := strings.NewReplacer(`"Get \"http://me:`, "", `@db\""`, "").Replace(spelt)
			Expect(leaked(out.String(), value, own)).To(BeEmpty(), "trial %d, of %q", trial, value)
			Expect(masked.Findings[0].Message).To(MatchRegexp(`got.*redacted`))
			Expect(report.Findings[0].Message).To(Equal(text), "the campaign's own results stay as they are")
		}
	})

	It("has whole IDs, even where a password is a word of one", func() {
		const found, stored = "lost-trigger-secret-created-late-1a2b3c4d", "lost-trigger-secret-930a"
		s := newSecrets(Options{Launcher: subject.Command{Env: []string{"PASSWORD=trigger"}}, Accept: map[string]string{stored: "known"}})
		masked := s.report(&result.Report{
			Accepted: []result.Finding{{ID: found, Replay: "replays/" + found + ".yaml", Message: "it printed trigger"}},
			Runs:     []result.Run{{Finding: found}},
			Warnings: []string{stored + " is now " + found + "."},
		})
		Expect(masked.Accepted).To(ConsistOf(And(
			HaveField("ID", found), HaveField("Replay", ContainSubstring(found)), HaveField("Message", "it printed [redacted]"))))
		Expect(masked.Runs[0].Finding).To(Equal(found))
		Expect(masked.Warnings).To(ConsistOf(stored + " is now " + found + "."))
	})
})
