package keep

import (
	"cmp"
	"context"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
)

// writeRecords gives each stack its record, if it has anything to remember.
func writeRecords(ctx context.Context, s *situation, plan *Plan) (edits []Edit, err error) {
	readers, err := readersToRemember(ctx, s)
	if err != nil {
		return nil, err
	}
	for _, stack := range s.now.Stacks {
		// The app has a record of its own if it has been through this before.
		record, err := stack.Record()
		if err != nil {
			return nil, err
		}
		record.Readers = readers[stack]
		addKept(&record, plan, stack)
		retained, err := retainedToRecord(ctx, s, plan, stack)
		if err != nil {
			return nil, err
		}
		for _, entry := range retained {
			if !slices.ContainsFunc(record.Retained, entry.Is) {
				record.Retained = append(record.Retained, entry)
			}
		}
		more, err := recordEdits(stack, record)
		if err != nil {
			return nil, err
		}
		edits = append(edits, more...)
	}
	return edits, nil
}

func recordEdits(stack *model.Stack, record kept.Record) ([]Edit, error) {
	if record.IsEmpty() {
		return nil, nil
	}
	metadata, output, err := record.Encode()
	return editsOf(stack.Root(),
		template.Change{Path: []string{"Metadata", kept.Key}, Value: metadata},
		template.Change{Path: []string{"Outputs", kept.Output}, Value: output}), err
}

func addKept(record *kept.Record, plan *Plan, stack *model.Stack) {
	for _, k := range plan.Kept {
		if k.Producer != stack.Source || k.State == Held {
			continue
		}
		name := stack.RecordedName(k.Link)
		if k.Pin == nil {
			record.PutBack = appendNew(record.PutBack, name)
			continue
		}
		stored := &kept.Pin{Export: name, CurrentName: k.Pin.Current}
		for _, r := range k.Pin.Resources {
			stored.Resources = append(stored.Resources, &r.Resource)
		}
		for _, l := range k.Pin.Imports {
			stored.Imports = append(stored.Imports, stack.RecordedName(l))
		}
		record.Pins = append(slices.DeleteFunc(record.Pins, func(old *kept.Pin) bool { return old.Export == name }), stored)
	}
}

// readersToRemember returns, for each producer, those that read its outputs now and those that are about to.
func readersToRemember(ctx context.Context, s *situation) (map[*model.Stack][]kept.Reader, error) {
	all := map[*model.Stack][]kept.Reader{}
	for _, producer := range s.now.Stacks {
		var readers []deployed.Reader
		if producer.Previous != nil {
			var err error
			if readers, err = s.account.Readers(ctx, producer.Previous); err != nil {
				return nil, cannotTell(err)
			}
		}
		for _, d := range producer.Exports {
			for _, consumer := range s.now.Consumers.At(d.Link) {
				readers = s.account.AddReader(readers, consumer, d)
			}
		}
		for _, r := range readers {
			all[producer] = append(all[producer], r.Reader)
		}
		slices.SortFunc(all[producer], func(a, b kept.Reader) int {
			return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region), cmp.Compare(a.Stack, b.Stack))
		})
	}
	return all, nil
}
