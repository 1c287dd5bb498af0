package deployed

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/sam"
)

// ReplacedSinceRead reports whether a resource behind an output is newer than the last update of a stack that reads it.
// It returns the output's present value too.
func (a *Account) ReplacedSinceRead(ctx context.Context, output model.Link, readerRef stacks.Ref) (value string, replaced bool, err error) {
	producerRef, key := output.Output()
	if !awsclient.IsRegion(producerRef.Region) {
		return "", false, nil
	}
	producer, err := a.Stack(ctx, producerRef)
	if producer == nil {
		return "", false, err
	}
	reader, err := a.Stack(ctx, readerRef)
	if reader == nil {
		return "", false, err
	}
	for _, r := range graph.Named(producer.Root(), producer.Root().Output(key).Get("Value")).Resources {
		if replaced, err = a.replacedSince(ctx, r, reader.Status.Changed); replaced || err != nil {
			break
		}
	}
	return producer.Root().Outputs[key], replaced, err
}

func (a *Account) replacedSince(ctx context.Context, r graph.Resource, since time.Time) (bool, error) {
	all, err := a.Resources(ctx, r.In)
	if err != nil {
		return false, err
	}
	// SAM gives a layer or a version a hashed id, which only the list has.
	logicalID := r.LogicalID
	if sam.IsHashed(r.Node()) {
		for listed := range all {
			if sam.IsRealID(listed, r.LogicalID) {
				logicalID = listed
			}
		}
	}
	now := all[logicalID]
	if !now.Changed.After(since) {
		return false, nil
	}
	// An update in place moves that time too. The first event since then shows which copy the stack had.
	events, err := a.events(ctx, r.In, func(events []stacks.Event) bool { return events[len(events)-1].Time.Before(since) })
	for _, e := range slices.Backward(events) {
		if e.LogicalID == logicalID && e.Time.After(since) {
			return strings.HasPrefix(e.Status, "CREATE_") || e.PhysicalID != now.PhysicalID, nil
		}
	}
	return false, err
}
