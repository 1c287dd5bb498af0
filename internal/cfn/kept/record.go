// Package kept is the stored format in which a stack records what "adopt
// --keep-used" has kept in it: pinned exports, the readers of its outputs, and
// retained resources. docs/formats.md describes it.
package kept

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

const (
	// Key is the record's place in the Metadata of a top-level template.
	Key = "cfnh:kept"
	// Output has the record's digest. New Metadata alone is no update to CloudFormation, and a new output is.
	// It also shows in DescribeStacks which stacks have a record. Version 1 has no such output.
	Output = "CfnhKept"
	// ReleaseOutput makes an update of a template that only gets the same value in another way.
	ReleaseOutput = "CfnhReleases"

	version = "2"
)

// IsOwnOutput reports whether an output is one of those two, which no stack reads.
func IsOwnOutput(key string) bool { return key == Output || key == ReleaseOutput }

// Record is all that a stack remembers.
type Record struct {
	Pins []*Pin `json:"pins,omitempty"`
	// PutBack are the exports that the app has dropped, and that need no pin.
	PutBack  []Export   `json:"putBack,omitempty"`
	Readers  []Reader   `json:"readers,omitempty"`
	Retained []Retained `json:"retained,omitempty"`
}

// Pin is an export that keeps an old value. That value is only text, so the pin says what it depends on.
type Pin struct {
	Export
	// CurrentName is the export that has the app's value. It is "" if the app has dropped the export.
	CurrentName string `json:"currentName,omitempty"`
	// Resources are what the value names, and what those need.
	Resources []*Resource `json:"resources,omitempty"`
	// Imports are other stacks' exports that the value was made from.
	Imports []Export `json:"imports,omitempty"`
}

// Export names a value that crosses stacks.
type Export struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Region string `json:"region"`
	// Account is set if it isn't that of the record's stack.
	Account string `json:"account,omitempty"`
}

// Resource is one that a pin depends on.
type Resource struct {
	// Path leads to a nested stack, as in /Child/Grandchild.
	Path      string `json:"path,omitempty"`
	LogicalID string `json:"logicalId"`
	Type      string `json:"type"`
	// PhysicalID is set when a deploy may replace the resource. If the stack has another since, this one was retained.
	PhysicalID string `json:"physicalId,omitempty"`
}

// Is reports whether an entry among the retained is for this resource. Its id here may have come through GetTemplate.
func (r Resource) Is(entry Retained) bool {
	return r.Type == entry.Type && template.Flatten(r.PhysicalID) == template.Flatten(string(entry.PhysicalID))
}

// Reader is a top-level stack that reads outputs through weak references, which no API lists.
type Reader struct {
	Stack   string `json:"stack"`
	Region  string `json:"region"`
	Account string `json:"account,omitempty"`
	// LookupRole and ExternalID lead into its account.
	LookupRole string `json:"lookupRole,omitempty"`
	ExternalID string `json:"externalId,omitempty"`
	// Outputs are the keys that it read or was about to, and Roles the names of the roles through which.
	// They count when its template can't be read.
	Outputs []string `json:"outputs"`
	Roles   []string `json:"roles,omitempty"`
}

// Ref returns the reader's stack, given that of the record.
func (r Reader) Ref(producer stacks.Ref) stacks.Ref {
	return stacks.Ref{Name: r.Stack, Region: r.Region, Account: cmp.Or(r.Account, producer.Account)}
}

// Add notes more outputs and roles.
func (r *Reader) Add(outputs, roles []string) {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	r.Outputs, r.Roles = union(r.Outputs, outputs), union(r.Roles, roles)
}

// Retained is a resource that a deploy may leave behind for our sake.
// It has been left behind once its stack no longer has that physical id.
type Retained struct {
	Path       string `json:"path,omitempty"`
	LogicalID  string `json:"logicalId"`
	Type       string `json:"type"`
	PhysicalID ID     `json:"physicalId"`
	// Identifier is Cloud Control's name for it, where that isn't the physical id.
	Identifier ID `json:"identifier,omitempty"`
	// AttachedTo is the physical id of the resource that it belongs to. It stays while that is recorded and stays.
	AttachedTo ID `json:"attachedTo,omitempty"`
	// Needs are the physical ids of the resources that it names. Those that are recorded can only be deleted after it.
	Needs []ID `json:"needs,omitempty"`
}

// Is reports whether two entries are for the same resource.
func (r Retained) Is(other Retained) bool {
	return r.Type == other.Type && r.PhysicalID == other.PhysicalID && r.Identifier == other.Identifier
}

// ID is stored with percent escapes, because GetTemplate loses every character outside ASCII.
type ID string

// MarshalText implements [encoding.TextMarshaler].
func (id ID) MarshalText() ([]byte, error) {
	var text strings.Builder
	for _, r := range id {
		if r > unicode.MaxASCII || r == '%' {
			text.WriteString(url.PathEscape(string(r)))
		} else {
			text.WriteRune(r)
		}
	}
	return []byte(text.String()), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *ID) UnmarshalText(text []byte) error {
	unescaped, err := url.PathUnescape(string(text))
	*id = ID(unescaped)
	return err
}

// Marker returns the logical id of the placeholder resource that goes with each Retain that we add.
// A rollback takes the record away with its template, but the marker stays in the stack's events.
func Marker(logicalID string) string {
	return fmt.Sprintf("%s%.200s%.4X", markerPrefix, logicalID, sha256.Sum256([]byte(logicalID)))
}

const markerPrefix = "CfnhRetains"

// IsMarker reports whether a logical id is that of a [Marker].
func IsMarker(logicalID string) bool { return strings.HasPrefix(logicalID, markerPrefix) }

// MarkerType creates nothing, and needs no permission.
const MarkerType = "AWS::CloudFormation::WaitConditionHandle"

type stored struct {
	Version json.Number `json:"version"`
	Record
}

// Read returns a template's record, which is empty if it has none. Its errors are of type [*template.Error].
func Read(root *template.Node) (Record, error) {
	node := root.Get("Metadata", Key)
	if node == nil {
		return Record{}, nil
	}
	found := node.Get("version").Str()
	if found != "1" && found != version {
		return Record{}, node.Errorf("its %s has version %q, which a later release of cfnh wrote; use that release", Key, found)
	}
	var s stored
	err := json.Unmarshal(node.JSON(), &s)
	if err != nil || slices.ContainsFunc(s.Pins, func(p *Pin) bool { return p == nil || slices.Contains(p.Resources, nil) }) {
		return Record{}, node.Errorf("its %s is damaged; deploy the stack once without --keep-used, after its consumers", Key)
	}
	if found == "1" {
		s.Retained = retainedByPins(s.Pins)
	}
	return s.Record, nil
}

// retainedByPins migrates version 1, where only the pins tell what was retained. Each resource there follows one that needs it.
func retainedByPins(pins []*Pin) (all []Retained) {
	for _, p := range pins {
		var later []ID
		for _, r := range slices.Backward(p.Resources) {
			id := ID(r.PhysicalID)
			if id == "" {
				continue
			}
			if !slices.ContainsFunc(all, func(other Retained) bool { return other.PhysicalID == id && other.Type == r.Type }) {
				all = append(all, Retained{Path: r.Path, LogicalID: r.LogicalID, Type: r.Type, PhysicalID: id, Needs: slices.Clone(later)})
			}
			later = append(later, id)
		}
	}
	return all
}

// IsEmpty reports whether there is nothing to remember.
func (r Record) IsEmpty() bool { return len(r.Pins)+len(r.PutBack)+len(r.Readers)+len(r.Retained) == 0 }

// Encode returns the entry for the template's Metadata, and the one for its Outputs.
func (r Record) Encode() (metadata, output *template.Node, err error) {
	text, err := json.Marshal(stored{version, r})
	if err != nil {
		return nil, nil, err
	}
	metadata, err = template.ParseJSON(text)
	digest := fmt.Sprintf("%s:%.8x", version, sha256.Sum256(text))
	return metadata, template.NewMap().Set("Value", template.NewString(digest)), err
}
