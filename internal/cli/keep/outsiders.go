package keep

import (
	"context"
	"fmt"
	"sync"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
)

// outsideProducers returns the stacks outside the app that may have a second name for something that it imports.
func (s *situation) outsideProducers(ctx context.Context) (producers []*model.Stack, err error) {
	producerOf := map[model.Link]func() (*model.Stack, error){}
	for _, consumer := range s.now.Stacks {
		for _, l := range consumer.Uses {
			if !s.deploys(consumer) || consumer.Unreadable != nil || len(s.now.Existing(l))+len(s.now.Comparison.After.At(l)) > 0 {
				continue
			}
			if producerOf[l] == nil {
				producerOf[l] = sync.OnceValues(func() (*model.Stack, error) { return s.account.Producer(ctx, l) })
			}
			producer, err := producerOf[l]()
			if err == nil && isUnseenReader(consumer, producer, l) {
				s.doubts = appendNew(s.doubts, fmt.Sprintf("Nothing protects what %s reads from %s, whose producer doesn't know of it. Give both to one run of --keep-used, and deploy that producer.", consumer.Source.Path, l))
			}
			switch {
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case err != nil:
				// The consumer stays on the first name, which its producer keeps for it.
				s.doubts = appendNew(s.doubts, fmt.Sprintf("%s can't look for new values under second names in other apps: %v", consumer.Source.Path, err))
			case producer != nil && producer.Next == nil:
				producers = appendNew(producers, producer)
			}
		}
	}
	return producers, nil
}

// isUnseenReader reports whether a weak reader is one that its producer, which may be nil, neither remembers nor would find in its own region.
func isUnseenReader(consumer, producer *model.Stack, l model.Link) bool {
	wouldBeFound := consumer.Bare && l.Meets(model.Link{Region: consumer.Ref.Region, Account: consumer.Ref.Account})
	return l.Kind.Evidence == model.Memory && !wouldBeFound && !remembers(producer, consumer)
}

func remembers(producer, consumer *model.Stack) bool {
	_, remembered := producer.RememberedReaders()[consumer.Ref]
	return remembered
}
