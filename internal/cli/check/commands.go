package check

import (
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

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
