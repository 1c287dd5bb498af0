package versionpublisher

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"go.uber.org/zap"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/lifecycle"
)

// prune deletes the resource's surplus versions. It never fails the request:
// what it leaves is tried again with the next version.
func (p *publisher) prune(ctx context.Context, req *request, current *snapshot) {
	ctx, cancel := lifecycle.WithSpareTime(ctx)
	defer cancel()
	if err := p.deleteSurplus(ctx, req, current); err != nil {
		req.Log.Warn("pruning stopped; the next version tries again", zap.String("cause", awsclient.Brief(err)))
	}
}

func (p *publisher) deleteSurplus(ctx context.Context, req *request, current *snapshot) error {
	f := p.function(req.Properties.FunctionName)
	surplus, err := p.surplus(ctx, req, f, current)
	if err != nil {
		return err
	}
	for _, number := range surplus {
		switch err := req.Write(ctx, func(ctx context.Context) error { return f.deleteVersion(ctx, number) }); {
		case err == nil:
			req.Log.Info("version pruned", zap.Int("version", number))
		case awsclient.Is(err, "InvalidParameterValueException", "ResourceConflictException"):
			req.Log.Info("version is in use, by a Lambda@Edge replica or a new alias, so it stays", zap.Int("version", number))
		default:
			return err
		}
	}
	return nil
}

// mostPruned keeps the look at each version's policy within the request's time. The next version prunes more.
const mostPruned = 1000

// surplus returns the versions to delete. It settles all of them first, so that in doubt none is deleted.
func (p *publisher) surplus(ctx context.Context, req *request, f function, current *snapshot) ([]int, error) {
	// A request that is delivered late doesn't know which version the stack has by now.
	if req.Kind != lifecycle.Forward || !req.Awaited {
		return nil, errors.New("the stack isn't known to be waiting for this request")
	}
	if current.DurableConfig != nil {
		return nil, errors.New("the function is durable, and its executions go on using the version that they started on")
	}
	own, err := f.versionsOf(ctx, pruningOwner(req))
	if err != nil || len(own) <= req.Properties.keep() {
		return nil, err
	}
	spared, err := p.spared(ctx, req, f, current)
	if err != nil {
		return nil, err
	}
	if err := f.spareNewest(ctx, own, req.Properties.keep(), spared); err != nil {
		return nil, err
	}

	var surplus []int
	for _, number := range own {
		if spared[number] || len(surplus) == mostPruned {
			continue
		}
		hasPolicy, err := f.hasPolicy(ctx, number)
		if err != nil {
			return nil, err
		}
		if !hasPolicy {
			surplus = append(surplus, number)
		}
	}
	return surplus, nil
}

// spared returns the versions that the stack or Lambda refers to.
func (p *publisher) spared(ctx context.Context, req *request, f function, current *snapshot) (versionSet, error) {
	template, retained, err := p.readTemplate(ctx, req)
	if err != nil {
		return nil, err
	}
	if retained {
		return nil, errors.New("the resource's DeletionPolicy or UpdateReplacePolicy is Retain")
	}
	spared, err := p.namedByStack(ctx, stacks.ParseID(req.StackID), template, aws.ToString(current.FunctionName))
	if err != nil {
		return nil, err
	}
	spared[current.number()] = true
	if previous, _ := parseAddress(req.PhysicalID); previous.function == current.functionARN() {
		spared[previous.number()] = true // a rollback returns to it
	}
	inUse, err := f.versionsInUse(ctx, current.functionARN())
	maps.Copy(spared, inUse)
	return spared, err
}

// spareNewest adds the newest count of the versions to spared. Those that Failed are of no use, and don't count.
func (f function) spareNewest(ctx context.Context, oldestFirst []int, count int, spared versionSet) error {
	for _, number := range slices.Backward(oldestFirst) {
		if count == 0 {
			break
		}
		version, err := f.read(ctx, number)
		if err != nil {
			return err
		}
		if version != nil && version.State != types.StateFailed {
			spared[number] = true
			count--
		}
	}
	return nil
}

// versionsOf returns the versions that owner published, oldest first, less any that is durable.
func (f function) versionsOf(ctx context.Context, owner string) ([]int, error) {
	var own []int
	for marker := ""; ; {
		page, next, err := f.versions(ctx, marker)
		for _, listed := range page {
			number := versionNumber(aws.ToString(listed.Version))
			if number > 0 && readStamp(aws.ToString(listed.Description)).owner == owner && listed.DurableConfig == nil {
				own = append(own, number)
			}
		}
		if marker = next; marker == "" {
			slices.Sort(own)
			return slices.Compact(own), err
		}
	}
}
