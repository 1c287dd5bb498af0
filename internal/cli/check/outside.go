package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check/report"
)

// checkOutsideExports sets a stack's new native exports and imports against the exports of stacks outside the app.
func (j *judge) checkOutsideExports(ctx context.Context, s *model.Stack) error {
	exported, imported := j.newNativeNames(s)
	// If a file may have been taken for the wrong stack, that is reported, and its names only seem to be new.
	if len(exported)+len(imported) == 0 || s.NamedByFile && s.Status.Gone() {
		return nil
	}
	exporters, err := j.Source.NativeExports(ctx, s)
	if awsclient.Denied(err) {
		j.add(s, report.Finding{
			Code: report.ExportsNotListed, Severity: report.Note, Title: s.String() + " has new native exports or imports, which weren't looked up",
			Effect: "The exports are taken to be free, and the imports to exist.", Fix: "Allow cloudformation:ListExports.",
		}, slices.Concat(exported, imported)...)
		return nil
	}
	if err != nil || exporters == nil {
		return err
	}
	j.checkNamesAreFree(s, exported, exporters)
	j.checkNamesExist(s, imported, exporters)
	return nil
}

// newNativeNames returns the names that a stack starts to export or import, less those that the app's own templates explain.
func (j *judge) newNativeNames(s *model.Stack) (exported, imported []string) {
	isUnexplained := func(l model.Link) bool {
		return l.Kind == model.Native && !l.Computed && len(j.Comparison.Before.At(l)) == 0
	}
	for _, d := range s.Exports {
		if isUnexplained(d.Link) {
			exported = append(exported, d.Name)
		}
	}
	for _, l := range s.Uses {
		if isUnexplained(l) && !s.Previous.Imports(l) && len(j.Comparison.After.At(l)) == 0 {
			imported = append(imported, l.Name)
		}
	}
	return exported, imported
}

func (j *judge) checkNamesAreFree(s *model.Stack, names []string, exporters map[string]stacks.Ref) {
	for _, name := range names {
		exporter, taken := exporters[name]
		if !taken {
			continue
		}
		owner := j.HolderAt(exporter, model.Link{Account: s.Ref.Account})
		if owner.Next == s {
			continue
		}
		j.refuseIfSure(s, !s.HasOpenConditions(), report.Finding{
			Code: report.NameTaken, Title: fmt.Sprintf("%s exports names that belong to %s", s, owner.Label), Fix: freeTheName,
		}, name)
	}
}

func (j *judge) checkNamesExist(s *model.Stack, names []string, exporters map[string]stacks.Ref) {
	for _, name := range names {
		if _, exists := exporters[name]; exists {
			continue
		}
		sure := !s.HasOpenConditions() && !slices.ContainsFunc(j.Stacks, mayExportAnyName)
		j.refuseIfSure(s, sure, missingImport(s), name)
	}
}

func mayExportAnyName(s *model.Stack) bool {
	return s.MayExportMore || slices.ContainsFunc(s.Exports, func(d *model.Declaration) bool { return d.Computed })
}
