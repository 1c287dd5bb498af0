package model

import (
	"cmp"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
)

// Record returns what "adopt --keep-used" has recorded in a stack, which may be nil.
func (s *Stack) Record() (kept.Record, error) {
	if s == nil {
		return kept.Record{}, nil
	}
	record, err := kept.Read(s.Root().File.Root)
	if err != nil {
		return record, templatefile.InFile(s.Root().File.Location, err)
	}
	return record, nil
}

// RememberedReaders returns the keys of the outputs that a stack, which may be nil, has on record for each of its weak readers.
func (s *Stack) RememberedReaders() map[stacks.Ref][]string {
	record, _ := s.Record() // a damaged record is reported where the rest of it is read
	outputs := map[stacks.Ref][]string{}
	for _, r := range record.Readers {
		outputs[r.Ref(s.Ref)] = r.Outputs
	}
	return outputs
}

// RecordedLink returns an export that the stack's record names. Its kind is nil if a later release has added that.
func (s *Stack) RecordedLink(e kept.Export) Link {
	return Link{Kind: KindNamed(e.Kind), Name: e.Name, Region: e.Region, Account: cmp.Or(e.Account, s.Ref.Account)}
}

// RecordedName is the reverse of [Stack.RecordedLink].
func (s *Stack) RecordedName(l Link) kept.Export {
	stored := kept.Export{Kind: l.Kind.Name, Name: l.Name, Region: l.Region}
	if l.Account != s.Ref.Account {
		stored.Account = l.Account
	}
	return stored
}
