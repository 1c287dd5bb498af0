package keep

import (
	"context"
	"fmt"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/graph"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/kept"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// recorded is a resource that a deployed stack has on record as retained.
type recorded struct {
	kept.Retained
	// isLive means that it is still part of the stack.
	isLive bool
}

// readRecord reads what earlier deploys have kept in a stack.
func (s *situation) readRecord(ctx context.Context, producer *model.Stack) error {
	record, err := producer.Record()
	if err != nil {
		return err
	}
	declarations := model.Declarations(producer)
	for _, stored := range record.Pins {
		pin, err := s.readPin(ctx, producer, stored)
		if err != nil {
			return err
		}
		s.addEarlierPin(declarations, producer.RecordedLink(stored.Export), pin)
	}
	if producer.Next == nil {
		return nil
	}
	entries, err := s.account.Retained(ctx, producer)
	if awsclient.Denied(err) {
		s.doubts = appendNew(s.doubts, fmt.Sprintf("What a rollback of %s may have left behind isn't recorded for gc: %v", producer, err))
	} else if err != nil {
		return cannotTell(err)
	}
	for _, entry := range entries {
		isLive, err := s.account.IsLive(ctx, producer, entry)
		if err != nil {
			return cannotTell(err)
		}
		s.recorded[producer.Next.Source] = append(s.recorded[producer.Next.Source], recorded{entry, isLive})
	}
	return nil
}

// readPin works out which of the resources that a deploy might have replaced it did replace.
func (s *situation) readPin(ctx context.Context, producer *model.Stack, stored *kept.Pin) (*Pin, error) {
	pin := &Pin{Current: stored.CurrentName, Earlier: true}
	for _, imported := range stored.Imports {
		pin.Imports = append(pin.Imports, producer.RecordedLink(imported))
	}
	for _, r := range stored.Resources {
		pinned := &Pinned{Resource: *r, Standing: Left}
		current := graph.Resource{In: producer.At(r.Path), LogicalID: r.LogicalID}
		if r.PhysicalID != "" && current.Node() != nil && producer.Next != nil {
			id, err := s.physicalID(ctx, current)
			if err != nil {
				return nil, err
			}
			if template.Flatten(id) == r.PhysicalID {
				pinned.PhysicalID = ""
			}
		}
		if pinned.PhysicalID == "" {
			pinned.Standing = Live
		}
		pin.Resources = append(pin.Resources, pinned)
	}
	return pin, nil
}

// addEarlierPin files a pin under each name of its output, since one that nobody held then may be held now.
func (s *situation) addEarlierPin(declarations model.Index[*model.Declaration], l model.Link, pin *Pin) {
	current := declarations.At(named(l, pin.Current))
	for _, d := range declarations.At(l) {
		for _, twin := range d.Twins() {
			own := pin.clone()
			own.Current = ""
			for number := 2; len(current) > 0 && number < 2+len(declarations); number++ {
				if d.Second(number).Is(current[0].Link) {
					own.Current = twin.Second(number).Name
					break
				}
			}
			s.earlierPins.Add(twin.Link, own)
		}
	}
}
