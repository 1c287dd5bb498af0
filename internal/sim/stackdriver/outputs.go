package stackdriver

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// evaluateOutputs returns a revision's outputs, and the key of the output behind each export.
func (s *stack) evaluateOutputs(in *revision) (outputs, exports map[string]string, err error) {
	scope := s.scope(in)
	outputs, exports = map[string]string{}, map[string]string{}
	for key, declared := range in.root.Get("Outputs").All() {
		present, err := scope.Condition(declared.Get("Condition"))
		if err != nil {
			return nil, nil, err
		}
		if !present {
			continue
		}
		output, err := s.evaluate(in, declared)
		if err != nil {
			return nil, nil, err
		}
		outputs[key] = output.Get("Value").Str()
		if name := output.Get("Export", "Name").Str(); name != "" {
			exports[name] = key
		}
	}
	return outputs, exports, nil
}

// resolveOutputs evaluates the current revision's outputs, and checks that its exports may be made.
func (s *stack) resolveOutputs() error {
	outputs, exports, err := s.evaluateOutputs(s.current)
	if err != nil {
		return err
	}
	next := &revision{outputs: outputs, exports: exports}
	if err := s.checkExportsFree(next); err != nil {
		return err
	}
	for _, other := range s.cloud.LiveStacks(s.region) {
		for name := range exports {
			if other.ID != s.id && other.Exports[name] != "" {
				return fmt.Errorf("export with name %s is already exported by stack %s", name, other.Name)
			}
		}
	}
	s.current.outputs, s.current.exports = outputs, exports
	return nil
}

// checkExportsFree refuses to drop or change a native export that is imported. A nil next drops all.
func (s *stack) checkExportsFree(next *revision) error {
	live := s.cloud.LiveStacks(s.region)
	own := live[slices.IndexFunc(live, func(other awssim.Stack) bool { return other.ID == s.id })]
	for _, name := range slices.Sorted(maps.Keys(own.Exports)) {
		unchanged := next != nil && next.exports[name] != "" && next.outputs[next.exports[name]] == own.Outputs[own.Exports[name]]
		if unchanged {
			continue
		}
		for _, other := range live {
			if slices.Contains(other.Imports, name) {
				return fmt.Errorf("export %s cannot be deleted or updated as it is in use by %s", name, other.Name)
			}
		}
	}
	return nil
}
