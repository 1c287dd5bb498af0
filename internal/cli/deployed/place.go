package deployed

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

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
	if older.Lone && next.Lone {
		// Two lone files are two versions of one stack, whatever they are called.
		renamed := *older.Stacks[0]
		renamed.Name, renamed.Path = next.Stacks[0].Name, next.Stacks[0].Path
		older = &assembly.Assembly{Bare: true, Stacks: []*assembly.Stack{&renamed}}
	}
	unused := maps.Clone(o.Stacks)
	before, after = o.stacksOf(older, unused), o.stacksOf(next, unused)
	if len(unused) > 0 {
		return nil, nil, fmt.Errorf("--stack names %q, and no folder of bare templates has a file of that name", slices.Sorted(maps.Keys(unused))[0])
	}
	if err := o.inferRegions(before, after); err != nil {
		return nil, nil, err
	}
	for _, s := range slices.Concat(before, after) {
		s.Ref.Region = cmp.Or(s.Ref.Region, o.Region)
	}
	return before, after, nil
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

func (o Options) stacksOf(a *assembly.Assembly, unused map[string]stacks.Ref) []*model.Stack {
	all := make([]*model.Stack, len(a.Stacks))
	bySource := map[*assembly.Stack]*model.Stack{}
	for i, source := range a.Stacks {
		s := &model.Stack{Ref: stacks.Ref{Name: source.Name, Region: source.Region, Account: source.Account}, Source: source, Bare: a.Bare}
		if a.Bare {
			given, told := o.Stacks[source.Name]
			delete(unused, source.Name)
			s.Ref = stacks.Ref{Name: cmp.Or(given.Name, source.Name), Region: cmp.Or(given.Region, regionWithin(source.Template.Root))}
			s.NamedByFile = !told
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
			if found := declarations.At(l); l.Via == model.Native && len(found) == 1 {
				exporters[originals[draft]] = originals[found[0].Stack()]
			}
		}
	}
	return nil
}
