// Command bench is `make bench`. It measures the handlers against their targets
// and against CDK's, and prints a table that docs/performance.md quotes from.
// A missed target is reported; only a measurement that can't be made is an error.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
)

// measure gives some rows of the table.
type measure struct {
	name, takes string
	run         func(context.Context, *rig) ([]row, error)
}

var measures = []measure{
	{"start", "a minute", measureColdStart},
	{"quota", "four minutes", measureQuota},
	{"crowd", "half a minute", measureCrowds},
	{"update", "seconds", measureUpdate},
	{"scale", "a few minutes", measureScale},
	{"keep-used", "two minutes", measureKeepUsed},
	{"size", "minutes, the first time", measureZips},
}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func choose(names []string) ([]measure, error) {
	var known []string
	for _, m := range measures {
		known = append(known, m.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no measure %q; choose from: %s", name, strings.Join(known, " "))
		}
	}
	return slices.DeleteFunc(slices.Clone(measures), func(m measure) bool { return len(names) > 0 && !slices.Contains(names, m.name) }), nil
}

func run(ctx context.Context, names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "cfnhandlers-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	log.Print("Building our writer and staging CDK's.")
	r, err := newRig(ctx, scratch)
	if err != nil {
		return err
	}

	var table []row
	var failures []error
	for _, m := range chosen {
		log.Printf("Measuring %s, which takes %s.", m.name, m.takes)
		rows, err := m.run(ctx, r)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("measuring %s: %w", m.name, err))
		}
		table = append(table, rows...)
	}
	machine, err := describeMachine(ctx, r.root)
	fmt.Printf("\n%s\n%s\n", render(table), machine)
	return errors.Join(append(failures, err)...)
}
