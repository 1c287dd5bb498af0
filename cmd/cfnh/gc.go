package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/gc"
)

type gcFlags struct {
	scope
	gc.Options
	yes, asJSON bool
}

func (a *app) gcCommand() *cobra.Command {
	var flags gcFlags
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Delete the retained resources, holds and exports that nobody needs",
		Long: `Delete the resources that "adopt --keep-used" has retained, once no stack uses
them. In Parameter Store, remove the holds of stacks that are gone or no longer
import the export, and delete retired exports that nobody holds. Whatever is in
doubt stays, and so does what holds data, unless it is named. Without --yes it
only prints its plan.`,
		Example: `  cfnh gc --regions us-east-1,eu-west-2
  cfnh gc --regions us-east-1,eu-west-2 --yes
  cfnh gc --all-regions --orphans --delete-data orders-Table-1A2B3C --yes`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.collect(cmd.Context(), flags) },
	}
	flags.addFlags(cmd)
	cmd.Flags().BoolVar(&flags.Orphans, "orphans", false, "also delete exports that nobody holds and whose owner's stack is gone")
	cmd.Flags().StringArrayVar(&flags.DeleteData, "delete-data", nil, "also delete the unused resource with this physical `id`, though it holds data (repeatable)")
	cmd.Flags().BoolVar(&flags.yes, "yes", false, "carry the plan out")
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) collect(ctx context.Context, flags gcFlags) error {
	found, err := a.scan(ctx, flags.scope)
	if err != nil {
		return err
	}
	collector := gc.New(found.cfg, a.progress)
	findings, err := collector.Survey(ctx, found.regions, found.parameters)
	if err != nil {
		return err
	}
	plan, err := gc.Decide(findings, flags.Options)
	if err != nil {
		return err
	}
	if len(plan.Resources) == 0 {
		a.noteNoParameters(flags.scope, found)
	}
	for _, remark := range plan.Remarks() {
		a.note(remark)
	}

	lines := plan.Preview()
	if flags.yes {
		plan, err = collector.Apply(ctx, plan, func(done fmt.Stringer) {
			if !flags.asJSON {
				a.say("%s", done)
			}
		})
		if lines = plan.Left(); err == nil {
			lines = append(lines, plan.Summary())
		}
	}
	if flags.asJSON {
		a.progress("")
		return cmp.Or(plan.JSON(a.out), err)
	}
	for _, line := range lines {
		a.say("%s", line)
	}
	return err
}
