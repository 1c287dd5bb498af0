package main

import (
	"log"
	"strings"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/lambdaproc"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// printWelcome ends with a line that starts with "Ready", for scripts to wait on.
func printWelcome(console *log.Logger, endpoint, logFile string) {
	console.Printf("Simulating AWS account %s at %s. To deploy to it, paste this into another terminal:\n\n", awssim.Account, endpoint)
	console.Print("unset AWS_PROFILE AWS_DEFAULT_PROFILE AWS_SESSION_TOKEN AWS_IGNORE_CONFIGURED_ENDPOINT_URLS")
	for _, variable := range lambdaproc.ClientEnvironment(endpoint, east) {
		name, value, _ := strings.Cut(variable, "=")
		console.Printf("export %s=%s", name, display.Command(value))
	}
	console.Printf(`
Every region has the provider stack %s, and needs no cdk bootstrap.
To be in another account, set AWS_ACCESS_KEY_ID to its id.
Functions that hold our zips run this checkout's handlers, and log to %s.
All other resources, custom ones included, are stand-ins with made-up attributes. See docs/local.md.
Ready. Ctrl-C stops the sandbox and forgets everything.`, providerStack, logFile)
}

// printEvent prints the events of stacks and custom resources, and any that has a reason.
func printEvent(console *log.Logger, e stackdriver.Event) {
	subject := e.Stack + "/" + e.LogicalID
	switch {
	case e.LogicalID == e.Stack && e.Account != awssim.Account:
		subject = e.Stack + " (" + e.Account + "/" + e.Region + ")"
	case e.LogicalID == e.Stack:
		subject = e.Stack + " (" + e.Region + ")"
	case !strings.HasPrefix(e.Type, "Custom::") && e.Reason == "":
		return
	}
	console.Printf("  %s  %-44s %-34s %s", e.Time.Format(time.TimeOnly), display.Text(subject), display.Text(e.Type), e.Status)
	for line := range strings.Lines(display.Lines(e.Reason)) {
		console.Printf("            %s", line)
	}
}

// printDangling ends the account of an operation.
func printDangling(console *log.Logger, outcome stackdriver.Outcome) {
	if len(outcome.Dangling) == 0 {
		console.Print("  No live resource names a deleted one.")
	}
	for _, reference := range outcome.Dangling {
		console.Printf("  DANGLING: %s", display.Text(reference.String()))
	}
	for _, reference := range outcome.Broken {
		console.Printf("  BROKEN: %s", display.Text(reference.String()))
	}
}

// printUnknownCall is there because a client may not pass on the refusal that it gets.
func printUnknownCall(console *log.Logger, call string) {
	console.Printf("  Not simulated: %s", display.Text(call))
}
