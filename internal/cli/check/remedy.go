package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

const (
	// twoSteps is the way out when a consumer would have to go both before and after its producer.
	twoSteps = "First deploy the new export beside the old one: keep the old resource, and a reference to it " +
		"in the consumer (an output will do), while the consumer moves to the new. Then remove the old one, deploying the consumer first."
	keepUsed = `Synthesize with "cfnh adopt --keep-used", which keeps what is in use until its consumers have moved, so that one ordinary deploy works.`
	viaBoth  = `Deploy once with the reference strength "both", and only then change it to "weak". Or synthesize with "cfnh adopt --keep-used".`
)

// remedies says what to do about the holders that are in the way of a change.
func (j *judge) remedies(e *forecast.Export, holders []forecast.Holder) string {
	var all []string
	for _, h := range holders {
		if fix := j.remedy(e, h); fix != "" && !slices.Contains(all, fix) {
			all = append(all, fix)
		}
	}
	return strings.Join(all, " ")
}

// remedy returns "" if the order of deploys is all there is to say.
func (j *judge) remedy(e *forecast.Export, h forecast.Holder) string {
	name := model.Describe(h.Ref)
	switch {
	case h.Ref.Name == "":
		return "Remove that tag if nothing uses the export."
	case h.Next == nil:
		return remedyForOutsider(e, h)
	case !h.Unsure && !h.Next.Previous.Imports(e.Link) && !h.Next.Previous.MayImportMore(e.Kind):
		return fmt.Sprintf("The deployed template of %s has no such import; if the stack is at rest, remove its tag from the parameter.", name)
	case e.Producer.FromCDK() && weakens(h.Next, e.Producer):
		return viaBoth
	case e.Producer.FromCDK():
		return keepUsed
	case isLetGoBy(e, h):
		return ""
	case h.Next == e.Producer:
		return "Remove the stack's own import in one deploy, and change the export in the next."
	case e.After != nil:
		return "Export the new value under a new name. " + twoSteps
	default:
		return fmt.Sprintf("Keep the export, or remove the import from %s as well.", name)
	}
}

func remedyForOutsider(e *forecast.Export, h forecast.Holder) string {
	remove := []string{"aws", "cloudformation", "delete-stack", "--stack-name", h.Ref.Name}
	if h.Ref.Region != "" {
		remove = append(remove, "--region", h.Ref.Region)
	}
	var stay string
	switch {
	case e.Producer.FromCDK() && e.After == nil:
		stay = `synthesize with "cfnh adopt --keep-used", which keeps the export for it`
	case e.Producer.FromCDK():
		stay = `declare it in the app too, and synthesize with "cfnh adopt --keep-used"`
	case e.After == nil:
		stay = "keep the export, or remove its import first"
	default:
		stay = "keep the old value, and export the new one under a new name"
	}
	return fmt.Sprintf("%s is still deployed, but isn't in this app. If it is to stay, %s. If not, delete it first: %s",
		model.Describe(h.Ref), stay, display.Command(remove...))
}

// weakens reports whether a consumer gains a weak reference to a producer.
func weakens(consumer, producer *model.Stack) bool {
	return slices.ContainsFunc(consumer.Uses, func(l model.Link) bool {
		return l.Kind == model.Output && strings.HasPrefix(l.Name, producer.Source.Name+"/") && !consumer.Previous.Imports(l)
	})
}

// outOfDeadlock says what to do about stacks that wait for each other.
func outOfDeadlock(all []*model.Stack) string {
	if !all[0].FromCDK() {
		return twoSteps
	}
	for _, consumer := range all {
		if slices.ContainsFunc(consumer.Needs, func(producer *model.Stack) bool { return weakens(consumer, producer) }) {
			return viaBoth
		}
	}
	return keepUsed
}

// passedParameters returns KEY=VALUE for each parameter that the deploy passes to a stack, with secrets left out.
func passedParameters(s *model.Stack, options deployed.Options) (pairs []string) {
	for name := range s.Root().Root.Get("Parameters").All() {
		key, passed := options.KeyFor(s, name)
		if !passed {
			continue
		}
		value := options.Parameters[key]
		if s.Root().Secret(name) {
			value = "(its value)"
		}
		pairs = append(pairs, name+"="+value)
	}
	return pairs
}

// deployCommand returns the line that deploys only this stack.
func deployCommand(s *model.Stack, options deployed.Options) string {
	passed := passedParameters(s, options)
	if s.FromCDK() {
		words := []string{"cdk", "deploy", "--exclusively", s.Source.Path}
		for _, parameter := range passed {
			words = append(words, "--parameters", parameter)
		}
		return display.Command(words...)
	}
	words := []string{"aws", "cloudformation", "deploy", "--stack-name", s.Ref.Name, "--template-file", s.Root().File.Location}
	if s.Ref.Region != "" {
		words = append(words, "--region", s.Ref.Region)
	}
	if len(passed) > 0 {
		words = append(words, "--parameter-overrides")
		words = append(words, passed...)
	}
	command := display.Command(append(words, "--capabilities", "CAPABILITY_NAMED_IAM")...)
	if s.Root().NamesLocalFiles() {
		return command + " # package the template first: it names local files"
	}
	return command
}
