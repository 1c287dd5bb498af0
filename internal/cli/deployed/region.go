package deployed

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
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

// request asks for a top-level stack.
type request struct {
	ref stacks.Ref
	// consumer, if set, is its next template, which exports nothing. The stack is passed over if it exports nothing now either.
	consumer *assembly.Template
}

// deployment is a top-level stack as CloudFormation has it.
type deployment struct {
	stacks.Description
	// stack is nil if it has no resources, or was passed over.
	stack      *model.Stack
	passedOver bool
	// members are the stack and those nested in it, by [model.Template.Path].
	members map[string]*member
}

// region reads the stacks of one region of one account.
type region struct {
	client *stacks.Client
	// listed has every stack by name, alias and id, or is nil.
	listed map[string]stacks.Description
}

func (r *region) fetch(ctx context.Context, all []request, done func()) ([]*deployment, error) {
	if len(all) > fewStacks {
		// A role that may only describe certain stacks can still ask for each by name.
		if _, err := r.list(ctx, all[0].ref.Region); err != nil && !awsclient.Denied(err) {
			return nil, err
		}
	}
	// Consumers take another call than producers, with a quota of its own, so neither waits for the other.
	var queues [2][]int
	for i, wanted := range all {
		if wanted.consumer == nil {
			queues[0] = append(queues[0], i)
		} else {
			queues[1] = append(queues[1], i)
		}
	}
	found := make([]*deployment, len(all))
	return found, each(ctx, len(queues), len(queues), func(ctx context.Context, q int) error {
		return each(ctx, len(queues[q]), readsAtOnce, func(ctx context.Context, n int) (err error) {
			defer done()
			i := queues[q][n]
			found[i], err = r.deployment(ctx, all[i])
			return err
		})
	})
}

func (r *region) list(ctx context.Context, name string) ([]stacks.Description, error) {
	all, err := r.client.List(ctx, name)
	if err != nil {
		return nil, err
	}
	r.listed = map[string]stacks.Description{}
	for _, d := range all {
		r.listed[d.Name] = d
		r.listed[d.ID] = d
		if d.Alias != "" {
			r.listed[d.Alias] = d
		}
	}
	return all, nil
}

func (r *region) describe(ctx context.Context, ref stacks.Ref) (stacks.Description, error) {
	if r.listed != nil {
		return r.listed[cmp.Or(ref.ID, ref.Name)], nil
	}
	return r.client.Lookup(ctx, ref)
}

func (r *region) deployment(ctx context.Context, wanted request) (*deployment, error) {
	described, err := r.describe(ctx, wanted.ref)
	if err != nil {
		return nil, err
	}
	root := &member{Description: described, client: r.client}
	d := &deployment{Description: described, members: map[string]*member{"": root}}
	// A stack whose creation failed, or hasn't begun, has a template and no resources.
	if d.Gone() || d.Status == types.StackStatusRollbackComplete || d.Status == types.StackStatusReviewInProgress {
		return d, nil
	}
	if d.passedOver = wanted.consumer != nil && exportsNothing(ctx, root, wanted.consumer); d.passedOver {
		return d, nil
	}
	file, err := r.template(ctx, d, "")
	if err != nil {
		return nil, err
	}
	wanted.ref.Name = d.Name
	return d, d.read(wanted.ref, file)
}

// mayExport reports whether a template has, or may hide, an output or a writer.
func mayExport(t *assembly.Template) bool {
	resources := t.Root.Get("Resources")
	return t.Root.Get("Outputs") != nil || t.Root.Get("Transform") != nil || resources != nil && slices.ContainsFunc(resources.Fields, func(f template.Field) bool {
		return model.IsWriter(f.Value) || assembly.NestedURL(f.Value) != nil
	})
}

// exportsNothing tells that of a deployed stack without its template. Any custom resource could
// be a writer, and any nested stack could have one, unless the next template shows it to be something else.
func exportsNothing(ctx context.Context, m *member, next *assembly.Template) bool {
	if !m.AtRest() || len(m.Outputs) > 0 {
		return false
	}
	resources, err := m.listResources(ctx)
	for logicalID, r := range resources {
		mayBeWriter := strings.HasPrefix(r.Type, "Custom::") || strings.HasPrefix(r.Type, "AWS::CloudFormation::")
		if mayBeWriter && next.Root.Get("Resources", logicalID, "Type").Str() != r.Type {
			return false
		}
	}
	return err == nil
}

func (d *deployment) read(ref stacks.Ref, file *assembly.Template) error {
	d.stack = &model.Stack{Ref: ref, Alias: d.Alias, Status: d.Stack, Flattened: true}
	d.stack.Home, _ = arn.Parse(d.ID)
	err := d.stack.Read(file, model.Inputs{Values: d.Parameters, Resolved: func(t *model.Template, parameter string) (string, bool) {
		value, known := d.members[t.Path].Resolved[parameter]
		return value, known
	}})
	for _, t := range d.stack.Templates {
		m := d.members[t.Path]
		t.Deployed, t.Outputs, t.Submitted = m.ref(), m.Outputs, m.submitted
	}
	return err
}

func (r *region) template(ctx context.Context, d *deployment, path string) (*assembly.Template, error) {
	// The template as it was submitted compares best with the one about to be.
	// But only the processed one shows the resources and outputs that a macro has made.
	m := d.members[path]
	file, err := readTemplate(ctx, m.ref(), r.client.OriginalTemplate)
	if err == nil && model.HasMacroEntries(file.Root) {
		m.submitted = file.Root
		file, err = readTemplate(ctx, m.ref(), r.client.Template)
	}
	if err != nil {
		return nil, err
	}
	t := &assembly.Template{File: file, Nested: map[string]*assembly.Template{}}
	for logicalID, resource := range t.Root.Get("Resources").All() {
		if assembly.NestedURL(resource) == nil {
			continue
		}
		id, err := m.physicalID(ctx, logicalID)
		if err != nil {
			return nil, err
		}
		if id == "" {
			continue // its condition is false, or it isn't created yet
		}
		described, err := r.describe(ctx, stacks.ParseID(id))
		if err != nil {
			return nil, err
		}
		described.ID = id // the listing may be older than the stack
		childPath := path + "/" + logicalID
		d.members[childPath] = &member{Description: described, client: r.client}
		if t.Nested[logicalID], err = r.template(ctx, d, childPath); err != nil {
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
