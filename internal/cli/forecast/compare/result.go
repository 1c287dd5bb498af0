package compare

import "slices"

// Difference is whether a deploy changes a value.
type Difference int

// The differences, least first.
const (
	Same Difference = iota
	Perhaps
	Different
)

// Result is a difference, with what it had to take on trust.
type Result struct {
	Difference
	// Unseen are the inputs that could change the value without showing in the templates.
	Unseen []Unseen
}

// Unseen is an input that a comparison can't look at.
type Unseen struct {
	Kind UnseenKind
	// Name is the parameter, the dynamic reference, the path, the logical id or the text.
	Name string
}

// UnseenKind is why an input can't be looked at.
type UnseenKind int

const (
	// SSMParameter is an SSM-typed parameter that wasn't looked up.
	SSMParameter UnseenKind = iota
	// DynamicReference is a {{resolve:…}} without a version.
	DynamicReference
	// LocalFiles is a path whose content is uploaded when the template is packaged.
	LocalFiles
	// Macro is a macro whose work isn't known.
	Macro
	// NestedTemplate is the template of a nested stack, which isn't in the folder.
	NestedTemplate
	// AssumedParameter is a parameter that is passed now, and whose deployed value isn't known.
	AssumedParameter
	// FlattenedText is text that GetTemplate returned with "?" for some characters.
	FlattenedText
)

// mostUnseen keeps a result small however much stands behind a value.
const mostUnseen = 20

// and combines the results for two parts of one value.
func (r Result) and(other Result) Result {
	merged := Result{Difference: max(r.Difference, other.Difference), Unseen: slices.Clip(r.Unseen)}
	for _, unseen := range other.Unseen {
		if len(merged.Unseen) < mostUnseen && !slices.Contains(merged.Unseen, unseen) {
			merged.Unseen = append(merged.Unseen, unseen)
		}
	}
	return merged
}

// atMostPerhaps turns Different into Perhaps, for a change that only sometimes reaches the value.
func (r Result) atMostPerhaps() Result {
	r.Difference = min(r.Difference, Perhaps)
	return r
}

func unseen(kind UnseenKind, name string) Result { return Result{Unseen: []Unseen{{kind, name}}} }
