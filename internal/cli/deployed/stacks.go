package deployed

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
)

// fewStacks can be described by name within one second's quota, which beats paging through a large account.
const fewStacks = 10

// deployment is a top-level stack as CloudFormation has it.
type deployment struct {
	stacks.Description
	// template is nil if the stack has no resources.
	template *assembly.Template
	// members are the stack and those nested in it, by [model.Template.Path].
	members map[string]stacks.Description
	// submitted has, by the same path, the original of each template that was read as macros left it.
	submitted map[string]*template.Node
}

// Stacks implements [Source].
func (a *Account) Stacks(ctx context.Context, next *assembly.Assembly, options Options) (before, after []*model.Stack, err error) {
	options.Region = cmp.Or(options.Region, a.cfg.Region)
	_, after, err = options.place(&assembly.Assembly{}, next)
	if err != nil {
		return nil, nil, err
	}
	if err := a.connect(ctx, after); err != nil {
		return nil, nil, err
	}
	err = a.fetch(ctx, after)
	if awsclient.Denied(err) && a.useOwnLookupRole(ctx, after) {
		err = a.fetch(ctx, after)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, s := range after {
		d := a.deployments[s.Ref]
		s.Status, s.Alias = d.Stack, d.Alias
		// The app may know the stack by its alias. Holds, imports and AWS::StackName have its name.
		s.Ref.Name = cmp.Or(d.Name, s.Ref.Name)
		if d.template == nil {
			continue
		}
		s.Follow(&model.Stack{Ref: s.Ref, Alias: s.Alias, Flattened: true})
		if err := d.readInto(s.Previous); err != nil {
			return nil, nil, err
		}
		before = append(before, s.Previous)
	}
	a.importers = model.Importers(before)
	return before, after, checkDistinct(after)
}

func (d *deployment) readInto(s *model.Stack) error {
	err := s.Read(d.template, model.Inputs{Values: d.Parameters, Resolved: func(t *model.Template, parameter string) (string, bool) {
		value, known := d.members[t.Path].Resolved[parameter]
		return value, known
	}})
	for _, t := range s.Templates {
		t.Deployed = stacks.ParseID(d.members[t.Path].ID)
		t.Outputs = d.members[t.Path].Outputs
		t.Submitted = d.submitted[t.Path]
	}
	return err
}

// fetch reads the stacks that haven't been read yet. Each region of each account has its own quota, so all go at once.
func (a *Account) fetch(ctx context.Context, all []*model.Stack) error {
	wanted, total := map[stacks.Ref][]stacks.Ref{}, 0
	for _, s := range all {
		if a.deployments[s.Ref] == nil {
			environment := stacks.Ref{Region: s.Ref.Region, Account: s.Ref.Account}
			wanted[environment] = append(wanted[environment], s.Ref)
			total++
		}
	}
	groups := slices.Collect(maps.Values(wanted))
	found := make([][]*deployment, len(groups))
	var done atomic.Int64
	err := each(ctx, len(groups), len(groups), func(ctx context.Context, i int) (err error) {
		r := region{client: a.in(groups[i][0].Account).stacks}
		found[i], err = r.fetch(ctx, groups[i], func() { a.progress(fmt.Sprintf("Reading stack %d of %d", done.Add(1), total)) })
		return err
	})
	if err != nil {
		return err
	}
	for i, group := range groups {
		for j, ref := range group {
			a.deployments[ref] = found[i][j]
			for _, member := range found[i][j].members {
				a.stackIDs[member.ID] = true
			}
		}
	}
	return nil
}

// region reads the stacks of one region of one account.
type region struct {
	client *stacks.Client
	// listed has every stack by name, alias and id, or is nil.
	listed map[string]stacks.Description
}

func (r *region) fetch(ctx context.Context, refs []stacks.Ref, done func()) ([]*deployment, error) {
	if len(refs) > fewStacks {
		// A role that may only describe certain stacks can still ask for each by name.
		if err := r.list(ctx, refs[0].Region); err != nil && !awsclient.Denied(err) {
			return nil, err
		}
	}
	found := make([]*deployment, len(refs))
	return found, each(ctx, len(refs), readsAtOnce, func(ctx context.Context, i int) (err error) {
		defer done()
		found[i], err = r.deployment(ctx, refs[i])
		return err
	})
}

func (r *region) list(ctx context.Context, name string) error {
	all, err := r.client.List(ctx, name)
	if err != nil {
		return err
	}
	r.listed = map[string]stacks.Description{}
	for _, d := range all {
		r.listed[d.Name] = d
		r.listed[d.ID] = d
		if d.Alias != "" {
			r.listed[d.Alias] = d
		}
	}
	return nil
}

func (r *region) describe(ctx context.Context, ref stacks.Ref) (stacks.Description, error) {
	if r.listed != nil {
		return r.listed[cmp.Or(ref.ID, ref.Name)], nil
	}
	return r.client.Lookup(ctx, ref)
}

func (r *region) deployment(ctx context.Context, ref stacks.Ref) (*deployment, error) {
	described, err := r.describe(ctx, ref)
	if err != nil {
		return nil, err
	}
	d := &deployment{
		Description: described,
		members:     map[string]stacks.Description{"": described},
		submitted:   map[string]*template.Node{},
	}
	// A stack whose creation failed, or hasn't begun, has a template and no resources.
	if d.Gone() || d.Status == types.StackStatusRollbackComplete || d.Status == types.StackStatusReviewInProgress {
		return d, nil
	}
	d.template, err = r.template(ctx, d, stacks.ParseID(d.ID), "")
	return d, err
}

func (r *region) template(ctx context.Context, d *deployment, ref stacks.Ref, path string) (*assembly.Template, error) {
	// The template as it was submitted compares best with the one about to be.
	// But only the processed one shows the resources and outputs that a macro has made.
	file, err := readTemplate(ctx, ref, r.client.OriginalTemplate)
	if err == nil && model.HasMacroEntries(file.Root) {
		d.submitted[path] = file.Root
		file, err = readTemplate(ctx, ref, r.client.Template)
	}
	if err != nil {
		return nil, err
	}
	t := &assembly.Template{File: file, Nested: map[string]*assembly.Template{}}
	for logicalID, resource := range t.Root.Get("Resources").All() {
		if assembly.NestedURL(resource) == nil {
			continue
		}
		id, err := r.client.PhysicalID(ctx, ref, logicalID)
		if err != nil {
			return nil, err
		}
		if id == "" {
			continue // its condition is false, or it isn't created yet
		}
		child, childPath := stacks.ParseID(id), path+"/"+logicalID
		described, err := r.describe(ctx, child)
		if err != nil {
			return nil, err
		}
		described.ID = id // the listing may be older than the stack
		d.members[childPath] = described
		if t.Nested[logicalID], err = r.template(ctx, d, child, childPath); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func readTemplate(ctx context.Context, ref stacks.Ref, get func(context.Context, stacks.Ref) ([]byte, error)) (*assembly.File, error) {
	body, err := get(ctx, ref)
	if err != nil {
		return nil, err
	}
	file := &assembly.File{Location: "deployed " + ref.String()}
	file.Root, err = templatefile.Parse(file.Location, body)
	return file, err
}
