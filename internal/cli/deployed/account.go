package deployed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"golang.org/x/sync/errgroup"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

// Account is the live account of some credentials, and those that the app's lookup roles lead to.
// It asks AWS each thing once, so an assembly can be edited and analyzed again at no cost.
type Account struct {
	cfg      aws.Config
	progress func(string)
	// caller is empty until a stack names an account.
	caller arn.ARN
	// clients is by account id, or ownAccount.
	clients map[string]*clients

	deployments map[stacks.Ref]*deployment
	// stackIDs has those of the deployments, and of the stacks nested in them.
	stackIDs map[string]bool
	// importers are the stacks of the latest call of Stacks.
	importers  model.Index[*model.Stack]
	parameters map[model.Link]*exports.Export
	claims     map[model.Link]Claims
	// exporters is by region and account, and then by an export's name.
	exporters map[stacks.Ref]map[string]stacks.Ref
}

// ownAccount is the key for the caller's account, whose id isn't always asked for.
const ownAccount = ""

// clients reach one account.
type clients struct {
	stacks   *stacks.Client
	store    exports.Store
	verifier *exports.Verifier
}

func newClients(cfg aws.Config) *clients {
	client := stacks.New(cfg)
	return &clients{stacks: client, store: exports.NewStore(cfg), verifier: exports.NewVerifier(client)}
}

// InAccount reads what is deployed from AWS. It tells progress, if that is set, what it is reading.
func InAccount(cfg aws.Config, progress func(string)) *Account {
	if progress == nil {
		progress = func(string) {}
	}
	return &Account{
		cfg:         cfg,
		progress:    progress,
		clients:     map[string]*clients{ownAccount: newClients(cfg)},
		deployments: map[stacks.Ref]*deployment{},
		stackIDs:    map[string]bool{},
		parameters:  map[model.Link]*exports.Export{},
		claims:      map[model.Link]Claims{},
		exporters:   map[stacks.Ref]map[string]stacks.Ref{},
	}
}

func (a *Account) in(account string) *clients {
	return cmp.Or(a.clients[account], a.clients[ownAccount])
}

// PhysicalID returns the id of a resource in a deployed template, or "" if it hasn't been created.
func (a *Account) PhysicalID(ctx context.Context, t *model.Template, logicalID string) (string, error) {
	return a.in(t.Stack.Ref.Account).stacks.PhysicalID(ctx, t.Deployed, logicalID)
}

// connect finds a way into each stack's account. Without one, "no such stack" would only mean that we looked in the wrong place.
func (a *Account) connect(ctx context.Context, all []*model.Stack) error {
	for _, s := range all {
		if !awsclient.IsRegion(s.Ref.Region) {
			return fmt.Errorf("stack %s has no region; pass --region", s)
		}
		if s.Ref.Account == "" || a.clients[s.Ref.Account] != nil {
			continue
		}
		if err := a.identify(ctx, s.Ref.Region); err != nil {
			return err
		}
		if s.Ref.Account != a.caller.AccountID {
			found, err := a.assumeLookupRole(ctx, s)
			if err != nil {
				return err
			}
			a.clients[s.Ref.Account] = found
		}
	}
	for _, s := range all {
		s.Ref.Account = cmp.Or(s.Ref.Account, a.caller.AccountID)
	}
	return nil
}

func (a *Account) sts(region string) *sts.Client {
	return sts.NewFromConfig(a.cfg, func(o *sts.Options) { o.Region = region })
}

func (a *Account) identify(ctx context.Context, region string) error {
	if a.caller.AccountID != "" {
		return nil
	}
	out, err := a.sts(region).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err == nil {
		a.caller, err = arn.Parse(aws.ToString(out.Arn))
	}
	return awsclient.Explain(err, "asking which account the credentials are for", "check the credentials")
}

func (a *Account) assumeLookupRole(ctx context.Context, s *model.Stack) (*clients, error) {
	account := cmp.Or(s.Ref.Account, a.caller.AccountID)
	declared := s.Source.Properties.Get("lookupRole")
	role := strings.NewReplacer(
		"${AWS::Partition}", a.caller.Partition, "${AWS::Region}", s.Ref.Region, "${AWS::AccountId}", account,
	).Replace(declared.Get("arn").Str())
	if parsed, err := arn.Parse(role); err != nil || parsed.AccountID != account {
		return nil, fmt.Errorf("stack %s is for account %s, the credentials are for %s, and the manifest has no lookup role there; "+
			"pass that account's --profile, and its stage's folder if the app has several", s, account, a.caller.AccountID)
	}
	cfg := a.cfg
	cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(a.sts(s.Ref.Region), role, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = "cfnh"
		if id := declared.Get("assumeRoleExternalId").Str(); id != "" {
			o.ExternalID = &id
		}
	}))
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return nil, awsclient.Explain(err, fmt.Sprintf("stack %s is for account %s; assuming its lookup role %s", s, account, role),
			"bootstrap that account with --trust-for-lookup "+a.caller.AccountID+", or pass its --profile and its stage's folder")
	}
	return newClients(cfg), nil
}

// useOwnLookupRole reads the caller's own account through its lookup role from now on, and reports whether
// there is one that works. A pipeline's credentials often may do nothing but assume CDK's roles.
func (a *Account) useOwnLookupRole(ctx context.Context, all []*model.Stack) bool {
	i := slices.IndexFunc(all, func(s *model.Stack) bool {
		return a.in(s.Ref.Account) == a.clients[ownAccount] && s.Source.Properties.Get("lookupRole") != nil
	})
	if i < 0 || a.identify(ctx, all[i].Ref.Region) != nil {
		return false
	}
	found, err := a.assumeLookupRole(ctx, all[i])
	if err != nil {
		return false
	}
	a.clients[ownAccount] = found
	return true
}

// readsAtOnce is enough to use the whole quota of a distant region.
const readsAtOnce = 8

// each runs read for every index below count, some at a time, and stops at the first error.
func each(ctx context.Context, count, atOnce int, read func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range count {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return read(ctx, i)
		})
	}
	return group.Wait()
}
