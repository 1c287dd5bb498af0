package deployed

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

// Parameters implements [Source].
func (a *Account) Parameters(ctx context.Context, links []model.Link) (map[model.Link]*exports.Export, error) {
	unread := func(l model.Link) bool {
		return a.parameters[l] == nil && l.Kind.Evidence == model.Tags && !l.Computed && awsclient.IsRegion(l.Region) && isReadable(l)
	}
	for account, group := range byAccount(links, unread) {
		keys := make([]exports.Key, len(group))
		for i, l := range group {
			keys[i] = exports.Key{Region: l.Region, Name: l.Name}
		}
		a.progress(fmt.Sprintf("Reading %d parameters", len(keys)))
		found, err := a.in(account).store.Read(ctx, keys)
		if err != nil {
			return nil, err
		}
		for i, l := range group {
			a.parameters[l] = found[i]
		}
	}
	return a.parameters, nil
}

// isReadable reports whether Parameter Store would take the name in a read. AWS's public parameters can only be read.
func isReadable(l model.Link) bool {
	return exports.CheckName(strings.TrimPrefix(l.Name, "/aws/service"), l.Region) == nil
}

// byAccount groups the wanted links, each once.
func byAccount(links []model.Link, wanted func(model.Link) bool) map[string][]model.Link {
	groups, seen := map[string][]model.Link{}, map[model.Link]bool{}
	for _, l := range links {
		if !seen[l] && wanted(l) {
			groups[l.Account] = append(groups[l.Account], l)
		}
		seen[l] = true
	}
	return groups
}

// readClaims has, for each kind of evidence, what fills in an account's claims on some links.
var readClaims = map[model.Evidence]func(*Account, context.Context, *clients, []model.Link) error{
	model.Tags: (*Account).readHolds, model.ImportList: (*Account).readImporters, model.Memory: (*Account).readRemembered,
}

// Claims implements [Source].
func (a *Account) Claims(ctx context.Context, links []model.Link) (map[model.Link]Claims, error) {
	if _, err := a.Parameters(ctx, links); err != nil {
		return nil, err
	}
	for _, kind := range model.Kinds {
		unread := func(l model.Link) bool {
			_, known := a.claims[l]
			return !known && l.Kind == kind && !l.Computed
		}
		for account, group := range byAccount(links, unread) {
			if err := readClaims[kind.Evidence](a, ctx, a.in(account), group); err != nil {
				return nil, err
			}
		}
	}
	return a.claims, ctx.Err()
}

func (a *Account) readHolds(ctx context.Context, c *clients, links []model.Link) error {
	links = slices.DeleteFunc(links, func(l model.Link) bool { return a.parameters[l] == nil })
	a.progress(fmt.Sprintf("Reading the tags of %d exports", len(links)))
	found := make([]*exports.Export, len(links))
	for i, l := range links {
		found[i] = a.parameters[l]
	}
	if err := c.store.ReadTags(ctx, found); err != nil {
		return err
	}
	for i, l := range links {
		a.progress(fmt.Sprintf("Checking export %d of %d", i+1, len(links)))
		holders := a.verifyHolds(ctx, c, l)
		if err := c.store.FindBehind(ctx, found[i], holders); err != nil {
			return err
		}
		claims := claimsOf(found[i], holders)
		for _, owner := range found[i].Owners {
			if a.members[owner.Stack.ID] != nil || !c.verifier.OwnerGone(ctx, owner, found[i]) {
				claims.Owners = append(claims.Owners, owner.Stack)
			}
		}
		a.claims[l] = claims
	}
	return nil
}

// verifyHolds asks CloudFormation about the holds that the templates already read don't explain.
func (a *Account) verifyHolds(ctx context.Context, c *clients, l model.Link) (holders []exports.Holder) {
	export := *a.parameters[l]
	var explained []string
	for _, s := range a.importers.At(l) {
		if !s.Status.AtRest() {
			continue
		}
		for _, hold := range export.Holds {
			if slices.ContainsFunc(s.Templates, func(t *model.Template) bool { return t.Deployed.ID == hold.Stack.ID }) {
				explained = append(explained, hold.Key())
				holders = append(holders, exports.Holder{Stack: hold.Stack, Version: hold.Version})
			}
		}
		if key, legal := exports.CDKKey(s.Ref.Name); legal && s.Ref.Region == l.Region {
			explained = append(explained, key)
		}
	}
	export.Tags = export.Without(explained)
	return append(holders, c.verifier.Holders(ctx, &export)...)
}

func claimsOf(export *exports.Export, holders []exports.Holder) (claims Claims) {
	for _, claim := range holders {
		if claim.Stale {
			claims.StaleCDKHold = claims.StaleCDKHold || slices.ContainsFunc(export.CDKHolds, func(prefix string) bool {
				key, _ := exports.CDKKey(prefix)
				return slices.Contains(claim.TagKeys, key)
			})
			continue
		}
		h := Holder{Stack: claim.Stack, Behind: claim.Behind}
		if claim.Doubt != nil {
			h.Label = claim.String()
			// The writer refuses on any doubt. But its role may be allowed a read that ours is denied, and find the hold stale.
			h.Unsure = awsclient.Denied(claim.Doubt)
		}
		claims.Holders = append(claims.Holders, h)
	}
	return claims
}

func (a *Account) readImporters(ctx context.Context, c *clients, links []model.Link) error {
	a.progress(fmt.Sprintf("Listing the importers of %d exports", len(links)))
	found := make([][]stacks.Ref, len(links))
	err := each(ctx, len(links), readsAtOnce, func(ctx context.Context, i int) (err error) {
		found[i], err = c.stacks.Importers(ctx, links[i].Region, links[i].Name)
		return err
	})
	if err != nil {
		return err
	}
	for i, l := range links {
		var claims Claims
		for _, ref := range found[i] {
			claims.Holders = append(claims.Holders, Holder{Stack: ref})
		}
		a.claims[l] = claims
	}
	return nil
}

// NativeExports implements [Source].
func (a *Account) NativeExports(ctx context.Context, near *model.Stack) (map[string]stacks.Ref, error) {
	environment := stacks.Ref{Region: near.Ref.Region, Account: near.Ref.Account}
	if a.exporters[environment] == nil {
		a.progress("Listing the exports in " + environment.Region)
		found, err := a.in(environment.Account).stacks.Exporters(ctx, environment.Region)
		if err != nil {
			return nil, err
		}
		a.exporters[environment] = found
	}
	return a.exporters[environment], nil
}
