package keep

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// The record is a stored format, in the Metadata of a stack's own template. A
// pinned value is only text, so the record says what it depends on.
const (
	recordKey     = "cfnh:kept"
	recordVersion = 1
)

type record struct {
	Version json.Number `json:"version"`
	Pins    []*pin      `json:"pins"`
}

// pin is an export that keeps an old value.
type pin struct {
	exportName
	// CurrentName is the export that has the app's value. It is "" if the app has dropped the export.
	CurrentName string `json:"currentName,omitempty"`
	dependencies
}

// dependencies are what must go on existing for a value to be of use.
type dependencies struct {
	Resources []*pinnedResource `json:"resources,omitempty"`
	// Imports are other stacks' exports that the value was made from.
	Imports []exportName `json:"imports,omitempty"`
}

type exportName struct {
	// Kind is nativeKind or parameterKind.
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Region string `json:"region"`
}

const (
	nativeKind    = "export"
	parameterKind = "parameter"
)

// pinnedResource is a resource that a pinned value names, or that such a resource needs.
type pinnedResource struct {
	// Path leads to a nested stack, as in /Child/Grandchild.
	Path      string `json:"path,omitempty"`
	LogicalID string `json:"logicalId"`
	Type      string `json:"type"`
	// PhysicalID is set when a deploy may replace the resource. If the stack has another since, this one was retained.
	PhysicalID string `json:"physicalId,omitempty"`

	// retainedEarlier means that an earlier deploy did replace it, so it is no longer part of the stack.
	retainedEarlier bool
}

func nameOf(l model.Link) exportName {
	if l.Via == model.Native {
		return exportName{nativeKind, l.Name, l.Region}
	}
	return exportName{parameterKind, l.Name, l.Region}
}

// link returns the export in the account of a stack.
func (n exportName) link(s *model.Stack) model.Link {
	l := model.Link{Via: model.Parameter, Name: n.Name, Region: n.Region, Account: s.Ref.Account}
	if n.Kind == nativeKind {
		l.Via = model.Native
	}
	return l
}

func readRecord(t *assembly.Template) ([]*pin, error) {
	stored := t.Root.Get("Metadata", recordKey)
	if stored == nil {
		return nil, nil
	}
	if version := stored.Get("version").Str(); version != fmt.Sprint(recordVersion) {
		return nil, t.Errorf(stored, "its %s has version %q, which a later release of cfnh wrote; use that release", recordKey, version)
	}
	var r record
	err := json.Unmarshal(stored.JSON(), &r)
	if err != nil || slices.ContainsFunc(r.Pins, func(p *pin) bool { return p == nil || slices.Contains(p.Resources, nil) }) {
		return nil, t.Errorf(stored, "its %s is damaged; deploy the stack once without --keep-used, after its consumers", recordKey)
	}
	return r.Pins, nil
}

func (k *keeper) writeRecords() error {
	pins := map[*assembly.Stack][]*pin{}
	for _, h := range k.heldInOrder {
		if h.pin != nil && (h.putBack || h.pinned) {
			pins[h.producer] = append(pins[h.producer], h.pin)
		}
	}
	for s, made := range pins {
		// The assembly has a record of its own if it has been through this pass before.
		earlier, err := readRecord(s.Template)
		if err != nil {
			return err
		}
		earlier = slices.DeleteFunc(earlier, func(old *pin) bool {
			return slices.ContainsFunc(made, func(p *pin) bool { return p.exportName == old.exportName })
		})
		text, err := json.Marshal(record{Version: json.Number(fmt.Sprint(recordVersion)), Pins: append(earlier, made...)})
		if err != nil {
			return err
		}
		node, err := template.ParseJSON(text)
		if err != nil {
			return err
		}
		s.Template.Root.Ensure("Metadata").Set(recordKey, node)
	}
	return nil
}
