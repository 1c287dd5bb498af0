package deployed

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

type olderAssembly struct {
	assembly *assembly.Assembly
	// partlyRead are the stacks whose imports can't all be read.
	partlyRead []*model.Stack
}

// InAssembly takes an older assembly as deployed.
func InAssembly(older *assembly.Assembly) Source { return &olderAssembly{assembly: older} }

func (a *olderAssembly) Stacks(ctx context.Context, next *assembly.Assembly, options Options) (before, after []*model.Stack, err error) {
	before, after, err = options.place(a.assembly, next)
	if err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(checkNotPassedOver(a.assembly, next), checkNotPassedOver(next, a.assembly)); err != nil {
		return nil, nil, err
	}
	// An app for one account is the same app whether or not it names the account.
	if !spansAccounts(before) && !spansAccounts(after) {
		for _, s := range slices.Concat(before, after) {
			s.Ref.Account = ""
		}
	}
	if err := cmp.Or(checkDistinct(before), checkDistinct(after)); err != nil {
		return nil, nil, err
	}
	a.partlyRead = nil
	for _, s := range before {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		if err := s.Read(s.Source.Template, options.assumedInputs(s)); err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(model.Kinds, s.MayImportMore) {
			a.partlyRead = append(a.partlyRead, s)
		}
	}
	pairVersions(before, after)
	return before, after, nil
}

// pairVersions makes each stack follow its older version, if it has one.
func pairVersions(before, after []*model.Stack) {
	byRef := map[stacks.Ref]*model.Stack{}
	for _, s := range before {
		byRef[s.Ref] = s
	}
	for _, s := range after {
		s.Follow(byRef[s.Ref])
		s.NamedByFile = false // both folders name their stacks alike, so a new file is a new stack
	}
	// The older version may not have named its account yet.
	for _, s := range after {
		old := byRef[stacks.Ref{Name: s.Ref.Name, Region: s.Ref.Region}]
		if s.Previous == nil && old != nil && old.Next == nil {
			s.Follow(old)
		}
	}
}

// checkNotPassedOver refuses a file that can't be read in one folder, and is a stack's template in the other.
// A failed "sam package > app.yaml" leaves an empty one, and the stack would seem to be new, or left alone.
func checkNotPassedOver(folder, other *assembly.Assembly) error {
	for _, s := range other.Stacks {
		location := filepath.Join(folder.Dir, s.Template.Name) + ":"
		for _, reason := range folder.PassedOver {
			if strings.HasPrefix(reason, location) {
				return fmt.Errorf("%s, though %s is a template", reason, s.Template.Location)
			}
		}
	}
	return nil
}

func spansAccounts(all []*model.Stack) bool {
	accounts := map[string]bool{}
	for _, s := range all {
		if s.Ref.Account != "" {
			accounts[s.Ref.Account] = true
		}
	}
	return len(accounts) > 1
}

func (*olderAssembly) Parameters(context.Context, []model.Link) (map[model.Link]*exports.Export, error) {
	return map[model.Link]*exports.Export{}, nil
}

func (*olderAssembly) PinnedElsewhere(context.Context, model.Link) ([]Holder, error) { return nil, nil }

func (*olderAssembly) NativeExports(context.Context, *model.Stack) (map[string]stacks.Ref, error) {
	return nil, nil
}

func (a *olderAssembly) Claims(_ context.Context, links []model.Link) (map[model.Link]Claims, error) {
	claims := map[model.Link]Claims{}
	for _, l := range links {
		var holders []Holder
		for _, s := range a.partlyRead {
			// A reader can reach into any region.
			reach := model.Link{Account: s.Ref.Account}
			if l.Kind.Regional {
				reach.Region = s.Ref.Region
			}
			if l.Kind.Enforced && s.MayImportMore(l.Kind) && l.Meets(reach) && !s.Imports(l) {
				label := s.String() + " [perhaps: its imports can't all be read]"
				holders = append(holders, Holder{Stack: s.Ref, Label: label, Unsure: true})
			}
		}
		claims[l] = Claims{Holders: holders}
	}
	return claims, nil
}
