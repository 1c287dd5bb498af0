package keep

import (
	"cmp"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// Plan is what has been decided about a deploy.
type Plan struct {
	// Kept are the exports that the deploy must leave as they are.
	Kept []*Kept
	// Moves are the imports that go to a second name which is deployed already.
	Moves []Move
	// Renamed is the data that a resource with another logical id would take the place of.
	Renamed []Renamed
	// Renewed has the paths of the functions and API deployments whose snapshot is taken anew, for a new value.
	Renewed []string
	// Retained are the resources that this deploy may leave behind, and Unused those left behind which nothing needs after it.
	Retained, Unused []Retention
	// Edits have been made to the templates, in this order.
	Edits []Edit

	// StageOrder has what a manifest can't order, so that the user has to.
	StageOrder []Dependency
	// Unkept are the changing exports whose name is computed.
	Unkept []*forecast.Export
	// Doubts say what couldn't be looked at.
	Doubts []string
	// ValueBytes has the real lengths of cross-region values.
	ValueBytes []ValueBytes

	// lostTexts were put back as CloudFormation shows them, which may be wrong.
	lostTexts        []lostText
	index            model.Index[*Kept]
	restored         map[partID]bool
	asPlainTemplates bool
}

// State is what has been done about a kept export.
type State string

// The states.
const (
	// Held has needed no edit, or is a second name that has the app's value.
	Held State = "held"
	// PutBack was dropped by the app, and is declared as it is deployed.
	PutBack State = "put back"
	// Frozen was dropped by the app, and has its present value as text.
	Frozen State = "frozen"
	// Moved has its present value as text, and the app's value is under a second name.
	Moved State = "moved"
)

// Kept is an export that is in use.
type Kept struct {
	model.Link
	Producer *assembly.Stack
	State    State
	Holders  []forecast.Holder
	// NeededBy names the pinned exports of other stacks whose old value was made from this one.
	NeededBy []string
	// Staying names the stacks that will still use it after this deploy.
	Staying []string
	// Pin is set if the templates don't show all that it depends on.
	Pin *Pin
	// Restored are the deployed resources that are put back for it.
	Restored []graph.Resource
	// Change is set if this deploy would have been the first to change its value.
	Change *Change
	// Detached are the attachments that can't stay with their resource.
	Detached []Detached
	// EdgeFunction is the logical id of a retained function, if the export is an EdgeFunction's parameter.
	EdgeFunction string
}

// Change is a new value that some holders may not get.
type Change struct {
	Certain bool
	// LeftBehind are those holders, each with the reason.
	LeftBehind []string
	// AllowedBy are the logical ids that let it through, the most telling first.
	AllowedBy []string
}

// Detached is an attachment that leaves a resource which is still in use.
type Detached struct{ Attachment, From graph.Resource }

// Pin says what an old value depends on.
type Pin struct {
	// Current is the name that has the app's value, or "".
	Current   string
	Resources []*Pinned
	// Imports are other stacks' exports that the value was made from.
	Imports []model.Link
	// Earlier means that it comes from the deployed stack's record.
	Earlier bool
}

// Pinned is a resource that a pinned value names, or that such a resource needs.
type Pinned struct {
	kept.Resource
	Standing Standing
	// Replaced is how sure a resource that is Leaving is to leave.
	Replaced compare.Difference
}

// Standing is whether a pinned resource is part of its stack.
type Standing string

// The standings. The last two go with a physical id.
const (
	Live    Standing = "live"
	Leaving Standing = "leaving"
	Left    Standing = "left"
)

// Move sends a consumer from one name of an export to another.
type Move struct {
	Consumer *assembly.Stack
	From, To model.Link
}

// Renamed is a deployed resource that holds data, and the one that its consumers would move to.
type Renamed struct{ Old, New graph.Resource }

// Retention is an entry in a stack's record of retained resources.
type Retention struct {
	Stack  *assembly.Stack
	Region string
	kept.Retained
}

// Dependency says that one stack is deployed before another.
type Dependency struct{ First, Then *assembly.Stack }

// Edit is a change to one of a stack's templates, or else to the stack's place in the order.
type Edit struct {
	Stack *assembly.Stack
	// Template is a [model.Template.Path].
	Template string
	template.Change
	// After is the stack to deploy first.
	After *assembly.Stack
}

func newPlan(app *assembly.Assembly) *Plan {
	return &Plan{index: model.Index[*Kept]{}, restored: map[partID]bool{}, asPlainTemplates: app.Bare}
}

// hold adds an export to those that are kept, unless it is among them.
func (p *Plan) hold(export *forecast.Export, holders []forecast.Holder) *Kept {
	k := p.kept(export.Link)
	if k == nil {
		k = &Kept{Link: export.Link, Producer: export.Producer.Source, State: Held}
		p.Kept = append(p.Kept, k)
		p.index.Add(k.Link, k)
	}
	if len(holders) > 0 {
		k.Holders = holders
	}
	return k
}

// size counts the exports and resources that are kept. It grows with each decision that makes no edit.
func (p *Plan) size() (size int) {
	for _, k := range p.Kept {
		size += 1 + len(k.pinnedResources())
	}
	return size
}

// kept returns the plan's entry for a link, whose account may be unknown, or nil.
func (p *Plan) kept(l model.Link) *Kept { return cmp.Or(p.index.At(l)...) }

func (p *Plan) retain(s *model.Stack, entry kept.Retained) {
	if !slices.ContainsFunc(p.Retained, func(r Retention) bool { return r.Stack == s.Source && r.Is(entry) }) {
		p.Retained = append(p.Retained, Retention{s.Source, s.Ref.Region, entry})
	}
}

func (p *Plan) renew(r graph.Resource) { p.Renewed = appendNew(p.Renewed, pathOf(r)) }

func (k *Kept) isPinned() bool { return k.State == Frozen || k.State == Moved }

// current returns the export that has the app's value of one that is Moved.
func (k *Kept) current() model.Link { return named(k.Link, k.Pin.Current) }

func named(l model.Link, name string) model.Link {
	l.Name = name
	return l
}

// add notes what a deployed expression needs.
func (p *Pin) add(t *model.Template, value *template.Node) {
	needed := graph.Needed(t, value)
	for _, r := range needed.Resources {
		p.addResource(r)
	}
	for _, l := range needed.Imports {
		p.Imports = appendNew(p.Imports, l)
	}
}

func (p *Pin) addResource(r graph.Resource) {
	if !slices.ContainsFunc(p.Resources, func(listed *Pinned) bool {
		return listed.Path == r.In.Path && listed.LogicalID == r.LogicalID && listed.Standing != Left
	}) {
		p.Resources = append(p.Resources, &Pinned{Resource: kept.Resource{Path: r.In.Path, LogicalID: r.LogicalID, Type: r.Type()}, Standing: Live})
	}
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// editsOf turns changes into edits to the next version of a template, given either version.
func editsOf(t *model.Template, changes ...template.Change) (edits []Edit) {
	for _, change := range changes {
		edits = append(edits, Edit{Stack: sourceOf(t.Stack), Template: t.Path, Change: change})
	}
	return edits
}

// sourceOf returns the app's stack, given either version of it.
func sourceOf(s *model.Stack) *assembly.Stack { return cmp.Or(s.Next, s).Source }

// setIn returns the edit that sets something in a resource, or the whole of it.
func setIn(r graph.Resource, value *template.Node, path ...string) Edit {
	return editsOf(r.In, template.Change{Path: slices.Concat([]string{"Resources", r.LogicalID}, path), Value: value})[0]
}
