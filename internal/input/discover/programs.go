package discover

import (
	"fmt"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// Programs are the project's Go main packages.
type Programs []program

type program struct {
	folder string
	// names are what its binary or its image might be called: its folder's name, and that with the module's.
	names []string
	rank  int
}

var (
	majorVersion = regexp.MustCompile(`/v\d+$`)
	// generic are the names that say only that a program is the project's main one.
	generic = []string{"cmd", "main", "manager", "operator", "controller", "controller-manager", "controllers"}
	shells  = []string{"sh", "bash", "tini", "dumb-init"}
)

// Programs returns those that are no tools or examples, unless it has no others.
func (x *Index) Programs() (all Programs) {
	for _, folder := range x.goFolders {
		goMod := GoMod(folder)
		if goMod == "" || !isMain(folder) {
			continue
		}
		content, _ := os.ReadFile(goMod)
		module, name := path.Base(majorVersion.ReplaceAllString(modfile.ModulePath(content), "")), filepath.Base(folder)
		p := program{folder: folder, names: []string{name, module + "-" + name}, rank: x.rank(folder, forPrograms)}
		if filepath.Join(folder, "go.mod") == goMod && folder == x.root {
			p.names = []string{"main"}
		}
		if slices.Contains(generic, p.names[0]) {
			p.names = append(p.names, module)
		}
		all = append(all, p)
	}
	if own := slices.DeleteFunc(slices.Clone(all), func(p program) bool { return p.rank >= aside }); len(own) > 0 {
		return own
	}
	return all
}

// isMain reads the first Go file that is part of a build.
func isMain(folder string) bool {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		name := entry.Name()
		if built, _ := build.Default.MatchFile(folder, name); built && filepath.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") {
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(folder, name), nil, parser.PackageClauseOnly)
			return err == nil && file.Name.Name == "main"
		}
	}
	return false
}

// GoMod returns the go.mod that a folder below the current one belongs to, or "".
func GoMod(folder string) string {
	for ; ; folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return filepath.Join(folder, "go.mod")
		}
		if folder == filepath.Dir(folder) {
			return ""
		}
	}
}

// likeness says how well a program's names fit a container's: its command counts most, then its image, its own name and its Deployment's.
func (p program) likeness(c Container) (best int) {
	command := ""
	if len(c.Command) > 0 {
		command = path.Base(c.Command[0])
	}
	for i, theirs := range []string{c.Deployment.Name, c.Name, imageName(c.Container), command} {
		for _, ours := range p.names {
			switch theirs, ours := strings.Join(wordsOf(theirs), "-"), strings.Join(wordsOf(ours), "-"); {
			case theirs == ours:
				best = max(best, 2*i+2)
			case strings.HasSuffix(theirs, "-"+ours):
				best = max(best, 2*i+1)
			}
		}
	}
	return best
}

// nearness outweighs any likeness if the container's manifest lies below the program's folder, as in a repository of several operators.
func (p program) nearness(c Container) int {
	if strings.HasPrefix(c.Source.File, p.folder+"/") {
		return aside
	}
	return 0
}

// soundsMain is 1 for a name that ends in a generic word, and otherwise 0.
func soundsMain(name string) int {
	if slices.Contains(generic, name[strings.LastIndex(name, "-")+1:]) {
		return 1
	}
	return 0
}

// Controller returns the command that stands for the controller's container. Its first word is the folder of a package.
func (all Programs) Controller(c Container) ([]string, error) {
	if len(all) == 0 {
		return nil, fmt.Errorf("%w Go main package; end the command line with -- and the command that starts your controller", ErrNothing)
	}
	merit := func(p program) []int { return []int{p.likeness(c) + p.nearness(c), soundsMain(p.names[0]), -p.rank} }
	all = slices.SortedStableFunc(slices.Values(all), func(a, b program) int { return slices.Compare(merit(b), merit(a)) })
	if best := merit(all[0]); len(all) > 1 && (best[0]+best[1] == 0 || slices.Equal(best, merit(all[1]))) {
		return nil, ambiguous(c, all[0].path(), all[1].path())
	}
	return c.commandWith(all[0].path()), nil
}

// Beside returns the command of a further container, or nil if its program is not known. own is that of the controller.
func (all Programs) Beside(c, controller Container, own []string) []string {
	if c.Image == controller.Image && slices.Equal(c.Command[:min(1, len(c.Command))], controller.Command[:min(1, len(controller.Command))]) {
		// What the user has added to the controller's command is not for this one.
		return c.commandWith(own[0])
	}
	var best program
	for _, p := range all {
		if filepath.Clean(p.path()) != filepath.Clean(own[0]) && !slices.Contains(generic, p.names[0]) && p.likeness(c) > best.likeness(c) {
			best = p
		}
	}
	if best.folder == "" {
		return nil
	}
	return c.commandWith(best.path())
}

func (p program) path() string {
	if filepath.IsAbs(p.folder) {
		return p.folder
	}
	return "./" + strings.TrimPrefix(p.folder, ".")
}

// commandWith keeps the words that follow the program in the container's command.
func (c Container) commandWith(program string) []string {
	if len(c.Command) == 0 || slices.Contains(shells, path.Base(c.Command[0])) {
		return []string{program}
	}
	return append([]string{program}, c.Command[1:]...)
}
