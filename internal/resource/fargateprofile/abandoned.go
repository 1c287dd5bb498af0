package fargateprofile

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/lifecycle"
)

// removeAbandoned removes what failed requests made with the given properties,
// under a name that CloudFormation never learnt and so will send no Delete for.
func (p *pass) removeAbandoned(ctx context.Context, props Properties) error {
	progress, c := p.req.Progress, p.clusterOf(props)
	if !progress.Searched && p.req.Abandoned.Possible() {
		doomed, err := p.search(ctx, c, props.spec().Name)
		if err = p.pardonDenial(err); err != nil {
			return err
		}
		progress.Searched, progress.Doomed = true, doomed
	}
	for len(progress.Doomed) > 0 {
		live, err := c.find(ctx, progress.Doomed[0])
		if err == nil && p.isStray(live) && p.isAbandoned(live) {
			err = p.remove(ctx, c, live)
		}
		if err != nil {
			return err
		}
		progress.Doomed, progress.Queued = progress.Doomed[1:], false
	}
	return nil
}

func (p *pass) search(ctx context.Context, c cluster, fixedName string) (doomed []string, err error) {
	names := []string{fixedName}
	if fixedName == "" {
		if names, err = c.names(ctx); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		live, err := c.find(ctx, name)
		switch {
		case err != nil:
			return nil, err
		case !p.isStray(live):
		case p.isAbandoned(live):
			doomed = append(doomed, name)
		case p.req.Abandoned.Unsure:
			p.req.Log.Warn("nothing proves that a failed request made the profile, so it stays; delete it if it isn't in use", zap.String("profile", name))
		}
	}
	return doomed, nil
}

// isStray reports whether the resource made the profile, and it is neither the present one nor this request's.
func (p *pass) isStray(live *profile) bool {
	return live.ownedBy(&p.req.Meta) && !live.answersTo(p.req.PhysicalID) && !live.madeBy(&p.req.Meta, p.req.RequestID)
}

// latestAbandonment allows for clocks, and for a cancelled request that hasn't noticed yet.
const latestAbandonment = stacks.MaxSkew + 10*time.Second

func (p *pass) isAbandoned(live *profile) bool {
	req := p.req
	if live.created.After(req.Sent.Add(latestAbandonment)) {
		return false
	}
	if req.Abandoned.Covers(live.created, stacks.Token(live.physicalID())) {
		return true
	}
	// A successor that CloudFormation had accepted would be the physical id by now.
	replaced := live.Tags[replacesTag]
	succeedsPresent := replaced == req.PhysicalID || replaced == req.Properties.spec().Cluster+"/"+req.PhysicalID
	olderThanRequest := req.Kind == lifecycle.Rollback || live.created.Before(req.Sent.Add(-stacks.MaxSkew))
	return req.Abandoned.Unsure && req.Type == lifecycle.Update && succeedsPresent && olderThanRequest
}
