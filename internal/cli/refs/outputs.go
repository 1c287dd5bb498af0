package refs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// publishedPrefix starts the key of each output that CDK writes for a weak reference.
const publishedPrefix = "PublishOutput"

// Output is a reference whose value is a stack's output: a native export, or what weak references read.
// Its stacks are top-level ones, and have an Account only if that isn't the caller's.
type Output struct {
	model.Link
	State     State
	Value     string
	Owner     stacks.Ref
	OwnerGone bool
	Holders   []Reader
}

// Reader is a stack that holds an [Output].
type Reader struct {
	Stack stacks.Ref
	// Doubt says why that couldn't be confirmed.
	Doubt string
}

// Outputs lists the references of some kinds that the stacks of some regions declare or read.
// What it can't read is no error; unread says what is missing for it.
func Outputs(ctx context.Context, account *deployed.Account, regions []string, kinds []*model.Kind) (all []Output, unread []error) {
	kinds = slices.DeleteFunc(slices.Clone(kinds), func(k *model.Kind) bool { return k.Evidence == model.Tags })
	if len(kinds) == 0 {
		return nil, nil
	}
	c := census{account: account, regions: regions}
	c.stacks, c.unread = account.Everything(ctx, regions)
	for _, err := range c.unread {
		unread = append(unread, fmt.Errorf("native exports and weak references may be missing: %w", err))
	}
	if len(c.stacks) == 0 {
		return nil, unread
	}
	c.own, c.declared, c.topLevels = c.stacks[0].Ref.Account, model.Declarations(c.stacks...), model.TopLevels(c.stacks)
	for _, kind := range kinds {
		list := c.weak
		if kind.Evidence == model.ImportList {
			list = c.native
		}
		found, err := list(ctx, kind)
		if err != nil {
			unread = append(unread, fmt.Errorf("references of the kind %q are missing: %w", kind, err))
		}
		all = append(all, found...)
	}
	slices.SortStableFunc(all, func(a, b Output) int { return cmp.Or(cmp.Compare(a.Region, b.Region), cmp.Compare(a.Name, b.Name)) })
	return all, unread
}

// census is every stack of some regions.
type census struct {
	account *deployed.Account
	regions []string
	stacks  []*model.Stack
	unread  []error
	// own is the id of their account.
	own       string
	declared  model.Index[*model.Declaration]
	topLevels map[stacks.Ref]*model.Stack
}

// native takes CloudFormation's word, since a template may compute the names.
func (c census) native(ctx context.Context, kind *model.Kind) (all []Output, err error) {
	for _, region := range c.regions {
		exporters, err := c.account.NativeExports(ctx, &model.Stack{Ref: stacks.Ref{Region: region, Account: c.own}})
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(exporters)) {
			if !isProviderToken(name, exporters[name]) {
				all = append(all, Output{Link: model.Link{Kind: kind, Name: name, Region: region, Account: c.own}, Owner: c.shown(exporters[name])})
			}
		}
	}
	return c.withHolders(ctx, all)
}

// isProviderToken is true of the provider stack's own exports, which would tie every stack of a graph to it.
func isProviderToken(export string, owner stacks.Ref) bool {
	return slices.ContainsFunc(catalogue.Handlers(), func(h catalogue.Handler) bool { return export == owner.Name+"-"+h.LogicalID })
}

func (c census) weak(ctx context.Context, kind *model.Kind) (all []Output, err error) {
	for _, s := range c.stacks {
		for _, d := range s.Exports {
			if d.Kind == kind {
				all = append(all, Output{Link: d.Link, Owner: c.shown(s.Ref)})
			}
		}
	}
	if all, err = c.withHolders(ctx, all); err != nil {
		return nil, err
	}
	// Any output can be read, but most are meant for people.
	all = slices.DeleteFunc(all, func(o Output) bool {
		producer, key := o.Output()
		return o.State == Free && (!strings.HasPrefix(key, publishedPrefix) || producer.Name != o.Owner.Name)
	})
	return append(all, c.undeclared(kind)...), nil
}

func (c census) withHolders(ctx context.Context, all []Output) ([]Output, error) {
	var links []model.Link
	for _, o := range all {
		links = append(links, o.Link)
	}
	claims, err := c.account.Claims(ctx, links)
	if err != nil {
		return nil, err
	}
	for i := range all {
		o := &all[i]
		o.State = Free
		for _, h := range claims[o.Link].Holders {
			o.State, o.Holders = Held, append(o.Holders, Reader{c.shown(h.Stack), h.Label})
		}
		slices.SortFunc(o.Holders, func(a, b Reader) int { return cmp.Compare(label(a.Stack), label(b.Stack)) })
		o.Holders = slices.Compact(o.Holders)
		for _, d := range c.declared.At(o.Link) {
			o.Value = d.Template.Outputs[d.OutputKey]
		}
	}
	return all, nil
}

// undeclared returns the outputs that the stacks read of a producer that is elsewhere, or lacks them.
func (c census) undeclared(kind *model.Kind) (all []Output) {
	for _, s := range c.stacks {
		for _, l := range s.Uses {
			if l.Kind != kind || len(c.declared.At(l)) > 0 {
				continue
			}
			i := slices.IndexFunc(all, func(o Output) bool { return o.Link == l })
			if i < 0 {
				i = len(all)
				all = append(all, c.undeclaredOutput(l))
			}
			all[i].Holders = append(all[i].Holders, Reader{Stack: c.shown(s.Ref)})
		}
	}
	return all
}

func (c census) undeclaredOutput(l model.Link) Output {
	producer, _ := l.Output()
	o := Output{Link: l, State: Held, Owner: c.shown(producer)}
	if l.Account == c.own && slices.Contains(c.regions, l.Region) && len(c.unread) == 0 {
		o.State = Missing
		o.OwnerGone = !slices.ContainsFunc(c.stacks, func(s *model.Stack) bool {
			return s.Ref.Region == l.Region && (s.Ref.Name == producer.Name || s.Alias == producer.Name)
		})
	}
	return o
}

// shown returns the top-level stack that a stack is or is nested in, as an [Output] has it.
func (c census) shown(stack stacks.Ref) stacks.Ref {
	stack.ID, stack.Account = "", cmp.Or(stack.Account, c.own)
	if topLevel := c.topLevels[stack]; topLevel != nil {
		stack = topLevel.Ref
	}
	if stack.Account == c.own {
		stack.Account = ""
	}
	return stack
}
