package keep

import (
	"context"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

// keepAccess keeps the roles through which deployed readers in other accounts read a producer's outputs, and their trust in those readers.
func keepAccess(ctx context.Context, s *situation, plan *Plan) ([]Edit, error) {
	r := &restorer{s: s, plan: plan}
	for _, producer := range s.deployedAndDeploying() {
		readers, err := s.account.Readers(ctx, producer.Previous)
		if err != nil {
			return nil, cannotTell(err)
		}
		for _, reader := range readers {
			if len(reader.Roles) == 0 || goesOnReading(s, reader, producer) {
				continue
			}
			roles, err := rolesNamed(ctx, s, producer.Previous, reader.Roles)
			if err != nil {
				return nil, err
			}
			r.kept = keptFor(plan, producer, reader)
			for _, role := range roles {
				r.restoreResource(role)
				for _, policy := range s.attachmentsIn(role.In).ByLogicalID[role.LogicalID] {
					r.restoreResource(policy.Resource)
				}
				r.keepTrust(role, reader.Ref)
			}
		}
	}
	return r.edits, r.err
}

// goesOnReading reports whether the app itself has a reader read through the same roles, and so provides for it.
func goesOnReading(s *situation, reader deployed.Reader, producer *model.Stack) bool {
	var roles []string
	for _, d := range s.written[producer.Source].Exports {
		for _, consumer := range s.now.Stacks {
			if consumer.Ref == reader.Ref {
				roles = append(roles, s.written[consumer.Source].RolesFor(d.Link)...)
			}
		}
	}
	return !slices.ContainsFunc(reader.Roles, func(role string) bool { return !slices.Contains(roles, role) })
}

// keptFor returns an export that a reader holds, to tell of its role with.
func keptFor(plan *Plan, producer *model.Stack, reader deployed.Reader) *Kept {
	for _, k := range plan.Kept {
		if k.Producer == producer.Source && slices.ContainsFunc(k.Holders, func(h forecast.Holder) bool { return h.Ref == reader.Ref }) {
			return k
		}
	}
	return &Kept{Producer: producer.Source, Link: model.Link{Name: "the role"}, Holders: []forecast.Holder{{Label: reader.Ref.String()}}}
}

func rolesNamed(ctx context.Context, s *situation, producer *model.Stack, names []string) (roles []graph.Resource, err error) {
	for _, r := range graph.AllIn(producer) {
		if r.Type() != "AWS::IAM::Role" {
			continue
		}
		name, err := s.physicalID(ctx, r)
		if err != nil {
			return nil, err
		}
		if slices.Contains(names, name) {
			roles = append(roles, r)
		}
	}
	return roles, nil
}

// keepTrust has a role that stays go on trusting the principals that may be a reader's. CDK has one role for all readers.
func (r *restorer) keepTrust(role graph.Resource, reader stacks.Ref) {
	path := []string{"Properties", "AssumeRolePolicyDocument", "Statement"}
	next := role.Next().Node().At(path)
	if next == nil {
		return
	}
	mentions := func(n *template.Node, word string) bool { return strings.Contains(string(n.JSON()), word) }
	// An execution role's name ends in its region.
	byRegion := mentions(role.Node().At(path), reader.Account+"-"+reader.Region)
	all := slices.Clone(next.List())
	for _, statement := range role.Node().At(path).List() {
		for _, principal := range statement.Get("Principal", "AWS").List() {
			isTrusted := slices.ContainsFunc(all, func(other *template.Node) bool {
				return slices.ContainsFunc(other.Get("Principal", "AWS").List(), principal.Equal)
			})
			if !isTrusted && mentions(principal, reader.Account) && (!byRegion || mentions(principal, reader.Account+"-"+reader.Region)) {
				own := statement.Clone().Set("Principal", template.NewMap().Set("AWS", principal))
				own.Delete("Sid")
				all = append(all, r.recovered(role.In, role.LogicalID, own))
				r.restoreReadBy(role.In, own)
			}
		}
	}
	if len(all) > len(next.List()) {
		r.edits = append(r.edits, setIn(role, template.NewList(all...), path...))
	}
}
