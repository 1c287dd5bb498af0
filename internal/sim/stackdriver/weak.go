package stackdriver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

const getStackOutput = "Fn::GetStackOutput"

// weakReference is the evaluated argument of a Fn::GetStackOutput.
type weakReference struct{ stack, output, region, role string }

// reads has the values of weak references.
type reads map[weakReference]string

func parseWeakReference(argument *template.Node) weakReference {
	text := func(key string) string { return argument.Get(key).Str() }
	return weakReference{text("StackName"), text("OutputName"), text("Region"), text("RoleArn")}
}

func (s *stack) readsOf(r *revision) reads {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(r.reads)
}

func (s *stack) weakValue(in *revision, ref weakReference) (*template.Node, error) {
	value, known := in.known[ref]
	if !known && in.isPreview {
		return nil, errors.New("known only after the deploy")
	}
	if !known {
		var err error
		if value, err = s.readOutput(in, ref); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	in.reads[ref] = value
	return template.NewString(value), nil
}

// readOutput does what CloudFormation does with DescribeStacks: it sees what a producer last finished with.
func (s *stack) readOutput(in *revision, ref weakReference) (string, error) {
	producer := s.driver.In(cmp.Or(awssim.AccountOf(ref.role), s.cloud.AccountID()), cmp.Or(ref.region, s.region))
	if ref.role != "" {
		stackARN := producer.cloud.ARN("cloudformation", producer.region, "stack/"+ref.stack+"/id")
		if err := s.checkMayRead(in.role, ref.role, stackARN); err != nil {
			return "", fmt.Errorf("%s: access denied: %w", getStackOutput, err)
		}
	}
	stacks := producer.cloud.LiveStacks(producer.region)
	if producer == s.Environment {
		stacks = in.asPlanned(stacks)
	}
	for _, other := range stacks {
		if value, found := other.Outputs[ref.output]; found && (other.Name == ref.stack || other.ID == ref.stack) {
			return value, nil
		}
	}
	return "", fmt.Errorf("%s: nothing found for output %s of stack %s (%s)", getStackOutput, ref.output, ref.stack, producer.region)
}

// readOutputsAgain gives a resource that is being rolled back today's outputs, if the driver's options say so.
func (s *stack) readOutputsAgain(restored *resource) error {
	definition := s.stable.root.Get("Resources", restored.logicalID, "Properties")
	if !s.driver.RollbackReadsOutputs || !readsAnOutput(definition) {
		return nil
	}
	again := &revision{
		root: s.stable.root, parameters: s.stable.parameters, resolved: s.stable.resolved, resources: s.stable.resources,
		role: s.current.role, reads: s.stable.reads,
	}
	declared, err := s.evaluate(again, definition)
	if err != nil || declared.Equal(restored.declared) {
		return err
	}
	restored.declared = declared
	restored.properties, err = s.resolveDynamic(declared)
	return err
}

func readsAnOutput(n *template.Node) (found bool) {
	n.Walk(func(n *template.Node) { found = found || n.Get(getStackOutput) != nil })
	return found
}

// checkWeakReferences refuses a Fn::GetStackOutput that is malformed, or stands where it may not.
func (d *Driver) checkWeakReferences(root *template.Node) (err error) {
	if !readsAnOutput(root) {
		return nil
	}
	refuse := func(where string, n *template.Node) {
		if readsAnOutput(n) {
			err = fmt.Errorf("Template error: Cannot use %s in %s", getStackOutput, where)
		}
	}
	refuse("Conditions", root.Get("Conditions"))
	for _, output := range root.Get("Outputs").All() {
		refuse("the Name of an Export", output.Get("Export"))
		if value := output.Get("Value"); value.Get(getStackOutput) != nil && !d.OutputsReadAnywhere {
			refuse("the Value of an output", value)
		}
	}
	root.Walk(func(n *template.Node) {
		switch function, argument, _ := n.Intrinsic(); {
		case function == "Fn::ImportValue", (function == "Fn::Sub" || function == "Fn::Base64") && !d.OutputsReadAnywhere:
			refuse(function, argument)
		case function == getStackOutput && (argument.Get("StackName") == nil || argument.Get("OutputName") == nil):
			err = fmt.Errorf("Template error: %s needs a StackName and an OutputName", getStackOutput)
		}
	})
	return err
}

// Unreadable says why each weak reference of a deployed stack would fail if it were read now, as a rollback might.
func (d *Driver) Unreadable() (problems []string) {
	deployed := map[*stack]*revision{}
	d.mu.Lock()
	for _, s := range d.stacks {
		if slices.Contains(atRest, s.status) {
			deployed[s] = s.current
		}
	}
	d.mu.Unlock()
	for s, current := range deployed {
		for ref := range s.readsOf(current) {
			if _, err := s.readOutput(current, ref); err != nil {
				problems = append(problems, fmt.Sprintf("stack %s (%s): %v", s.name, s.region, err))
			}
		}
	}
	slices.Sort(problems)
	return problems
}
