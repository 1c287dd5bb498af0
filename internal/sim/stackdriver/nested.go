package stackdriver

import (
	"context"
	"fmt"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// applyNested leaves an updated stack's clean-up to its root, as CloudFormation does.
func (s *stack) applyNested(ctx context.Context, r *resource) error {
	next, err := s.nestedRevision(r)
	switch {
	case err != nil:
		r.updated = false
		return err
	case r.child != nil:
		if err = r.child.update(ctx, next); err == nil {
			r.child.setStatus("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS")
		} else if s.root.rollbackOff {
			r.child.setStatus("UPDATE_FAILED")
		}
	default:
		r.child = s.newStack(s.generateName(r), s)
		r.id = r.child.id
		s.cloud.EditStack(r.id, func(record *awssim.Stack) { record.LogicalID = r.logicalID })
		if err = r.child.create(ctx, next); err != nil {
			r.child.setStatus("CREATE_FAILED")
		}
	}
	if err != nil {
		return fmt.Errorf("embedded stack %s failed", r.child.name)
	}
	r.attributes = map[string]string{}
	for key, value := range next.outputs {
		r.attributes["Outputs."+key] = value
	}
	return nil
}

func (s *stack) nestedRevision(r *resource) (*revision, error) {
	url := r.properties.Get("TemplateURL").Str()
	text, err := s.driver.Template(url)
	if err != nil {
		return nil, err
	}
	parameters := map[string]string{}
	for key, value := range r.properties.Get("Parameters").All() {
		parameters[key] = value.Str()
	}
	return s.driver.parseRevision(Deployment{
		Name: url, Account: s.cloud.AccountID(), Region: s.region, RoleARN: s.current.role, Tags: s.current.tags, Template: text, Parameters: parameters,
	})
}
