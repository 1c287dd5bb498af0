package gc

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
)

// candidate is a resource that a stack may have left behind.
type candidate struct {
	kept.Retained
	producer *model.Stack
	record   kept.Record
}

// uses are the ways in which a retained resource may be in use. Each says how it is, or returns "".
var uses = []func(*view, context.Context, candidate) (string, error){
	(*view).isChanging,
	(*view).isPinned,
	(*view).belongsToAStack,
	(*view).isSpeltOut,
	(*view).wasReadFromAParameter,
	(*view).wasReadFromAnOutput,
}

// useOf says who uses a resource, or why that can't be ruled out. It returns "" if nobody does.
func (v *view) useOf(ctx context.Context, producer *model.Stack, entry kept.Retained) string {
	record, err := producer.Record()
	if err != nil {
		return cannotTell(err)
	}
	for _, use := range uses {
		if how, err := use(v, ctx, candidate{entry, producer, record}); err != nil {
			return cannotTell(err)
		} else if how != "" {
			return how
		}
	}
	if len(v.unread) > 0 {
		return cannotTell(v.unread[0])
	}
	return ""
}

func cannotTell(err error) string {
	return "it counts as in use, for what can't be read: " + err.Error()
}

// isChanging covers the deploy that retains it, and any that may yet roll back to a template that names it.
func (*view) isChanging(_ context.Context, c candidate) (string, error) {
	if c.producer.Status.AtRest() {
		return "", nil
	}
	return fmt.Sprintf("its stack is %s", c.producer.Status.Status), nil
}

// isPinned is the usual reason. A pin lasts while any consumer reads it, wherever that is.
func (*view) isPinned(_ context.Context, c candidate) (string, error) {
	for _, pin := range c.record.Pins {
		if slices.ContainsFunc(pin.Resources, func(r *kept.Resource) bool { return r.Is(c.Retained) }) {
			return fmt.Sprintf("%s names it, until the first deploy after its consumers have moved on", pin.Name), nil
		}
	}
	return "", nil
}

// belongsToAStack finds one that wasn't replaced after all, one that was imported or moved, and a new one of the same name.
func (v *view) belongsToAStack(ctx context.Context, c candidate) (string, error) {
	for _, s := range v.stacks {
		for _, t := range s.Templates {
			if s != c.producer && !mayHave(t, c.Type) {
				continue
			}
			resources, err := v.account.Resources(ctx, t)
			if err != nil {
				return "", err
			}
			for _, logicalID := range slices.Sorted(maps.Keys(resources)) {
				// A version of ours is a custom resource with the ARN of the native one.
				if r := resources[logicalID]; r.PhysicalID == string(c.PhysicalID) && (r.Type == c.Type || arn.IsARN(r.PhysicalID)) {
					return fmt.Sprintf("it is %s of stack %s", logicalID, t.Deployed), nil
				}
			}
		}
	}
	return "", nil
}

// mayHave spares most stacks the listing of their resources. One that isn't at rest may have more than its template.
func mayHave(t *model.Template, resourceType string) bool {
	if t.File.Root.Get("Transform") != nil || !t.Stack.Status.AtRest() {
		return true
	}
	return slices.ContainsFunc(graph.All(t), func(r graph.Resource) bool { return r.Type() == resourceType })
}

// isSpeltOut finds it in any stack's properties, parameters or outputs, as when its ARN was pasted there.
func (v *view) isSpeltOut(_ context.Context, c candidate) (string, error) {
	for _, s := range v.stacks {
		if v.texts[s] == nil {
			v.texts[s] = graph.SpeltOutIn(s)
		}
		if v.texts[s].Names(string(c.PhysicalID)) {
			return fmt.Sprintf("stack %s names it", s), nil
		}
	}
	return "", nil
}

// wasExported is false of the copy that a rollback has left behind, which no record has yet.
func (c candidate) wasExported() bool { return slices.ContainsFunc(c.record.Retained, c.Is) }

// wasBehind reports whether an export may have had its value from the resource, since it has it from the successor now.
func (c candidate) wasBehind(d *model.Declaration) bool {
	return slices.ContainsFunc(graph.Behind(d.Template, d.Value).Resources, func(r graph.Resource) bool {
		return r.In.Path == c.Path && r.LogicalID == c.LogicalID
	})
}

// wasReadFromAParameter finds a holder that has an earlier value than its parameter, as under onInUse: Warn.
func (v *view) wasReadFromAParameter(ctx context.Context, c candidate) (string, error) {
	var links []model.Link
	for _, d := range c.producer.Exports {
		if d.Kind.Evidence == model.Tags && c.wasExported() && c.wasBehind(d) {
			links = append(links, d.Link)
		}
	}
	claims, err := v.account.Claims(ctx, links)
	for _, l := range links {
		for _, holder := range claims[l].Holders {
			if holder.Label != "" {
				return fmt.Sprintf("%s may have an earlier value of %s", holder.Label, l.Name), nil
			}
			if holder.Behind {
				return fmt.Sprintf("stack %s has an earlier value of %s", holder.Stack, l.Name), nil
			}
		}
	}
	return "", err
}

// wasReadFromAnOutput finds a weak reader that may not have read again. Those
// that the producer remembers have: an output stays pinned until they move on.
func (v *view) wasReadFromAnOutput(ctx context.Context, c candidate) (string, error) {
	if !c.wasExported() {
		return "", nil
	}
	readers, err := v.account.Readers(ctx, c.producer)
	if err != nil {
		return "", err
	}
	for _, r := range readers {
		if i := slices.IndexFunc(r.Outputs, c.mayHaveBeenIn); i >= 0 && r.Doubt != nil {
			return fmt.Sprintf("stack %s may have an earlier value of the output %s: %v", r.Ref, r.Outputs[i], r.Doubt), nil
		}
	}
	remembered := c.producer.RememberedReaders()
	for _, s := range v.stacks {
		if key := c.unwatchedOutput(s, remembered[s.Ref]); key != "" && !hasReadSince(s, c.producer) {
			return fmt.Sprintf("stack %s may have an earlier value of the output %s, until it is next updated", s, key), nil
		}
	}
	return "", nil
}

// mayHaveBeenIn is true also of an output that the producer no longer has.
func (c candidate) mayHaveBeenIn(outputKey string) bool {
	i := slices.IndexFunc(c.producer.Exports, func(d *model.Declaration) bool { return d.Kind.Evidence == model.Memory && d.OutputKey == outputKey })
	return i < 0 || c.wasBehind(c.producer.Exports[i])
}

// unwatchedOutput returns an output that may have named the resource, and that a stack may read unknown to the producer.
func (c candidate) unwatchedOutput(s *model.Stack, remembered []string) (key string) {
	var keys []string
	for _, l := range s.Uses {
		producer, key := l.Output()
		named := producer.Name == c.producer.Ref.Name || producer.Name == c.producer.Alias
		if l.Kind.Evidence == model.Memory && named && l.Meets(model.Link{Region: c.producer.Ref.Region, Account: c.producer.Ref.Account}) {
			keys = append(keys, key)
		}
	}
	if s != c.producer && s.MayReadMoreOutputs() {
		keys = append(keys, slices.DeleteFunc(slices.Sorted(maps.Keys(c.producer.Root().Outputs)), kept.IsOwnOutput)...)
	}
	for _, key := range keys {
		if !slices.Contains(remembered, key) && c.mayHaveBeenIn(key) {
			return key
		}
	}
	return ""
}

// hasReadSince leaves out a rollback, which may reuse the values that the stack had.
func hasReadSince(reader, producer *model.Stack) bool {
	succeeded := reader.Status.Status == types.StackStatusCreateComplete || reader.Status.Status == types.StackStatusUpdateComplete
	return succeeded && reader.Status.Changed.After(producer.Status.Changed)
}
