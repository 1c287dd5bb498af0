package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/refs"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

// scope is where refs and gc look.
type scope struct {
	regions, paths []string
	allRegions     bool
}

func (s *scope) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&s.regions, "regions", nil, "the regions to read, with commas (default: the one of --region)")
	cmd.Flags().BoolVar(&s.allRegions, "all-regions", false, "read every region that the account can reach")
	cmd.Flags().StringSliceVar(&s.paths, "path", []string{exports.CDKPath}, "the parameter paths to read, with commas")
	cmd.MarkFlagsMutuallyExclusive("regions", "all-regions")
	cmd.Args, cmd.ValidArgsFunction = cobra.NoArgs, cobra.NoFileCompletions
}

// scanned is what a scope has in Parameter Store.
type scanned struct {
	cfg     aws.Config
	scanner *refs.Scanner
	// regions leaves out those that --all-regions has passed over.
	regions    []string
	parameters []refs.Ref
}

func (a *app) scan(ctx context.Context, s scope) (scanned, error) {
	if i := slices.IndexFunc(s.paths, func(path string) bool { return !strings.HasPrefix(path, "/") }); i >= 0 {
		return scanned{}, fmt.Errorf("--path %s must start with a slash", s.paths[i])
	}
	if err := checkRegions("--regions", s.regions...); err != nil {
		return scanned{}, err
	}
	cfg, err := a.aws(ctx)
	if err != nil {
		return scanned{}, err
	}
	found := scanned{cfg: cfg, scanner: refs.NewScanner(cfg, a.progress)}
	regions, err := s.chooseRegions(ctx, found)
	if err != nil {
		return scanned{}, err
	}
	var skipped []error
	for _, region := range regions {
		parameters, err := found.scanner.Scan(ctx, region, s.paths)
		if closed, ok := errors.AsType[refs.ClosedRegion](err); ok && s.allRegions {
			skipped = append(skipped, err)
			a.note("skipped " + region + ", which isn't enabled or is denied: " + awsclient.Brief(closed.Cause))
			continue
		}
		if err != nil {
			return scanned{}, err
		}
		found.regions, found.parameters = append(found.regions, region), append(found.parameters, parameters...)
	}
	if len(skipped) == len(regions) {
		return scanned{}, fmt.Errorf("no region could be read: %w", cmp.Or(skipped...))
	}
	return found, nil
}

// noteNoParameters is for a command that has found nothing else either.
func (a *app) noteNoParameters(s scope, found scanned) {
	if len(found.parameters) == 0 && len(s.paths) > 0 && !s.allRegions {
		a.note(fmt.Sprintf("no exports under %s in %s; CDK keeps them in the consumer's region, so try --all-regions",
			strings.Join(s.paths, ", "), strings.Join(found.regions, ", ")))
	}
}

func (s scope) chooseRegions(ctx context.Context, in scanned) ([]string, error) {
	named := slices.Compact(slices.Sorted(slices.Values(s.regions)))
	named = slices.DeleteFunc(named, func(region string) bool { return region == "" })
	switch {
	case len(named) > 0:
		return named, nil
	case in.cfg.Region == "":
		return nil, errors.New("no region is set; pass --region, or set AWS_REGION")
	case s.allRegions:
		return in.scanner.Regions(ctx)
	default:
		return []string{in.cfg.Region}, nil
	}
}
