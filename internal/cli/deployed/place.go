package deployed

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// place gives each stack of both assemblies its name, region and account.
func (o Options) place(older, next *assembly.Assembly) (before, after []*model.Stack, err error) {
	if next.MissingContext {
		return nil, nil, fmt.Errorf("%s was synthesized with context missing, so it holds dummy values; run \"cdk synth\" again", next.Dir)
	}
	if err := cmp.Or(o.checkStackFlags(older, next), checkNoTextLost(older, next), checkNoTextLost(next, older)); err != nil {
		return nil, nil, err
	}
	before, after = o.stacksOf(older), o.stacksOf(next)
	if older.Bare && next.Bare {
		shareNames(before, after, older.Lone && next.Lone)
	}
	if err := o.inferRegions(before, after); err != nil {
		return nil, nil, err
	}
	for _, s := range slices.Concat(before, after) {
		s.Ref.Region = cmp.Or(s.Ref.Region, o.Region)
	}
	return before, after, nil
}

// Refs returns the name and region of each stack of an app, in the app's order.
func (o Options) Refs(app *assembly.Assembly) ([]stacks.Ref, error) {
	_, placed, err := o.place(&assembly.Assembly{}, app)
	var refs []stacks.Ref
	for _, s := range placed {
		refs = append(refs, s.Ref)
	}
	return refs, err
}

// WithConfigured returns Parameters with those of each stack's samconfig, where Parameters has none.
// A plain template's STACK may be any word that it is known as.
func (o Options) WithConfigured(app *assembly.Assembly) map[string]string {
	if !app.Bare {
		return o.Parameters
	}
	flags, all := o.Parameters, map[string]string{}
	o.Parameters = map[string]string{}
	for key, value := range flags {
		if word, name, scoped := strings.Cut(key, ":"); scoped {
			if known := knownAs(app, word); len(known) == 1 {
				key = known[0].Path + ":" + name
			}
		}
		o.Parameters[key], all[key] = value, value
	}
	for _, s := range o.stacksOf(app) {
		for name, value := range s.Source.Parameters {
			if _, passed := o.KeyFor(s, name); !passed {
				all[s.Source.Path+":"+name] = value
			}
		}
	}
	return all
}

// knownAs returns the plain templates that a word may mean. A stack's own path means no other.
func knownAs(app *assembly.Assembly, word string) (known []*assembly.Stack) {
	var exact []*assembly.Stack
	for _, s := range app.Stacks {
		if app.Bare && s.KnownAs(word) {
			known = append(known, s)
		}
		if app.Bare && s.Path == word {
			exact = append(exact, s)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return known
}

// checkStackFlags refuses a key of Stacks that means no template, or several.
func (o Options) checkStackFlags(older, next *assembly.Assembly) error {
	for _, word := range slices.Sorted(maps.Keys(o.Stacks)) {
		known := knownAs(next, word)
		if len(known)+len(knownAs(older, word)) == 0 {
			return fmt.Errorf("--stack names %q, and no folder of bare templates has a file of that name", word)
		}
		if i := slices.IndexFunc(known, func(s *assembly.Stack) bool { return s.Path != known[0].Path }); i >= 0 {
			return fmt.Errorf("--stack names %q, which could be %s or %s; write the one that is meant", word, known[0].Path, known[i].Path)
		}
	}
	return nil
}

// checkNoTextLost refuses a .txt file that is a template in one folder, and shows no sign of one in the other.
func checkNoTextLost(folder, other *assembly.Assembly) error {
	for _, s := range other.Stacks {
		if slices.Contains(folder.OtherTexts, s.Template.Name) {
			return fmt.Errorf("%s declares no resource, though %s is a template", filepath.Join(folder.Dir, s.Template.Name), s.Template.Location)
		}
	}
	return nil
}

// shareNames makes two versions of one file one stack, where only one has a name from a flag or a samconfig.
// Two lone files are two versions of one stack, whatever they are called.
func shareNames(before, after []*model.Stack, lone bool) {
	byFile := map[string]*model.Stack{}
	for _, s := range after {
		byFile[assembly.StackNameOf(s.Source.Template.Name)] = s
	}
	for _, old := range before {
		s := byFile[assembly.StackNameOf(old.Source.Template.Name)]
		if lone {
			s = after[0]
		}
		switch {
		case s == nil:
		case s.NamedByFile && !old.NamedByFile:
			s.Ref.Name = old.Ref.Name
		case old.NamedByFile || lone:
			old.Ref.Name = s.Ref.Name
		}
	}
}

// checkDistinct refuses two templates for one stack.
func checkDistinct(all []*model.Stack) error {
	taken := map[stacks.Ref]*model.Stack{}
	for _, s := range all {
		if twin := taken[s.Ref]; twin != nil {
			return fmt.Errorf("%s and %s differ, and are both the stack %s; give the file that you deploy in place of the folder, or rename the other",
				twin.Source.Template.Location, s.Source.Template.Location, s)
		}
		taken[s.Ref] = s
	}
	return nil
}

func (o Options) stacksOf(a *assembly.Assembly) []*model.Stack {
	flagged := map[*assembly.Stack]stacks.Ref{}
	for _, word := range slices.Sorted(maps.Keys(o.Stacks)) {
		for _, source := range knownAs(a, word) {
			flagged[source] = o.Stacks[word]
		}
	}
	all := make([]*model.Stack, len(a.Stacks))
	bySource := map[*assembly.Stack]*model.Stack{}
	for i, source := range a.Stacks {
		s := &model.Stack{Ref: stacks.Ref{Name: source.Name, Region: source.Region, Account: source.Account}, Source: source, Bare: a.Bare}
		if a.Bare {
			given, told := flagged[source]
			s.Ref = stacks.Ref{Name: cmp.Or(given.Name, source.Name), Region: cmp.Or(given.Region, source.Region, regionWithin(source.Template.Root))}
			s.NamedByFile = !told && !source.Named
		}
		all[i], bySource[source] = s, s
	}
	for _, s := range all {
		for _, need := range s.Source.Needs {
			s.Needs = append(s.Needs, bySource[need])
		}
	}
	return all
}

var assetBucket = regexp.MustCompile(`^cdk-\w+-assets-(?:\d{12}|\$\{AWS::AccountId\})-([a-z][a-z0-9-]+)$`)

// regionWithin returns the region that CDK made a template for, if it shows.
func regionWithin(root *template.Node) string {
	for _, resource := range root.Get("Resources").All() {
		if match := assetBucket.FindStringSubmatch(assembly.LastText(resource.Get("Properties", "Code", "S3Bucket")).Str()); match != nil {
			return match[1]
		}
	}
	return ""
}

// inferRegions places the stacks that don't show their region. A stack
// is where its native imports are exported, or else where its other version is.
func (o Options) inferRegions(before, after []*model.Stack) error {
	exporters := map[*model.Stack]*model.Stack{}
	for _, side := range [][]*model.Stack{before, after} {
		if err := o.findExporters(side, exporters); err != nil {
			return err
		}
	}
	namesakes := map[string][]*model.Stack{}
	for _, s := range slices.Concat(before, after) {
		namesakes[s.Ref.Name] = append(namesakes[s.Ref.Name], s)
	}
	var regionOf func(s *model.Stack, asked map[*model.Stack]bool) string
	regionOf = func(s *model.Stack, asked map[*model.Stack]bool) string {
		if s == nil || asked[s] {
			return ""
		}
		asked[s] = true
		if s.Ref.Region != "" || !s.Bare && o.Region != "" {
			return cmp.Or(s.Ref.Region, o.Region)
		}
		region := regionOf(exporters[s], asked)
		for _, other := range namesakes[s.Ref.Name] {
			region = cmp.Or(region, regionOf(other, asked))
		}
		return region
	}
	for _, s := range slices.Concat(before, after) {
		s.Ref.Region = regionOf(s, map[*model.Stack]bool{})
	}
	return nil
}

// findExporters notes, for each bare template with no region, a stack whose native export it imports.
func (o Options) findExporters(side []*model.Stack, exporters map[*model.Stack]*model.Stack) error {
	if !slices.ContainsFunc(side, func(s *model.Stack) bool { return s.Bare && s.Ref.Region == "" }) {
		return nil
	}
	// The real stacks are read once their regions are known, so copies are read here.
	drafts := make([]*model.Stack, len(side))
	originals := map[*model.Stack]*model.Stack{}
	for i, s := range side {
		drafts[i] = &model.Stack{Ref: s.Ref}
		originals[drafts[i]] = s
		if err := drafts[i].Read(s.Source.Template, o.assumedInputs(s)); err != nil {
			return err
		}
	}
	declarations := model.Declarations(drafts...)
	for _, draft := range drafts {
		for _, l := range draft.Uses {
			if found := declarations.At(l); l.Kind.Regional && len(found) == 1 {
				exporters[originals[draft]] = originals[found[0].Stack()]
			}
		}
	}
	return nil
}
