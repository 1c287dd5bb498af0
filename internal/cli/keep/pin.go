package keep

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
)

// secondName is a name that this run has given to the app's value of an export.
type secondName struct {
	// first is the app's name for the export, and firstKey that of its output, if it is native.
	first, firstKey string
	// number is 2, unless earlier second names are pinned too.
	number int
}

// maxNameLength is CloudFormation's limit for an export and for a logical id. Parameter Store takes more.
const maxNameLength = 255

func (n secondName) name() string { return withSuffix(n.first, fmt.Sprintf("-cfnh%d", n.number)) }

func (n secondName) outputKey() string {
	return withSuffix(n.firstKey, fmt.Sprintf("Cfnh%d", n.number))
}

func withSuffix(name, suffix string) string {
	if len(name)+len(suffix) <= maxNameLength {
		return name + suffix
	}
	suffix = fmt.Sprintf("%.4x%s", sha256.Sum256([]byte(name)), suffix)
	return name[:maxNameLength-len(suffix)] + suffix
}

// pin spells out an export's present value, and moves the app's value to a second name.
func (k *keeper) pin(export *check.Export) error {
	h := k.hold(export)
	if h.pinned {
		return cannotKeepError(h, "its template changes it in a way that can't be undone")
	}
	value, err := k.presentValue(h, export)
	if err != nil {
		return err
	}
	next := export.After
	t, err := k.edit(export.Producer, next.Template.Path)
	if err != nil {
		return err
	}
	appValue := declare(t.Root, next, next.Name, next.OutputKey, value)

	// An export that the app has dropped has no new value for consumers to move to.
	_, isSecond := k.secondNames[export.Link]
	k.startPin(h, export)
	if isSecond || !h.putBack {
		if err := k.moveValue(h, export, t.Root, appValue); err != nil {
			return err
		}
	}
	k.checkLeftBehind(h, export)
	return nil
}

// masked matches an output that is made from a NoEcho value.
var masked = regexp.MustCompile(`\*{4}`)

func (k *keeper) presentValue(h *heldExport, export *check.Export) (*template.Node, error) {
	switch {
	case !export.ValueKnown, export.Via == model.Native && masked.MatchString(export.Value):
		return nil, cannotKeepError(h, "its present value can't be read")
	case export.Via == model.Native && strings.Contains(export.Value, "?"):
		return nil, flattenedError(h, "its value")
	default:
		return template.NewString(export.Value), nil
	}
}

// startPin notes what the deployed value depends on, unless an earlier deploy has.
func (k *keeper) startPin(h *heldExport, export *check.Export) {
	if h.pin == nil {
		h.pin = &pin{exportName: nameOf(export.Link)}
		h.pin.add(export.Before.Template, export.Before.Value)
	}
	h.pinned, h.pin.CurrentName = true, ""
}

// declare exports a value beside a declaration, or in its place, and returns the value that was there.
func declare(root *template.Node, beside *model.Declaration, name, outputKey string, value *template.Node) (old *template.Node) {
	if beside.Writer != nil {
		exports := root.Get("Resources", beside.Writer.LogicalID, "Properties").GetFold("WriterProps").GetFold("exports")
		old = exports.Get(name)
		exports.Set(name, value)
		return old
	}
	outputs := root.Get("Outputs")
	old = outputs.Get(outputKey, "Value")
	output := outputs.Get(beside.OutputKey).Clone().Set("Value", value)
	output.Get("Export").Set("Name", template.NewString(name))
	outputs.Set(outputKey, output)
	return old
}

// moveValue exports the app's value under the next name that isn't pinned, and has consumers read that.
// If that name turns out to be held with another value, the next round pins it and moves the value on.
func (k *keeper) moveValue(h *heldExport, export *check.Export, root, value *template.Node) error {
	second, isSecond := k.secondNames[export.Link]
	if !isSecond {
		second = secondName{first: export.Name, firstKey: export.After.OutputKey, number: 1}
	}
	link := export.Link
	for k.held[link] != nil && (k.held[link].pinned || k.held[link].pin != nil) {
		second.number++
		link.Name = second.name()
	}
	k.secondNames[link] = second
	declare(root, export.After, link.Name, second.outputKey(), value)

	h.pin.CurrentName = link.Name
	for _, other := range k.heldInOrder {
		if other.pin != nil && other.pin.CurrentName == export.Name && other.Meets(link) {
			other.pin.CurrentName = link.Name
		}
	}
	leftBehind, err := k.follow(export, link.Name)
	if err != nil {
		return err
	}
	h.leftBehind = leftBehind
	if export.Via == model.Native {
		return k.followOutput(export, second.outputKey())
	}
	return nil
}
