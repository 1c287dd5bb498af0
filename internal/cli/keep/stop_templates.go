package keep

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast"
)

func stopAtLostTexts(_ *situation, plan *Plan) Stops { return stopsForLostTexts(plan.lostTexts) }

// stopAtUnpackagedCode is for a held export that depends on local files. Only packaging shows whether they have changed.
func stopAtUnpackagedCode(s *situation, _ *Plan) (stops Stops) {
	for _, export := range s.now.Exports {
		files := export.UnseenFiles()
		if len(files) == 0 || len(export.Holders) == 0 || !s.deploys(export.Producer) {
			continue
		}
		packaging, packaged := forecast.PackageCommand(export.Producer)
		name, ref := filepath.Base(packaged), export.Producer.Ref
		stops = append(stops, Stop{Reason: Unpackaged, Text: fmt.Sprintf(
			"%s is in use, and depends on the local code in %s, so whether it changes can't be seen. Package first, and give cfnh the packaged template:\n    %s\n    %s\n    %s",
			export.Name, strings.Join(files, " and "),
			display.Command(packaging...),
			display.Command("cfnh", "adopt", "--keep-used", packaged, "--output", "build", "--stack", name+"="+ref.Name+"@"+ref.Region),
			display.Command("sam", "deploy", "-t", filepath.Join("build", name), "--stack-name", ref.Name, "--region", ref.Region, "--capabilities", "CAPABILITY_IAM"))})
	}
	return stops
}

// CloudFormation's limits for one template.
const (
	maxOutputs   = 200
	maxResources = 500
	maxBytes     = 1_000_000
)

// stopAtLimits is for a template that what is kept takes past a limit.
func stopAtLimits(s *situation, plan *Plan) (stops Stops) {
	measured := map[*assembly.Template]bool{}
	for _, edit := range plan.Edits {
		file := nextFile(s.stacks[edit.Stack], edit.Template)
		if edit.After != nil || measured[file] {
			continue
		}
		measured[file] = true
		for _, limit := range []struct {
			unit      string
			has, most int
		}{{"outputs", len(file.Root.Get("Outputs").Keys()), maxOutputs}, {"resources", len(file.Root.Get("Resources").Keys()), maxResources}, {"bytes", len(file.Bytes()), maxBytes}} {
			if limit.has > limit.most {
				stops = append(stops, Stop{Reason: OverLimit, Text: fmt.Sprintf(
					"With what is kept, %s%s would have %d %s, and CloudFormation's limit is %d. Change fewer references in one deploy, or move part of the stack to another first.",
					edit.Stack.Path, edit.Template, limit.has, limit.unit, limit.most)})
			}
		}
	}
	return stops
}
