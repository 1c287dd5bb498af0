package keep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// host is an old resource that is still in use, and whose attachments have to stay with it.
type host struct {
	graph.Resource
	resourceType, physicalID string
	// standing is Live for one that is put back.
	standing Standing
	// mayStay means that it may turn out not to be replaced.
	mayStay bool
}

// keepAttachments keeps what is attached to a resource that is retained or put back, since it has to work, and not just exist.
func keepAttachments(ctx context.Context, s *situation, plan *Plan) ([]Edit, error) {
	r := &restorer{s: s, plan: plan}
	for _, k := range plan.Kept {
		hosts, err := hostsOf(ctx, s, k)
		if err != nil {
			return nil, err
		}
		r.kept = k
		for _, h := range hosts {
			attachments := s.attachmentsIn(h.In)
			all := attachments.ByPhysicalID[h.physicalID]
			if h.standing != Left {
				all = slices.Concat(attachments.ByLogicalID[h.LogicalID], all)
			}
			for _, a := range all {
				if !r.keepAttachment(h, a) {
					k.Detached = appendNew(k.Detached, Detached{a.Resource, h.Resource})
				}
			}
		}
	}
	return r.edits, r.err
}

func hostsOf(ctx context.Context, s *situation, k *Kept) (hosts []host, err error) {
	producer := s.stacks[k.Producer]
	for _, p := range k.pinnedResources() {
		if t := producer.Previous.At(p.Path); t != nil && p.Standing != Live && s.deploys(producer) {
			hosts = append(hosts, host{graph.Resource{In: t, LogicalID: p.LogicalID}, p.Type, p.PhysicalID, p.Standing, p.Replaced == compare.Perhaps})
		}
	}
	for _, r := range k.Restored {
		if attachments := s.attachmentsIn(r.In); len(attachments.ByLogicalID[r.LogicalID])+len(attachments.ByPhysicalID) > 0 {
			id, err := s.physicalID(ctx, r)
			if err != nil {
				return nil, err
			}
			hosts = append(hosts, host{Resource: r, resourceType: r.Type(), physicalID: id, standing: Live})
		}
	}
	return hosts, nil
}

// keepAttachment reports whether that can be done.
func (r *restorer) keepAttachment(h host, a graph.Attachment) bool {
	next := a.Next().Node()
	target := next.Get("Properties", a.Property)
	isSpeltOut := slices.Contains(a.Node().Get("Properties", a.Property).Strings(), h.physicalID)
	switch {
	case h.standing == Live && target.RefersTo(h.LogicalID):
		return true
	case a.Style == schema.Emptier && isSpeltOut && h.standing != Leaving:
		return true // an earlier deploy has made it harmless
	case a.Style == schema.Emptier, next == nil:
		return r.leaveWith(h, a)
	case a.Style != schema.Single:
		return r.widen(h, a)
	case target.Str() == h.physicalID:
		return true
	case r.s.now.Comparison.Outcome(a.Resource).Replaced == compare.Same:
		return false // it is updated in place, and moves
	}
	// It is replaced too, and so is retained as a part of the pin.
	for _, export := range r.s.now.Existing(r.kept.Link) {
		startPin(r.kept, export)
	}
	if r.kept.Pin != nil {
		r.kept.Pin.addResource(a.Resource)
	}
	return r.kept.Pin != nil
}

// leaveWith gives an attachment its deployed text, with the old resource spelt out so that it doesn't follow the new one.
func (r *restorer) leaveWith(h host, a graph.Attachment) bool {
	declared, spelt := h.speltOutIn(a.In.File.Root.Get("Resources", a.LogicalID))
	if !spelt {
		return false
	}
	if a.Style == schema.Emptier {
		// CloudFormation then sends no Delete when it is removed, which would empty the resource.
		declared.Set("DeletionPolicy", template.NewString("Retain"))
	}
	r.copyResource(a.Resource, declared)
	return true
}

// widen has an attachment serve the old resource beside the new one.
func (r *restorer) widen(h host, a graph.Attachment) bool {
	properties := a.Next().Node().Get("Properties")
	list := cmp.Or(properties.Get(a.Property), template.NewList())
	// A resource that turned out to stay would be listed twice.
	if !list.Is(template.List) || h.mayStay {
		return false
	}
	if !slices.Contains(list.Strings(), h.physicalID) {
		r.edits = append(r.edits, setIn(a.Resource, template.NewList(append(slices.Clone(list.Items), template.NewString(h.physicalID))...), "Properties", a.Property))
	}
	if a.Style != schema.ResourcePolicy {
		return true
	}
	statements := properties.Get("PolicyDocument", "Statement")
	old, spelt := h.speltOutIn(a.Node().Get("Properties", "PolicyDocument", "Statement"))
	if !spelt || statements == nil {
		return false
	}
	all := slices.Clone(statements.List())
	suffix := fmt.Sprintf("Cfnh%.4X", sha256.Sum256([]byte(h.physicalID)))
	for _, statement := range old.List() {
		if !slices.Contains(statement.Get("Resource").Strings(), h.arn()) {
			continue
		}
		// No two statements may share an id.
		if sid := statement.Get("Sid"); sid.IsScalar() && !strings.HasSuffix(sid.Text, suffix) {
			statement.Set("Sid", template.NewString(sid.Text+suffix))
		}
		if statement = r.recovered(a.In, a.LogicalID, statement); !slices.ContainsFunc(all, statement.Equal) {
			all = append(all, statement)
			r.restoreReadBy(a.In, statement)
		}
	}
	if len(all) > len(statements.List()) {
		r.edits = append(r.edits, setIn(a.Resource, template.NewList(all...), "Properties", "PolicyDocument", "Statement"))
	}
	return true
}

func (h host) arn() string { return schema.ARN(h.resourceType, h.physicalID, h.In.Stack.Home) }

// speltOutIn returns a copy of deployed text with the host's id and ARN in place of references to it, if those are all that it reads of it.
func (h host) speltOutIn(text *template.Node) (copied *template.Node, complete bool) {
	copied = text.Clone()
	if h.standing == Left {
		return copied, copied != nil // a reference is to its successor
	}
	values := map[string]string{"": h.physicalID, "Arn": h.arn(), "TopicArn": h.arn(), "QueueUrl": h.physicalID}
	copied.Walk(func(n *template.Node) {
		function, argument, _ := n.Intrinsic()
		for _, ref := range n.References() {
			value := values[ref.Attribute]
			switch {
			case ref.Name != h.LogicalID || value == "":
			case function == "Ref" || function == "Fn::GetAtt":
				*n = *template.NewString(value)
			case function == "Fn::Sub":
				pattern := argument.List()[0]
				pattern.Text = strings.ReplaceAll(pattern.Text, "${"+strings.TrimSuffix(ref.Name+"."+ref.Attribute, ".")+"}", value)
				if argument.IsScalar() && !strings.Contains(pattern.Text, "${") {
					*n = *pattern
				}
			}
		}
	})
	return copied, copied != nil && !copied.RefersTo(h.LogicalID)
}
