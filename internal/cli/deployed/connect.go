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

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
)

// lookupRole is the role of "cdk bootstrap" through which an account is read.
type lookupRole struct{ arn, externalID string }

func (a *Account) lookupRoleOf(s *model.Stack) lookupRole {
	declared := s.Source.Properties.Get("lookupRole")
	pseudoParameters := strings.NewReplacer(
		"${AWS::Partition}", a.caller.Partition, "${AWS::Region}", s.Ref.Region, "${AWS::AccountId}", cmp.Or(s.Ref.Account, a.caller.AccountID))
	return lookupRole{pseudoParameters.Replace(declared.Get("arn").Str()), declared.Get("assumeRoleExternalId").Str()}
}

// connect finds a way into each stack's account. Without one, "no such stack" would only mean that we looked in the wrong place.
func (a *Account) connect(ctx context.Context, all []*model.Stack, skipClosed bool) error {
	for _, s := range all {
		if !awsclient.IsRegion(s.Ref.Region) {
			return fmt.Errorf("stack %s has no region; pass --region", s)
		}
		if err := a.identify(ctx, s.Ref); err != nil {
			return err
		}
		s.Unreadable = a.enter(ctx, s.Ref, a.lookupRoleOf(s))
		if s.Unreadable != nil && (!skipClosed || !awsclient.Denied(s.Unreadable)) {
			return s.Unreadable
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

// identify asks whose the credentials are, once a stack names an account.
func (a *Account) identify(ctx context.Context, near stacks.Ref) error {
	if near.Account == "" {
		return nil
	}
	return a.askCaller(ctx, near.Region)
}

func (a *Account) askCaller(ctx context.Context, region string) error {
	if a.caller.AccountID != "" {
		return nil
	}
	out, err := a.sts(region).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err == nil {
		a.caller, err = arn.Parse(aws.ToString(out.Arn))
	}
	return awsclient.Explain(err, "asking which account the credentials are for", "check the credentials")
}

// enter makes sure that there are clients for a stack's account.
func (a *Account) enter(ctx context.Context, stack stacks.Ref, role lookupRole) error {
	if err := a.identify(ctx, stack); err != nil {
		return err
	}
	if stack.Account == "" || stack.Account == a.caller.AccountID || a.clients[stack.Account] != nil {
		return nil
	}
	if a.closed[role.arn] != nil {
		return a.closed[role.arn]
	}
	found, err := a.assume(ctx, stack, role)
	if err == nil {
		a.clients[stack.Account] = found
	} else if role.arn != "" {
		a.closed[role.arn] = err
	}
	return err
}

func (a *Account) assume(ctx context.Context, stack stacks.Ref, role lookupRole) (*clients, error) {
	account := cmp.Or(stack.Account, a.caller.AccountID)
	if parsed, err := arn.Parse(role.arn); err != nil || parsed.AccountID != account {
		return nil, fmt.Errorf("stack %s is for account %s, the credentials are for %s, and the manifest has no lookup role there; "+
			"pass that account's --profile, and its stage's folder if the app has several", stack, account, a.caller.AccountID)
	}
	cfg := a.cfg
	cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(a.sts(stack.Region), role.arn, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = "cfnh"
		if role.externalID != "" {
			o.ExternalID = &role.externalID
		}
	}))
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return nil, awsclient.Explain(err, fmt.Sprintf("stack %s is for account %s; assuming its lookup role %s", stack, account, role.arn),
			fmt.Sprintf(`add --trust-for-lookup %[1]s to that account's bootstrap options, as in "cdk bootstrap aws://%s/%s --trust-for-lookup %[1]s", `+
				"or pass its --profile and its stage's folder", a.caller.AccountID, account, stack.Region))
	}
	return newClients(cfg), nil
}

// useOwnLookupRole reads the caller's own account through its lookup role from now on, and reports whether
// there is one that works. A pipeline's credentials often may do nothing but assume CDK's roles.
func (a *Account) useOwnLookupRole(ctx context.Context, all []*model.Stack) bool {
	i := slices.IndexFunc(all, func(s *model.Stack) bool {
		return a.in(s.Ref.Account) == a.clients[ownAccount] && s.Source.Properties.Get("lookupRole") != nil
	})
	if i < 0 || a.askCaller(ctx, all[i].Ref.Region) != nil {
		return false
	}
	found, err := a.assume(ctx, all[i].Ref, a.lookupRoleOf(all[i]))
	if err != nil {
		return false
	}
	a.clients[ownAccount] = found
	return true
}
