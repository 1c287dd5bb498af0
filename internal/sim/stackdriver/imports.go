package stackdriver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/schema"
)

// Identifier has the parts of a resource's primary identifier, by their names.
type Identifier map[string]string

// planImport gives next its resources: those that the stack has, which must stay
// as they are, and those to import, which must exist and belong to no stack.
func (s *stack) planImport(next *revision, wanted map[string]Identifier) (changes []Change, err error) {
	next.known, next.resources = s.readsOf(s.current), map[string]*resource{}
	for logicalID, r := range s.current.resources {
		next.resources[logicalID] = new(*r)
	}
	for _, logicalID := range slices.Sorted(maps.Keys(wanted)) {
		r, err := s.findToImport(next, logicalID, wanted[logicalID])
		if err != nil {
			return nil, err
		}
		next.resources[logicalID] = r
		changes = append(changes, Change{Action: "Import", LogicalID: logicalID, PhysicalID: r.id, Type: r.typeName})
	}
	if err := s.declareImport(next, wanted); err != nil {
		return nil, err
	}
	if !next.root.Get("Outputs").Equal(s.current.root.Get("Outputs")) {
		return nil, errors.New("As part of the import operation, you cannot modify or add [Outputs]")
	}
	next.outputs, next.exports, err = s.evaluateOutputs(next)
	return changes, err
}

func (s *stack) findToImport(next *revision, logicalID string, identifier Identifier) (*resource, error) {
	definition := next.root.Get("Resources", logicalID)
	typeName := definition.Get("Type").Str()
	description, _ := schema.Of(typeName)
	switch {
	case definition == nil || s.current.resources[logicalID] != nil:
		return nil, fmt.Errorf("The resource to import, %s, must be new in the template", logicalID)
	case !description.CloudControl:
		return nil, fmt.Errorf("ResourceTypes [%s] are not supported for Import", typeName)
	case definition.Get("DeletionPolicy") == nil:
		return nil, fmt.Errorf("The following resources to import [%s] must have DeletionPolicy attribute specified in the template.", logicalID)
	}
	var values []string
	for _, part := range description.PrimaryIdentifier {
		values = append(values, identifier[part])
	}
	found, exists := s.findByIdentifier(typeName, strings.Join(values, "|"))
	switch {
	case !exists:
		return nil, fmt.Errorf("Resource of type '%s' with identifier '%s' was not found.", typeName, strings.Join(values, "|"))
	case found.State == Live:
		return nil, fmt.Errorf("%s already exists in stack %s", found.PhysicalID, found.Stack)
	}
	r := new(*found.asStandIn())
	r.logicalID, r.updated = logicalID, false
	return r, nil
}

// declareImport takes the template's word for what an imported resource is like, as CloudFormation does.
func (s *stack) declareImport(next *revision, wanted map[string]Identifier) error {
	modified := map[string]bool{}
	for logicalID := range next.resources {
		modified[logicalID] = true
	}
	for logicalID := range next.root.Get("Resources").All() {
		r, err := s.declare(next, logicalID)
		if err != nil {
			return err
		}
		if r == nil {
			continue
		}
		existing := next.resources[logicalID]
		if existing == nil || wanted[logicalID] == nil && !r.declared.Equal(existing.declared) {
			modified[logicalID] = true
			continue
		}
		delete(modified, logicalID)
		existing.declared, existing.metadata, existing.deletionPolicy, existing.replacePolicy = r.declared, r.metadata, r.deletionPolicy, r.replacePolicy
		if wanted[logicalID] != nil {
			if existing.properties, err = s.resolveDynamic(r.declared); err != nil {
				return err
			}
		}
	}
	if len(modified) > 0 {
		return fmt.Errorf("You have modified resources [%s] in your template that are not being imported. Update, create or delete operations cannot be executed during import operations.",
			strings.Join(slices.Sorted(maps.Keys(modified)), ", "))
	}
	return nil
}

// beginImport plans again, since a resource may have gone after the change set was made.
func (s *stack) beginImport(next *revision, wanted map[string]Identifier) (Operation, error) {
	changes, err := s.planImport(next, wanted)
	if err != nil {
		return nil, err
	}
	return s.begin("IMPORT_IN_PROGRESS", nil, func(context.Context) {
		s.makeCurrent(next)
		for _, change := range changes {
			_ = s.withEvents(next.resources[change.LogicalID], "IMPORT", func() error { return nil })
		}
		s.finish("IMPORT_COMPLETE")
	}), nil
}
