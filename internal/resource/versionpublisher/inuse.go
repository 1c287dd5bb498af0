package versionpublisher

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"golang.org/x/time/rate"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
)

// mostEvents bounds the look back at the stack, whose events all handlers read under one low quota.
const mostEvents = 1000

// namedByStack returns the versions that the stack names. The template is the one that is being deployed.
// The outputs and the events show what was deployed before, which a rollback would return to.
func (p *publisher) namedByStack(ctx context.Context, stack stacks.Ref, template, functionName string) (versionSet, error) {
	described, err := p.stacks.Lookup(ctx, stack)
	if err != nil {
		return nil, err
	}
	events, err := p.stacks.Events(ctx, stack, func(newestFirst []stacks.Event) bool { return len(newestFirst) >= mostEvents })
	if err != nil {
		return nil, err
	}
	named := versionSet{}
	maps.Copy(described.Parameters, described.Resolved)
	named.addNamedInTemplate(template, described.Parameters)
	for _, value := range slices.AppendSeq(livePropertiesIn(events), maps.Values(described.Outputs)) {
		named.addNamedInValue(value, functionName)
	}
	return named, nil
}

// livePropertiesIn returns what each resource was given when the stack was last at rest, and since.
func livePropertiesIn(oldestFirst []stacks.Event) (properties []string) {
	type copyOf struct{ logicalID, physicalID string }
	settled, beforeRest := map[copyOf]bool{}, false
	for _, event := range slices.Backward(oldestFirst) {
		resource, complete := copyOf{event.LogicalID, event.PhysicalID}, strings.HasSuffix(event.Status, "_COMPLETE")
		switch {
		case event.LogicalID == "":
			beforeRest = beforeRest || complete
		case !beforeRest:
			properties = append(properties, event.Properties)
		case complete && !settled[resource]:
			settled[resource] = true
			if event.Status != "DELETE_COMPLETE" {
				properties = append(properties, event.Properties)
			}
		}
	}
	return properties
}

// hasPolicy reports whether the version has a resource policy, which means that something was allowed to call it by number.
func (f function) hasPolicy(ctx context.Context, number int) (bool, error) {
	if err := awsclient.Wait(ctx, f.control); err != nil {
		return false, err
	}
	_, err := f.api.GetPolicy(ctx, &lambda.GetPolicyInput{FunctionName: &f.name, Qualifier: new(strconv.Itoa(number))})
	if awsclient.Is(err, "ResourceNotFoundException") {
		return false, nil
	}
	return err == nil, err
}

// versionsInUse asks for everything that refers to a version, because Lambda isn't known to protect all of it.
func (f function) versionsInUse(ctx context.Context, functionARN string) (versionSet, error) {
	used := versionSet{}
	useARN := func(arn *string) {
		if target, _ := parseAddress(aws.ToString(arn)); target.function == functionARN {
			used[target.number()] = true
		}
	}
	aliases := lambda.NewListAliasesPaginator(f.api, &lambda.ListAliasesInput{FunctionName: &f.name})
	provisioned := lambda.NewListProvisionedConcurrencyConfigsPaginator(f.api, &lambda.ListProvisionedConcurrencyConfigsInput{FunctionName: &f.name})
	// A filter by function might match only mappings with the very same qualifier.
	mappings := lambda.NewListEventSourceMappingsPaginator(f.api, &lambda.ListEventSourceMappingsInput{})
	return used, errors.Join(
		eachPage(ctx, f.control, aliases, func(page *lambda.ListAliasesOutput) {
			for _, alias := range page.Aliases {
				used[versionNumber(aws.ToString(alias.FunctionVersion))] = true
				if alias.RoutingConfig != nil {
					for weighted := range alias.RoutingConfig.AdditionalVersionWeights {
						used[versionNumber(weighted)] = true
					}
				}
			}
		}),
		eachPage(ctx, f.control, provisioned, func(page *lambda.ListProvisionedConcurrencyConfigsOutput) {
			for _, config := range page.ProvisionedConcurrencyConfigs {
				useARN(config.FunctionArn)
			}
		}),
		eachPage(ctx, f.control, mappings, func(page *lambda.ListEventSourceMappingsOutput) {
			for _, mapping := range page.EventSourceMappings {
				useARN(mapping.FunctionArn)
			}
		}),
	)
}

type paginator[Page any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*lambda.Options)) (Page, error)
}

func eachPage[Page any](ctx context.Context, pace *rate.Limiter, pages paginator[Page], visit func(Page)) error {
	for pages.HasMorePages() {
		if err := awsclient.Wait(ctx, pace); err != nil {
			return err
		}
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		visit(page)
	}
	return nil
}
