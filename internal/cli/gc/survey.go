package gc

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/refs"
)

// Findings are all that a plan is made from.
type Findings struct {
	Regions    []string
	Parameters []refs.Ref
	Retained   []Found
	Stragglers []Straggler
	Unread     []error
}

// Found is a retained resource that may still exist. Its Identifier is empty only if Cloud Control has no name for it.
type Found struct {
	kept.Retained
	// Stack is the top-level stack that retained it.
	Stack stacks.Ref
	// InUse says who uses it, or why that can't be ruled out. It is empty if nobody does.
	InUse string
}

// Straggler is a consumer for which a producer keeps something that the app has changed or dropped.
type Straggler struct {
	Stack, Producer stacks.Ref
	// Updated is zero if the stack can't be read.
	Updated time.Time
	Exports []string
}

// Survey adds, to the parameters of some regions, what the stacks there have retained. What it can't read is no error.
func (c *Collector) Survey(ctx context.Context, regions []string, parameters []refs.Ref) (Findings, error) {
	view := c.look(ctx, regions)
	if len(view.unread) > 0 {
		view.addOwners(ctx, regions, parameters)
	}
	findings := Findings{Regions: regions, Parameters: parameters}
	findings.Retained, findings.Unread = view.retained(ctx)
	for _, producer := range view.stacks {
		stragglers, err := view.stragglers(ctx, producer)
		if err != nil {
			findings.Unread = append(findings.Unread, fmt.Errorf("the consumers of %s aren't listed: %w", producer, err))
		}
		findings.Stragglers = append(findings.Stragglers, stragglers...)
	}
	return findings, ctx.Err()
}

// view is the stacks of some regions at one moment.
type view struct {
	account   *deployed.Account
	stacks    []*model.Stack
	topLevels map[stacks.Ref]*model.Stack
	// unread says why some are missing.
	unread []error
	// texts has the values that each stack spells out, once they are asked for.
	texts map[*model.Stack]graph.SpeltOut
}

func (c *Collector) look(ctx context.Context, regions []string) *view {
	c.account = c.account.Again()
	v := &view{account: c.account, texts: map[*model.Stack]graph.SpeltOut{}}
	v.stacks, v.unread = c.account.Everything(ctx, regions)
	v.topLevels = model.TopLevels(v.stacks)
	return v
}

// addOwners lets a role that may not list stacks learn what those that write parameters have retained.
func (v *view) addOwners(ctx context.Context, regions []string, parameters []refs.Ref) {
	asked := map[stacks.Ref]bool{}
	for _, p := range parameters {
		if p.Owner == nil || asked[*p.Owner] || !slices.Contains(regions, p.Owner.Region) {
			continue
		}
		asked[*p.Owner] = true
		// Its region is told of as unread already.
		if s := v.topLevel(ctx, *p.Owner, ""); s.Templates != nil && !slices.Contains(v.stacks, s) {
			v.stacks = append(v.stacks, s)
			maps.Copy(v.topLevels, model.TopLevels([]*model.Stack{s}))
		}
	}
}

func (v *view) retained(ctx context.Context) (all []Found, unread []error) {
	for _, err := range v.unread {
		unread = append(unread, fmt.Errorf("all retained resources are left alone: %w", err))
	}
	for _, producer := range v.stacks {
		entries, err := v.account.Retained(ctx, producer)
		if err != nil {
			unread = append(unread, fmt.Errorf("%s may have retained more than is listed: %w", producer, err))
		}
		for _, entry := range entries {
			found := Found{Retained: entry, Stack: producer.Root().Deployed, InUse: v.useOf(ctx, producer, entry)}
			found.Identifier = kept.ID(deployed.Identifier(producer, entry))
			all = append(all, found)
		}
	}
	return all, unread
}

func (v *view) stragglers(ctx context.Context, producer *model.Stack) (all []Straggler, err error) {
	record, _ := producer.Record() // retained has told of the error
	held := slices.Clone(record.PutBack)
	for _, pin := range record.Pins {
		held = append(held, pin.Export)
	}
	var links []model.Link
	for _, export := range held {
		if l := producer.RecordedLink(export); l.Kind != nil {
			links = append(links, l)
		}
	}
	claims, err := v.account.Claims(ctx, links)
	for _, l := range links {
		for _, holder := range claims[l].Holders {
			if holder.Stack.Name == "" {
				continue // a tag that leads to no stack
			}
			consumer := v.topLevel(ctx, holder.Stack, l.Account)
			i := slices.IndexFunc(all, func(s Straggler) bool { return s.Stack == consumer.Ref })
			if i < 0 {
				i = len(all)
				all = append(all, Straggler{Stack: consumer.Ref, Producer: producer.Ref, Updated: consumer.Status.Changed})
			}
			if !slices.Contains(all[i].Exports, l.Name) {
				all[i].Exports = append(all[i].Exports, l.Name)
			}
		}
	}
	return all, err
}

// topLevel returns the stack that a holder is or is nested in. If that can't be read, it has nothing but its Ref.
func (v *view) topLevel(ctx context.Context, holder stacks.Ref, account string) *model.Stack {
	holder = stacks.Ref{Name: holder.Name, Region: holder.Region, Account: cmp.Or(holder.Account, account)}
	s := v.topLevels[holder]
	if s == nil {
		s, _ = v.account.Stack(ctx, holder)
	}
	return cmp.Or(s, &model.Stack{Ref: holder})
}
