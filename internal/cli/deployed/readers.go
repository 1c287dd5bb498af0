package deployed

import (
	"context"
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
)

// Reader is a deployed stack that reads another's outputs through weak references.
type Reader struct {
	kept.Reader
	// Ref has the reader's account, also where that is the producer's.
	Ref stacks.Ref
	// Doubt is why its template can't tell what it reads. It is then taken to read what the producer remembers.
	Doubt error
}

// Readers returns the deployed readers of a stack: those that it remembers, and those among the stacks that have been read.
func (a *Account) Readers(ctx context.Context, producer *model.Stack) (readers []Reader, err error) {
	record, err := producer.Record()
	if err != nil {
		return nil, err
	}
	for _, remembered := range record.Readers {
		readers = append(readers, a.lookAt(ctx, producer, remembered))
	}
	for _, d := range producer.Exports {
		for _, consumer := range a.importers.At(d.Link) {
			readers = a.AddReader(readers, consumer, d)
		}
	}
	return slices.DeleteFunc(readers, func(r Reader) bool { return len(r.Outputs) == 0 }), ctx.Err()
}

// lookAt reads a remembered reader, and forgets what it reads if its own template can be trusted to tell.
func (a *Account) lookAt(ctx context.Context, producer *model.Stack, remembered kept.Reader) Reader {
	r := Reader{Reader: remembered, Ref: remembered.Ref(producer.Ref)}
	if known := a.deployments[r.Ref]; known != nil && known.passedOver {
		return r
	}
	var consumer *model.Stack
	if r.Doubt = a.enter(ctx, r.Ref, lookupRole{r.LookupRole, r.ExternalID}); r.Doubt == nil {
		consumer, r.Doubt = a.Stack(ctx, r.Ref)
	}
	switch {
	case r.Doubt != nil:
	case consumer != nil && !consumer.Status.AtRest():
		r.Doubt = fmt.Errorf("it is %s", consumer.Status.Status)
	case !consumer.MayReadMoreOutputs():
		r.Outputs, r.Roles = nil, nil
	}
	return r
}

// AddReader notes that one version of a stack imports an export, if that is of a kind whose readers have to be remembered.
func (a *Account) AddReader(readers []Reader, consumer *model.Stack, d *model.Declaration) []Reader {
	if d.Kind.Evidence != model.Memory {
		return readers
	}
	i := slices.IndexFunc(readers, func(r Reader) bool { return r.Ref == consumer.Ref })
	if i < 0 {
		i = len(readers)
		readers = append(readers, Reader{Ref: consumer.Ref, Reader: kept.Reader{Stack: consumer.Ref.Name, Region: consumer.Ref.Region}})
	}
	r := &readers[i]
	if consumer.Ref.Account != d.Stack().Ref.Account {
		r.Account = consumer.Ref.Account
		if consumer.Source != nil {
			role := a.lookupRoleOf(consumer)
			r.LookupRole, r.ExternalID = role.arn, role.externalID
		}
	}
	r.Add([]string{d.OutputKey}, consumer.RolesFor(d.Link))
	return readers
}

func (a *Account) readRemembered(ctx context.Context, _ *clients, links []model.Link) error {
	readers := map[stacks.Ref][]Reader{}
	for _, l := range links {
		ref, key := l.Output()
		if _, known := readers[ref]; !known {
			producer, err := a.Stack(ctx, ref)
			if producer != nil {
				a.search(ctx, environmentOf(ref))
				readers[ref], err = a.Readers(ctx, producer)
			}
			if err != nil {
				return err
			}
		}
		claims := Claims{Unsearched: a.searched[environmentOf(ref)]}
		for _, r := range readers[ref] {
			if slices.Contains(r.Outputs, key) {
				claims.Holders = append(claims.Holders, r.holder())
			}
		}
		a.claims[l] = claims
	}
	return nil
}

func (r Reader) holder() Holder {
	if r.Doubt == nil {
		return Holder{Stack: r.Ref}
	}
	return Holder{Stack: r.Ref, Label: fmt.Sprintf("%s [taken to be a reader: %v]", r.Ref, r.Doubt)}
}

// PinnedElsewhere implements [Source].
func (a *Account) PinnedElsewhere(ctx context.Context, l model.Link) (holders []Holder, unsearched error) {
	environment := stacks.Ref{Region: l.Region, Account: l.Account}
	if awsclient.IsRegion(l.Region) {
		a.search(ctx, environment)
	}
	for _, s := range a.pinners.At(l) {
		if s.Next == nil && !s.Imports(l) {
			holders = append(holders, Holder{Stack: s.Ref, Label: s.String() + " [through an old value that it keeps]"})
		}
	}
	return holders, a.searched[environment]
}

// search reads every stack of a region, since a plain template's readers may be in another repository, and never among its inputs.
func (a *Account) search(ctx context.Context, environment stacks.Ref) {
	if _, done := a.searched[environment]; done || !a.searches {
		return
	}
	found, err := a.readAll(ctx, environment)
	for _, d := range found {
		a.remember(d.stack.Ref, d)
	}
	a.searched[environment] = err
}
