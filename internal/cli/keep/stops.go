package keep

import (
	"fmt"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
)

// Reason is why a deploy is stopped.
type Reason string

// The reasons.
const (
	CannotTell      Reason = "can't tell what is in use"
	Unpackaged      Reason = "unpackaged"
	CannotKeep      Reason = "can't keep"
	LostText        Reason = "lost text"
	OverLimit       Reason = "over a limit"
	SameName        Reason = "same name"
	ReplacesData    Reason = "replaces data"
	DeletesFirst    Reason = "deletes first"
	LosesAttachment Reason = "loses an attachment"
	LeavesBehind    Reason = "leaves a holder behind"
	UnknownReader   Reason = "adds a reader that isn't remembered"
	DestroysUsed    Reason = "destroys what is in use"
)

// Stop is one reason not to deploy.
type Stop struct {
	Reason Reason
	Text   string
	// Stack and LogicalID are set if --allow-replace overrules it.
	Stack     *assembly.Stack
	LogicalID string
}

// Stops are all the reasons at once.
type Stops []Stop

// A policy says why a plan may not go ahead.
type policy func(*situation, *Plan) Stops

// preconditions are judged before any step, and policies after the last.
var (
	preconditions = []policy{stopAtBusyStacks, stopAtUnpackagedCode}
	policies      = []policy{
		stopAtClosedAccounts, stopAtExpressFailures, stopAtUnkeptExports, stopAtLostTexts, stopAtLimits, stopAtSameNames,
		stopAtRenamedData, stopAtReplacedData, stopAtConsumersData, stopAtRespeltData, stopAtLostResources, stopAtLeftBehind, stopAtUnknownReaders,
	}
)

// judge returns the stops that the user hasn't overruled, or nil.
func judge(all []policy, s *situation, plan *Plan) (stops Stops) {
	for _, p := range all {
		for _, stop := range p(s, plan) {
			if stop.Stack == nil || !s.allows(stop.Stack, stop.LogicalID) {
				stops = appendNew(stops, stop)
			}
		}
	}
	return stops
}

// decision returns a stop that the user can overrule, about a resource of either version of a stack.
func decision(reason Reason, r graph.Resource, format string, args ...any) Stop {
	return Stop{reason, describe(r) + " " + fmt.Sprintf(format, args...), sourceOf(r.In.Stack), r.LogicalID}
}

func pathOf(r graph.Resource) string {
	return sourceOf(r.In.Stack).Path + r.In.Path + "/" + r.LogicalID
}

func describe(r graph.Resource) string { return fmt.Sprintf("%s (%s)", pathOf(r), r.Type()) }

const twoDeploys = "leave it as it is in the app for one deploy, in which only its consumers let go of it, and change it in the next"

func cannotKeep(k *Kept, cause string) Stops {
	return Stops{{Reason: CannotKeep, Text: fmt.Sprintf("%s can't keep %s for %s, because %s. So %s.", k.Producer.Path, k.Link, k.heldBy(), cause, twoDeploys)}}
}

// cannotTell passes nil on.
func cannotTell(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s\n  %w", cannotTellHeading, err)
}
