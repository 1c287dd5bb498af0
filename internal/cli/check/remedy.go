package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

// keepUsed is the way to have a change to a stack's exports go through.
func keepUsed(d *deploy, producer *model.Stack) string {
	const effect = "which keeps what is in use until its consumers have moved"
	if producer.FromCDK() {
		return `Synthesize with "cfnh adopt --keep-used", ` + effect + ", so that one ordinary deploy works."
	}
	command := display.Command(slices.Concat([]string{"cfnh", "adopt", "--keep-used"}, d.options.Paths, []string{"--output", "build"})...)
	return fmt.Sprintf(`Deploy the templates that "%s" writes, %s. Give it the same --stack, --parameter, --config-env and --region.`, command, effect)
}

// remedies says what to do about the holders that are in the way of a change.
func remedies(d *deploy, e *forecast.Export, holders []forecast.Holder) string {
	var all []string
	for _, r := range e.Resources {
		if step := d.obstacles[r.Resource]; step != "" {
			all = []string{step}
		}
	}
	for _, h := range holders {
		if fix := remedy(d, e, h); !slices.Contains(all, fix) {
			all = append(all, fix)
		}
	}
	return strings.Join(all, " ")
}

func remedy(d *deploy, e *forecast.Export, h forecast.Holder) string {
	name := model.Describe(h.Ref)
	switch {
	case h.Ref.Name == "":
		return "Remove that tag if nothing uses the export."
	case h.Next == nil:
		return remedyForOutsider(d, e, name)
	case e.Kind.Evidence == model.Tags && !h.Unsure && !h.Next.Previous.Imports(e.Link) && !h.Next.Previous.MayImportMore(e.Kind):
		return fmt.Sprintf("The deployed template of %s has no such import; if the stack is at rest, remove its tag from the parameter.", name)
	case e.Producer.FromCDK():
		return keepUsed(d, e.Producer)
	case h.Next == e.Producer:
		return "Remove the stack's own import in one deploy, and change the export in the next."
	case e.After == nil && h.Next.Imports(e.Link):
		return fmt.Sprintf("Keep the export, or remove the import from %s as well.", name)
	default:
		return keepUsed(d, e.Producer)
	}
}

// remedyForOutsider takes the holder to be wanted: it may be in another repository, or another synthesis of the app.
func remedyForOutsider(d *deploy, e *forecast.Export, name string) string {
	switch {
	case !e.Producer.FromCDK():
		return fmt.Sprintf("%s is still deployed, and isn't among these templates. %s That stack follows when its own template goes through the same step.", name, keepUsed(d, e.Producer))
	case e.After == nil:
		return name + ` is still deployed, but isn't in this app. Synthesize with "cfnh adopt --keep-used", which keeps the export for it.`
	default:
		return name + ` is still deployed, but isn't in this app. Declare it in the app too, and synthesize with "cfnh adopt --keep-used".`
	}
}
