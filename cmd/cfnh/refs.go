package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/deployed"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/refs"
)

func (a *app) refsCommand() *cobra.Command {
	var where scope
	var kindNames []string
	var asJSON, asMermaid, values bool
	cmd := &cobra.Command{
		Use:   "refs",
		Short: "List the references between stacks, with their owners and holders",
		Long: `List the exports in Parameter Store, the native exports, and the outputs that
weak references read. Each hold on a parameter is checked against CloudFormation
as the writer checks it. A holder is behind if it took an earlier value.`,
		Example: `  cfnh refs --regions us-east-1,eu-west-1
  cfnh refs --all-regions --mermaid
  cfnh refs --json --values --path /shared/`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("path") && !cmd.Flags().Changed("kind") {
				kindNames = []string{model.Parameter.Name}
			}
			listing, err := a.listReferences(cmd.Context(), where, kindNames)
			a.progress("")
			switch {
			case err != nil:
				return err
			case asJSON:
				return listing.JSON(a.out, values)
			case asMermaid:
				return listing.Mermaid(a.out)
			default:
				return listing.Table(a.out, values)
			}
		},
	}
	where.addFlags(cmd)
	cmd.Flags().StringSliceVar(&kindNames, "kind", allKindNames(), "the kinds to list, with commas; only parameter if --path is given")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&asMermaid, "mermaid", false, "print a Mermaid graph of the stacks")
	cmd.Flags().BoolVar(&values, "values", false, "show the exports' values")
	cmd.MarkFlagsMutuallyExclusive("json", "mermaid")
	cmd.MarkFlagsMutuallyExclusive("values", "mermaid")
	return cmd
}

func allKindNames() (names []string) {
	for _, kind := range model.Kinds {
		names = append(names, kind.Name)
	}
	return names
}

func (a *app) listReferences(ctx context.Context, where scope, kindNames []string) (refs.Listing, error) {
	if i := slices.IndexFunc(kindNames, func(name string) bool { return model.KindNamed(name) == nil }); i >= 0 {
		return refs.Listing{}, fmt.Errorf("--kind %s is none of %s", kindNames[i], strings.Join(allKindNames(), ", "))
	}
	kinds := slices.DeleteFunc(slices.Clone(model.Kinds), func(kind *model.Kind) bool { return !slices.Contains(kindNames, kind.Name) })
	if !slices.Contains(kinds, model.Parameter) && !where.allRegions {
		where.paths = nil
	}
	found, err := a.scan(ctx, where)
	if err != nil {
		return refs.Listing{}, err
	}
	// With --all-regions, only Parameter Store's answer tells which regions are enabled.
	if !slices.Contains(kinds, model.Parameter) {
		found.parameters = nil
	}
	if err := found.scanner.FindBehind(ctx, found.parameters); err != nil {
		return refs.Listing{}, err
	}
	outputs, unread := refs.Outputs(ctx, deployed.InAccount(found.cfg, a.progress), found.regions, kinds)
	if err := ctx.Err(); err != nil {
		return refs.Listing{}, err
	}
	for _, err := range unread {
		a.note(err.Error())
	}
	if len(outputs) == 0 {
		a.noteNoParameters(where, found)
	}
	return refs.Listing{Parameters: found.parameters, Outputs: outputs}, nil
}
